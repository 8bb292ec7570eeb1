import { factAt, type Mark } from '../../model/evidence.js';
import { asNumber, asObject, asString, type JsonObject, parseJson } from '../../sources/json-lines.js';
import { readLines, type ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { canBlock } from './contracts.js';
import { readOutput, refuses } from './output.js';
import { excerpt, type TelemetrySession, timeOf, type Trace } from './records.js';

const WANTED =
  /^ {4}"(session\.id|event\.(?:name|timestamp)|interactive|approval_mode|prompt|role|hook_(?:event_name|name|input)|duration_ms|success|exit_code|stdout|stderr|error|error_type|function_name)": /;

/** Adds a telemetry file's log records to `sessions`. Objects are pretty-printed, so each attribute is one line. */
export async function readTelemetry(
  source: Source,
  sessions: Map<string, TelemetrySession>,
  options: ReadOptions,
): Promise<void> {
  let fields: JsonObject = {};
  let [nameLine, isInAttributes, isInRecord] = [0, false, false];
  source.holdsConversation = true;
  await readLines(
    source,
    (line) => {
      const head = line.raw.slice(line.start, Math.min(line.end, line.start + 40));
      if (head === '{') [fields, isInRecord, isInAttributes] = [{}, true, false];
      else if (head === '  "attributes": {') isInAttributes = true;
      else if (head.startsWith('  }')) isInAttributes = false;
      else if (head === '}') {
        isInRecord = false;
        source.coverage.records++;
        const [id, at] = [asString(fields['session.id']), timeOf(fields['event.timestamp'])];
        if (!id || at === undefined) return;
        const mark = { at, file: source.file, line: nameLine };
        source.noteTime(at);
        // Work in the background, such as summing up an old session, takes a new id for each request.
        if (!sessions.has(id) && !opensSession(fields)) return;
        if (!sessions.has(id))
          sessions.set(id, {
            id,
            first: mark,
            last: mark,
            prompts: [],
            replies: [],
            modelErrors: [],
            calls: [],
            traces: [],
          });
        addRecord(sessions.get(id)!, fields, mark);
      } else if (isInAttributes) {
        const found = WANTED.exec(head);
        if (!found) return;
        fields[found[1]!] = parseJson(line.text(line.start + found[0].length).replace(/,$/, ''));
        if (found[1] === 'event.name') nameLine = line.number;
      } else if (!isInRecord && head.trim()) source.noteNotUnderstood(line.number);
    },
    options,
  );
  source.coverage.endsMidRecord = isInRecord;
}

function opensSession({ 'event.name': name, role = 'main' }: JsonObject): boolean {
  return role === 'main' && !/^gen_ai\.|\.flash_fallback$/.test(String(name));
}

function addRecord(session: TelemetrySession, fields: JsonObject, mark: Mark): void {
  if (mark.at < session.first.at) session.first = mark;
  if (mark.at >= session.last.at) session.last = mark;
  if (typeof fields.interactive === 'boolean') session.isInteractive = fields.interactive;
  const start = { ...mark, at: mark.at - (asNumber(fields.duration_ms) ?? 0) };
  const isMain = (fields.role ?? 'main') === 'main';
  switch (fields['event.name']) {
    case 'gemini_cli.config':
      if (fields.approval_mode === 'yolo' || fields.interactive === false) session.unattended = mark;
      break;
    case 'gemini_cli.user_prompt':
      session.prompts.push({ mark, text: excerpt(asString(fields.prompt) ?? '') });
      break;
    case 'gemini_cli.api_response':
      if (isMain) session.replies.push(mark);
      break;
    case 'gemini_cli.api_error':
      if (isMain) session.modelErrors.push(mark);
      break;
    case 'gemini_cli.tool_call':
      session.calls.push({
        id: `line ${mark.line}`,
        tool: asString(fields.function_name) ?? '',
        start,
        end: mark,
        status: fields.success ? 'success' : fields.error ? 'error' : 'cancelled',
        error: typeof fields.error === 'string' ? excerpt(fields.error) : undefined,
        errorType: asString(fields.error_type),
        echoes: [],
      });
      break;
    case 'gemini_cli.hook_call': {
      const trace = traceOf(fields, start, mark);
      session.project ??= trace.project;
      session.traces.push(trace);
    }
  }
}

function traceOf(fields: JsonObject, start: Mark, end: Mark): Trace {
  const event = asString(fields.hook_event_name) ?? '';
  const input = asObject(parseJson(asString(fields.hook_input) ?? '')) ?? {};
  const [stdout, stderr] = [asString(fields.stdout)?.trim(), asString(fields.stderr)?.trim()];
  const exitCode = asNumber(fields.exit_code);
  const timeout = /timed out after (\d+)ms/.exec(asString(fields.error) ?? '');
  const run: Trace['run'] = {
    // The record is written when the event's slowest hook has ended, so only the input dates the start.
    start: { ...start, at: timeOf(input.timestamp) ?? start.at },
    end,
    outcome: 'exited',
    durationMs: asNumber(fields.duration_ms),
    stderr: stderr ? excerpt(stderr) : undefined,
    facts: [],
  };
  let isStop = false;
  if (timeout) Object.assign(run, { outcome: 'timed-out', timeoutMs: Number(timeout[1]) });
  else if (fields.success === false && exitCode === 0) run.outcome = 'signalled';
  else if (exitCode === undefined || (stdout === undefined && exitCode > 1)) {
    run.exitCode = exitCode;
    if (fields.success === false) run.facts!.push(factAt(end, 'failure-logged'));
  } else {
    const text = stdout || stderr || '';
    const { answer, facts } = readOutput(text, event, end);
    run.exitCode = exitCode;
    run.facts = facts;
    isStop = answer?.continue === false;
    facts.push(factAt(end, 'output-recorded'));
    if (canBlock(event) && refuses(text, answer, exitCode)) run.didBlock = true;
    else if (canBlock(event) && text && !answer && exitCode > 1) facts.push(factAt(end, 'blocked-by-accident'));
  }
  const subject = asString(input.tool_name ?? input.source ?? input.trigger ?? input.reason);
  return { event, label: asString(fields.hook_name) ?? '', subject, project: asString(input.cwd), isStop, run };
}
