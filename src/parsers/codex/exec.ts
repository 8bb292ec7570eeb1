import { stripVTControlCharacters } from 'node:util';
import type { Fact, Mark } from '../../model/evidence.js';
import { appendTo } from '../../model/lists.js';
import { shorten } from '../../model/wording.js';
import { asObject, asString, readJsonLines } from '../../sources/json-lines.js';
import { readLines, type ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import {
  addTurn,
  type Capture,
  type Findings,
  newCapture,
  PROMPT_CHARS,
  type Thread,
  type TurnRecord,
} from './threads.js';
import { readWarning } from './warnings.js';

// The two streams of `codex exec`. Neither has times or turn ids, and one file may hold several invocations.

const HOOK_LINE = /^hook: ([A-Z]\w+)(?: (Completed|Failed|Blocked|Stopped))?$/;
const COMMAND_END = /^ (?:succeeded|exited -?\d+)(?: in .+)?:$/;
const DIAGNOSTIC = /^\d{4}-\d\d-\d\dT\S+Z +[A-Z]+ codex/;
const MAX_LINE_BYTES = 2000;

interface Invocation {
  thread: Thread;
  turn: TurnRecord;
  capture: Capture;
}

/** A thread id is a version 7 UUID, which begins with the time of its making. */
function timeOf(threadId: string): number {
  return parseInt(threadId.replace('-', '').slice(0, 12), 16) || 0;
}

function invoke(source: Source, findings: Findings, id: string, line: number, capture: Capture): Invocation {
  const mark = { file: source.file, line, at: timeOf(id) };
  const known = findings.threads.get(id);
  const thread = known?.first.file === source.file ? known : findings.open(id, 'outline', mark);
  const turn = Object.assign(addTurn(thread, `${source.file}:${line}`, mark), {
    isExec: true,
    isRequested: true,
    gap: mark,
  });
  source.noteTime(mark.at);
  findings.captures.set(turn.id, capture);
  appendTo(findings.invocations, id, capture);
  return { thread, turn, capture };
}

export async function readExecStderr(source: Source, findings: Findings, options: ReadOptions): Promise<void> {
  source.holdsConversation = true;
  let current: Invocation | undefined;
  let header: Map<string, string> | undefined;
  let early: Fact[] = [];
  let previous = '';
  let isInOutput = false;
  let hasQuotations = false;

  const takeHook = ({ capture }: Invocation, event: string, status: string | undefined, mark: Mark): void => {
    const started = capture.runs.find((run) => run.event === event && !run.end);
    // A command's output is printed raw. It is surely over after an empty line, but it need not end in one.
    isInOutput &&= previous !== '' && !COMMAND_END.test(previous);
    hasQuotations ||= isInOutput;
    if (!status) capture.runs.push({ event, start: mark, mayBeQuoted: isInOutput });
    else if (started) Object.assign(started, { end: mark, status: status.toLowerCase() });
    else source.coverage.quoted++;
  };

  const take = (text: string, line: number): void => {
    const mark = { file: source.file, line, at: current?.turn.start.at ?? 0 };
    const [, event, status] = HOOK_LINE.exec(text) ?? [];
    const [, name, value] = (header && /^([a-z ]+): (.*)$/.exec(text)) ?? [];
    if (/^OpenAI Codex v\d/.test(text)) header = new Map([['version', text.split(' ')[2]!.slice(1)]]);
    else if (header && name === 'session id') {
      current = invoke(source, findings, value!, line, newCapture('exec', {}, early));
      Object.assign(current.thread, { cwd: header.get('workdir'), version: header.get('version') });
      [header, early, isInOutput, hasQuotations] = [undefined, [], false, false];
    } else if (header && name) header.set(name, value!);
    else if (text.startsWith('warning: ') && !isInOutput) {
      // The warning about the project comes before the header of the invocation that it belongs to.
      for (const fact of readWarning(text.slice('warning: '.length), mark))
        (fact.kind === 'project-skipped' || !current ? early : current.capture.facts).push(fact);
    } else if (!current) return;
    else if (previous === 'user' && current.capture.prompt === undefined) {
      current.capture.prompt = shorten(text, PROMPT_CHARS);
      current.turn.prompts.push({ ...mark, text: current.capture.prompt });
    } else if (event) takeHook(current, event, status, mark);
    else if (COMMAND_END.test(text)) isInOutput = true;
    else if (text === 'codex') {
      current.turn.lastReply = mark;
      isInOutput = false;
    } else if (text === 'tokens used') {
      current.capture.isWhole = !hasQuotations;
      isInOutput = false;
    }
  };

  await readLines(
    source,
    (line) => {
      const text = stripVTControlCharacters(line.text(line.start, Math.min(line.end, line.start + MAX_LINE_BYTES)));
      source.coverage.records++;
      if (DIAGNOSTIC.test(text)) return;
      // Half of a result line would read as a start.
      if (line.isComplete) take(text, line.number);
      previous = text;
    },
    options,
  );
}

export async function readExecJson(source: Source, findings: Findings, options: ReadOptions): Promise<void> {
  source.holdsConversation = true;
  let current: Invocation | undefined;
  await readJsonLines(
    source,
    (record, line) => {
      if (record.type === 'thread.started' && typeof record.thread_id === 'string')
        current = invoke(source, findings, record.thread_id, line, newCapture('exec-json', {}, []));
      if (!current) return;
      const { turn, capture } = current;
      const mark = { ...turn.start, line };
      const item = (record.type === 'item.completed' && asObject(record.item)) || {};
      if (record.type === 'turn.started') turn.prompts.push(mark);
      else if (record.type === 'turn.failed') turn.end = { ...mark, how: 'error' };
      else if (record.type === 'turn.completed' && turn.lastReply) turn.end = { ...mark, how: 'completed' };
      else if (item.type === 'agent_message') turn.lastReply = mark;
      else if (item.type === 'error') capture.facts.push(...readWarning(asString(item.message) ?? '', mark));
      else if (item.type === 'command_execution') {
        const result = item.status === 'declined' ? 'denied' : 'unclear';
        turn.calls.push({ tool: 'Bash', start: mark, end: mark, result, isEntangled: true });
      }
    },
    options,
  );
}

/** Gives each invocation to its turn of the rollout, where the prompts or the counts leave no doubt. */
export function placeInvocations({ threads, invocations, captures }: Findings): void {
  for (const [id, all] of invocations) {
    const thread = threads.get(id);
    if (thread?.detail !== 'rollout') continue;
    const turns = thread.turns.filter(({ isExec }) => isExec);
    const promptOf = ({ prompts }: TurnRecord): string | undefined => prompts[0]?.text?.split('\n')[0];
    const pair = (some: Capture[], candidates: TurnRecord[]): void => {
      if (some.length === candidates.length) candidates.forEach((turn, index) => captures.set(turn.id, some[index]!));
    };
    const textual = all.filter(({ kind }) => kind === 'exec');
    const known = new Set(turns.map(promptOf));
    // The text of a blocked prompt never reaches the rollout.
    const keyOf = ({ prompt }: Capture): string | undefined => (known.has(prompt) ? prompt : undefined);
    for (const key of known)
      pair(
        textual.filter((each) => keyOf(each) === key),
        turns.filter((turn) => promptOf(turn) === key),
      );
    pair(
      all.filter(({ kind }) => kind === 'exec-json'),
      turns.filter((turn) => !captures.has(turn.id)),
    );
  }
}
