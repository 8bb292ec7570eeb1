import type { Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asArray, asNumber, asObject, asString, type JsonObject, parseJson } from '../../sources/json-lines.js';
import { hookedName } from './contracts.js';
import { type AddedContext, type Call, type CallResult, INPUT_CHARS, type TurnRecord } from './threads.js';

/** A piece of JavaScript in which the model calls tools. Only those that ran leave a record. */
interface Cell {
  start: Mark;
  turn: TurnRecord;
  mentioned: string[];
  wantsApproval: boolean;
  calls: Call[];
  /** Context added since its latest call, which the next call's PreToolUse may have brought. */
  contexts: AddedContext[];
}

const ITEM_TOOLS = new Map([
  ['CommandExecution', 'Bash'],
  ['FileChange', 'apply_patch'],
]);
const HOST_REFUSALS =
  /rejected by user|approval request failed|` rejected: |blocked by policy|approval (?:policy is|required)/;
export const FAILED_CLOSED = 'This hook is configured to block continuation on failure';

export function textParts(content: unknown): string[] {
  return typeof content === 'string' ? [content] : asArray(content).map((part) => asString(asObject(part)?.text) ?? '');
}

/** Reads only how the host opens its answer: what follows is the tool's own output, and may quote anything. */
function refusalIn(text: string): CallResult | undefined {
  if (/^[\w ]{1,20} blocked by PreToolUse hook/.test(text)) return 'blocked';
  if (/^(?:\w+ failed\b[^\n]*Rejected\(|[\w ]{0,20}rejected by user|patch rejected|approval policy is)/.test(text))
    return 'denied';
  if (/^(?:Wall time: [^\n]*\n)?aborted(?: by user|$)/.test(text)) return 'aborted';
  return /^(?:apply_patch verification failed|\w+ failed\b|failed to parse function arguments)/.test(text)
    ? 'failed'
    : undefined;
}

function noteRefusal(call: Call, result: CallResult, text: string): void {
  call.result = result;
  call.isFailedClosed = result === 'blocked' && text.includes(FAILED_CLOSED);
  const reason = /Rejected\((.*)/.exec(text)?.[1];
  call.hasForeignRefusal = reason !== undefined && !HOST_REFUSALS.test(reason);
}

/** Follows the tool calls of one rollout. */
export class CallTracker {
  private readonly open = new Map<string, { call: Call; turn: TurnRecord; command?: string }>();
  private readonly cells = new Map<string, Cell>();
  private readonly polls = new Map<string, Call | undefined>();
  /** Commands that went on in the background, by the number that polls name. */
  private readonly running = new Map<string, Call>();
  private lastCell?: Cell;
  /** A script outlived its call, or polled a command, and the records do not say what it saw. */
  private isMurky = false;

  beginTurn(): void {
    this.open.clear();
    this.cells.clear();
    this.polls.clear();
  }

  request(turn: TurnRecord, payload: JsonObject, start: Mark): void {
    const [id = '', name = '', namespace, input] = [
      payload.call_id,
      payload.name,
      payload.namespace,
      payload.input,
    ].map(asString);
    if (name === 'exec' && input !== undefined) {
      const names = [...input.matchAll(/\btools\.(\w+)/g)].map(([, tool]) => hookedName(tool!));
      this.isMurky ||= names.includes('write_stdin');
      const mentioned = names.filter((tool) => tool !== 'write_stdin');
      this.lastCell = {
        start,
        turn,
        mentioned,
        wantsApproval: input.includes('require_escalated'),
        calls: [],
        contexts: [],
      };
      this.cells.set(id, this.lastCell);
      return;
    }
    if (name === 'wait' && !namespace && this.lastCell) return;
    const args = asObject(parseJson(asString(payload.arguments) ?? '')) ?? {};
    if (name === 'write_stdin') return void this.polls.set(id, this.running.get(String(args.session_id)));

    const command = asString(args.cmd);
    const call: Call = {
      id,
      start,
      tool: hookedName(name, namespace),
      input: command && shorten(command, INPUT_CHARS),
      wantsApproval: args.sandbox_permissions === 'require_escalated',
    };
    this.open.set(id, { call, turn, command });
    if (this.open.size > 1) for (const other of this.open.values()) other.call.isEntangled = true;
    turn.calls.push(call);
  }

  execution(payload: JsonObject, item: JsonObject, mark: Mark, turn: TurnRecord | undefined): void {
    const tool = ITEM_TOOLS.get(String(item.type));
    const id = asString(item.id) ?? '';
    if (!tool) return;
    const from = asNumber(payload.started_at_ms) ?? mark.at;
    const command = asString(asArray(item.command).at(-1));
    const direct = this.open.get(id);
    const call =
      direct?.call ??
      (id.startsWith('exec-') && turn ? this.addInner(turn, tool, id, { ...mark, at: from }, mark) : undefined);
    if (!call) return;
    call.input ??= command && shorten(command, INPUT_CHARS);
    call.isRewritten = direct?.command !== undefined && command !== undefined && direct.command !== command;
    if (item.status === 'declined') call.result = 'denied';
    else if (item.status === 'failed' && tool === 'apply_patch') call.result = 'failed';
    // A command whose approval could not be asked for is "failed" too, but has no exit code.
    else if (item.status !== 'failed' || typeof item.exit_code === 'number') call.executed = { ...mark, from };
  }

  private addInner(turn: TurnRecord, tool: string, id: string, start: Mark, end: Mark): Call {
    const cell = [...this.cells.values()].findLast((each) => each.turn === turn && each.start.at <= start.at);
    const call: Call = {
      id,
      tool,
      start,
      end,
      isEntangled: true,
      wantsApproval: cell?.wantsApproval && cell.mentioned.length === 1,
    };
    // An item that lands after its cell has answered belongs to a command that was left running, or was cut off.
    if (!cell)
      call.result = this.isMurky
        ? 'unclear'
        : turn.end?.how === 'interrupted' && end.at - turn.end.at < 1000
          ? 'aborted'
          : 'background';
    else call.result = 'returned';
    for (const context of cell?.contexts.splice(0) ?? []) context.origins.push({ event: 'PreToolUse', call });
    cell?.calls.push(call);
    turn.calls.push(call);
    return call;
  }

  /** Returns the call that the output answers, if hooks could see it. */
  output(payload: JsonObject, end: Mark): Call | undefined {
    const id = asString(payload.call_id) ?? '';
    const parts = textParts(payload.output);
    const [text = ''] = parts;
    const [header = ''] = text.split('\nOutput:', 1);
    const polled = this.polls.get(id);
    if (polled && /^Process exited with code/m.test(header))
      Object.assign(polled, { result: 'returned', end, isEntangled: true });
    const [cell, direct] = [this.cells.get(id), this.open.get(id)];
    for (const calls of [this.polls, this.cells, this.open]) calls.delete(id);
    if (cell) this.closeCell(cell, parts, end);
    if (!direct) return undefined;

    const { call, turn } = direct;
    if (/^unsupported (?:custom tool )?call/.test(text)) return void turn.calls.splice(turn.calls.indexOf(call), 1);
    const refusal = refusalIn(text);
    const session = call.tool === 'Bash' ? /^Process running with session ID (\d+)/m.exec(header)?.[1] : undefined;
    call.end = end;
    if (session) {
      Object.assign(call, { result: 'background', detached: end });
      this.running.set(session, call);
    } else if (refusal && !call.executed) noteRefusal(call, call.result ?? refusal, text);
    else {
      call.result ??= 'returned';
      call.isResultReplaced =
        call.tool === 'Bash' && call.executed !== undefined && !/Wall time|Exit code|exit_code|^aborted/.test(header);
    }
    return call;
  }

  private closeCell(cell: Cell, parts: string[], end: Mark): void {
    const { turn, calls, mentioned } = cell;
    const [header = ''] = parts;
    const error = header.startsWith('Script failed')
      ? /^Script error:\n(.*)/s.exec(parts.at(-1) ?? '')?.[1]
      : undefined;
    const refusal = error === undefined ? undefined : refusalIn(error);
    this.isMurky ||= header.startsWith('Script running');
    const last = calls.at(-1);
    if (refusal && last?.result === refusal) noteRefusal(last, refusal, error!);
    else if (refusal) {
      const isOneTool = new Set(mentioned).size === 1;
      const tool = error!.startsWith('apply_patch') ? 'apply_patch' : isOneTool ? mentioned[0] : undefined;
      const call: Call = { tool, start: cell.start, end, isEntangled: true };
      noteRefusal(call, refusal, error!);
      for (const context of cell.contexts) context.origins.push({ event: 'PreToolUse', call });
      calls.push(call);
      turn.calls.push(call);
    } else if (last && calls.length === 1 && mentioned.length === 1) {
      Object.assign(last, { start: cell.start, end, isEntangled: false });
    }
    if (calls.length < mentioned.length) turn.gap ??= cell.start;
  }

  /** Notes which of the calls under way could have brought the context. False if there is none. */
  claim(context: AddedContext): boolean {
    const add = (event: string, call: Call | undefined): unknown => call && context.origins.push({ event, call });
    for (const { call } of this.open.values()) {
      const leavesItem = call.tool === 'Bash' || call.tool === 'apply_patch';
      if (!call.executed) add('PreToolUse', call);
      if (call.executed || !leavesItem) add('PostToolUse', call);
    }
    for (const call of this.polls.values()) add('PostToolUse', call);
    for (const cell of this.cells.values()) {
      for (const call of cell.calls.slice(-1)) add('PostToolUse', call);
      cell.contexts.push(context);
    }
    return this.open.size + this.polls.size + this.cells.size > 0;
  }
}
