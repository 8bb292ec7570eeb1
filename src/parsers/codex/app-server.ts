import { type Fact, type Mark, stepAt } from '../../model/evidence.js';
import { capitalise, shorten } from '../../model/wording.js';
import { asArray, asNumber, asObject, asString, type JsonObject, readJsonLines } from '../../sources/json-lines.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { textParts } from './rollout-calls.js';
import {
  addTurn,
  type Call,
  type Capture,
  type Ending,
  type Findings,
  INPUT_CHARS,
  newCapture,
  PROMPT_CHARS,
  type ReportedRun,
  type Thread,
  type TurnRecord,
  WAIT_STORIES,
} from './threads.js';
import { readWarning } from './warnings.js';

const ITEM_TOOLS = new Map([
  ['commandExecution', 'Bash'],
  ['fileChange', 'apply_patch'],
]);
const ENDINGS = new Map<unknown, Ending>([
  ['completed', 'completed'],
  ['failed', 'error'],
  ['interrupted', 'interrupted'],
]);

export async function readAppServer(source: Source, findings: Findings, options: ReadOptions): Promise<void> {
  source.holdsConversation = true;
  const reader = new AppServerReader(findings);
  let at = 0;
  await readJsonLines(
    source,
    (record, line) => {
      // Responses carry no time of their own.
      at = asNumber(record.emittedAtMs) ?? at;
      if (at > 0) source.noteTime(at);
      const [params, result] = [asObject(record.params), asObject(record.result)];
      if (result) reader.takeResult(result);
      else if (params && at > 0) reader.take(String(record.method), params, { file: source.file, line, at });
    },
    options,
  );
}

class AppServerReader {
  private connection = {};
  private readonly threads = new Map<string, Thread>();
  private readonly descriptions = new Map<unknown, JsonObject>();
  private readonly warnings = new Map<string, Fact[]>();
  private readonly requested = new Set<unknown>();
  private readonly unfinished = new Map<string, ReportedRun>();
  /** The latest answer to `hooks/list`, and the one in force when each thread began. */
  private listed: JsonObject[] = [];
  private readonly listedFor = new Map<string, JsonObject[]>();
  private readonly steered = new Set<unknown>();

  constructor(private readonly findings: Findings) {}

  takeResult(result: JsonObject): void {
    const thread = asObject(result.thread);
    const listed = asArray(result.data).flatMap((entry) => asArray(asObject(entry)?.hooks));
    if (result.userAgent) {
      this.connection = {};
      this.listed = [];
      this.warnings.clear();
      this.listedFor.clear();
    }
    if (thread) this.descriptions.set(thread.id, { cwd: thread.cwd, cliVersion: thread.cliVersion });
    if (result.turn) this.requested.add(asObject(result.turn)?.id);
    if (result.turnId) this.steered.add(result.turnId);
    if (listed.length > 0) this.listed = listed.map((hook) => asObject(hook) ?? {});
  }

  take(method: string, params: JsonObject, mark: Mark): void {
    const started = method === 'thread/started' ? asObject(params.thread) : undefined;
    const id = asString(params.threadId ?? started?.id);
    if (!id || !/^(?:thread\/started|turn\/|item\/|hook\/|warning)/.test(method)) return;
    const thread = this.threadOf(id, started ?? this.descriptions.get(id), mark);
    if (started) thread.isFresh = !started.forkedFromId;
    if (method === 'warning') this.warnings.get(id)!.push(...readWarning(asString(params.message) ?? '', mark));

    const summary = asObject(params.turn);
    const turnId = asString(params.turnId ?? summary?.id);
    if (!turnId) return;
    let turn = thread.turns.findLast((each) => each.id === turnId);
    if (!turn) {
      turn = addTurn(thread, turnId, mark);
      if (method !== 'turn/started') turn.gap = mark;
      this.findings.captures.set(turnId, newCapture('app-server', this.connection, this.warnings.get(id)!));
    }
    const capture = this.findings.captures.get(turnId)!;
    const how = method === 'turn/completed' ? ENDINGS.get(summary?.status) : undefined;
    turn.isRequested = this.requested.has(turnId);
    if (how) {
      turn.end = { ...mark, how };
      capture.isWhole = turn.gap === undefined;
    } else if (method.startsWith('hook/'))
      this.takeRun(id, turnId, asObject(params.run) ?? {}, method === 'hook/completed', capture, mark);
    else if (method.endsWith('/requestApproval')) capture.approvals.add(String(params.itemId));
    else if (method === 'item/started' || method === 'item/completed')
      this.takeItem(thread, turn, asObject(params.item) ?? {}, method === 'item/completed', mark);
  }

  private threadOf(id: string, description: JsonObject | undefined, mark: Mark): Thread {
    const thread = this.threads.get(id) ?? this.findings.open(id, 'stream', mark);
    this.threads.set(id, thread);
    if (!this.warnings.has(id)) this.warnings.set(id, []);
    if (!this.listedFor.has(id)) this.listedFor.set(id, this.listed);
    thread.cwd ??= asString(description?.cwd);
    thread.version ??= asString(description?.cliVersion);
    thread.last = mark;
    return thread;
  }

  private takeRun(
    threadId: string,
    turnId: string,
    run: JsonObject,
    isEnd: boolean,
    capture: Capture,
    mark: Mark,
  ): void {
    const [id, eventName, path] = [run.id, run.eventName, run.sourcePath].map(asString);
    const order = asNumber(run.displayOrder);
    if (!id || !eventName || path === undefined || order === undefined) return;
    const key = `${turnId} ${id}`;
    let reported = isEnd ? this.unfinished.get(key) : undefined;
    if (!reported) {
      const listed = this.listedFor
        .get(threadId)
        ?.find((hook) => hook.displayOrder === order && hook.sourcePath === path && hook.eventName === eventName);
      reported = {
        event: capitalise(eventName),
        start: mark,
        handler: { order, path, command: asString(listed?.command) },
        callId: id.split(`${path}:`)[1],
      };
      capture.runs.push(reported);
      this.unfinished.set(key, reported);
    }
    if (!isEnd) return;
    const error = asString(
      asArray(run.entries)
        .map(asObject)
        .find((entry) => entry?.kind === 'error')?.text,
    );
    Object.assign(reported, {
      end: mark,
      status: asString(run.status),
      durationMs: asNumber(run.durationMs),
      error: error && shorten(error, PROMPT_CHARS),
    });
    this.unfinished.delete(key);
  }

  private takeItem(thread: Thread, turn: TurnRecord, item: JsonObject, isEnd: boolean, mark: Mark): void {
    const tool = ITEM_TOOLS.get(String(item.type));
    if (tool) this.takeCall(turn, tool, item, isEnd, mark);
    else if (item.type === 'contextCompaction') {
      if (isEnd && turn.compactions.at(-1)?.isDone === false) turn.compactions.pop();
      turn.compactions.push({ ...mark, isDone: isEnd });
    } else if (!isEnd) return;
    else if (item.type === 'userMessage')
      turn.prompts.push({ ...mark, text: shorten(textParts(item.content).join(' '), PROMPT_CHARS) });
    else if (item.type === 'agentMessage') turn.lastReply = mark;
    else if (item.type === 'subAgentActivity')
      this.findings.noteActivity(thread.id, asString(item.agentThreadId), item.kind, asString(item.agentPath), mark);
    else if (item.type === 'collabAgentToolCall' && item.tool === 'wait') this.takeWait(thread, turn, mark);
    else if (item.type === 'collabAgentToolCall' && item.tool === 'spawnAgent')
      for (const child of asArray(item.receiverThreadIds)) this.findings.errand(String(child), thread.id, mark);
  }

  private takeCall(turn: TurnRecord, tool: string, item: JsonObject, isEnd: boolean, mark: Mark): void {
    const id = asString(item.id);
    const command = asString(item.command);
    let call: Call | undefined = turn.calls.findLast((each) => each.id === id);
    if (!call)
      turn.calls.push(
        (call = { id, tool, input: command && shorten(command, INPUT_CHARS), start: mark, isEntangled: true }),
      );
    if (!isEnd) return;
    // Once the model has gone on, the stream does not say whether a poll saw the command end.
    const isLate = turn.end !== undefined || (turn.lastReply?.at ?? 0) > call.start.at;
    const hasFailed = tool === 'apply_patch' && item.status === 'failed';
    call.end = mark;
    call.result = item.status === 'declined' ? 'denied' : hasFailed ? 'failed' : isLate ? 'unclear' : 'returned';
    for (const change of item.status === 'completed' ? asArray(item.changes).map(asObject) : [])
      this.findings.noteEdit(
        mark,
        asString(change?.path) ?? '',
        asString(change?.diff) ?? '',
        asObject(change?.kind)?.type === 'add',
      );
  }

  /** The stream does not say how a wait returned, but it shows what came before. */
  private takeWait(thread: Thread, turn: TurnRecord, mark: Mark): void {
    const since = thread.waits.at(-1)?.at ?? turn.start.at;
    const hasMail = [...this.findings.errands.values()].some(
      ({ parentId, completed }) =>
        parentId === thread.id && completed && completed.at > since && completed.at <= mark.at,
    );
    const outcome = this.steered.delete(turn.id) ? 'steer' : hasMail ? 'mailbox' : 'timeout';
    thread.waits.push({ ...stepAt(mark, WAIT_STORIES[outcome], true), outcome });
  }
}
