import type { Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asArray, asObject, asString, type JsonObject, readJsonLines } from '../../sources/json-lines.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { type Call, type Chat, type Entry, excerpt, isHalt, readHalt, timeOf } from './records.js';

const CONTEXT = /^<hook_context>([^]*?)<\/hook_context>\s*/;
const RESULT_CONTEXT = '\n\n<hook_context>';
const STAMP_ONLY = /^\{"\$set":\{"lastUpdated":"[^"]*"\}\}$/;
/** What the host writes before the next prompt to round off a turn that ended at a tool call. No model saw or said it. */
const FILLER_RESULT = 'Response was lost or interrupted.';
const FILLER_REPLY = '[The previous response was interrupted before it completed.]';
/** An expanded prompt that is typed again looks like a refusal, but nobody types this fast. */
const RETRY_MS = 1000;

/** Reads a chat recording. Withdrawn messages are kept: they are the turns worth explaining. */
export async function readChat(source: Source, options: ReadOptions): Promise<Chat | undefined> {
  const folder = new ChatFolder(source);
  source.holdsConversation = true;
  await readJsonLines(source, (record, line) => folder.add(record, line), {
    ...options,
    wants: ({ raw, start, end }) => folder.isReopening || end - start > 80 || !STAMP_ONLY.test(raw.slice(start, end)),
  });
  return folder.chat;
}

function textsOf(content: unknown): string[] {
  return typeof content === 'string'
    ? [content]
    : asArray(content).flatMap((part) => asString(asObject(part)?.text) ?? []);
}

function responseIn(part: unknown): JsonObject | undefined {
  const result = asObject(asObject(part)?.functionResponse);
  return result && (asObject(result.response) ?? {});
}

class ChatFolder {
  chat?: Chat;
  /** To reopen the file, the host sets the session id again and prunes the history. Only the next record has a time. */
  isReopening = false;
  private readonly seen = new Map<string, Entry | undefined>();
  private prompt?: string;

  constructor(private readonly source: Source) {}

  add(record: JsonObject, line: number): void {
    const { source } = this;
    const update = asObject(record.$set);
    const stamp = timeOf(record.timestamp ?? record.startTime ?? (this.isReopening ? update?.lastUpdated : undefined));
    const id = asString(record.sessionId);
    if (stamp !== undefined) source.noteTime(stamp);
    if (!this.chat && id && stamp !== undefined) {
      const first = { at: stamp, file: source.file, line };
      this.chat = { id, first, last: first, isSubagent: record.kind === 'subagent', hasNotices: false, entries: [] };
      return;
    }
    const { chat } = this;
    if (!chat) return source.noteNotUnderstood(line);
    const mark = { at: stamp ?? chat.last.at, file: source.file, line };
    if (mark.at >= chat.last.at) chat.last = mark;
    if (update?.sessionId) this.isReopening = true;
    if (this.isReopening) {
      if (stamp === undefined) return;
      this.isReopening = false;
      chat.entries.push({ kind: 'reopened', mark });
    }

    if ('$rewindTo' in record || asArray(asObject(record.$patch)?.removeIds).length > 0)
      chat.entries.push({ kind: 'withdrawn', mark });
    else if (typeof record.id === 'string' && stamp !== undefined) this.addMessage(chat, record.id, record, mark);
    else if (!id && !update && !('$patch' in record)) source.noteNotUnderstood(line);
  }

  private addMessage(chat: Chat, id: string, record: JsonObject, mark: Mark): void {
    if (!this.seen.has(id)) {
      const created = this.entryFor(chat, record, mark);
      this.seen.set(id, created);
      if (created) chat.entries.push(created);
    }
    const entry = this.seen.get(id);
    if (entry?.kind !== 'reply') return;
    entry.hasText ||= textsOf(record.content).some(Boolean);
    for (const call of asArray(record.toolCalls)) {
      const end = updateCall(entry.calls, asObject(call) ?? {}, mark);
      if (!end) continue;
      this.source.noteTime(end.at);
      if (end.at >= chat.last.at) chat.last = end;
    }
  }

  private entryFor(chat: Chat, record: JsonObject, mark: Mark): Entry | undefined {
    const [text = ''] = textsOf(record.content);
    if (record.type === 'gemini')
      return text === FILLER_REPLY ? undefined : { kind: 'reply', mark, calls: [], hasText: false };
    if (record.type === 'user') return this.userEntry(chat, record, mark);
    chat.hasNotices = true;
    if (record.type === 'error' && text.startsWith('[API Error')) return { kind: 'error', mark };
    if (text === 'Request cancelled.') return { kind: 'cancelled', mark };
    return readHalt(text, mark);
  }

  private userEntry(chat: Chat, { content, displayContent }: JsonObject, mark: Mark): Entry | undefined {
    const responses = asArray(content)
      .map(responseIn)
      .filter((response) => response !== undefined);
    if (responses.length > 0)
      return responses.every(({ error }) => error === FILLER_RESULT) ? undefined : { kind: 'results', mark };
    const [first = '', ...rest] = textsOf(content);
    if (first.startsWith('<session_context>')) return undefined;
    const leading = CONTEXT.exec(first);
    if (leading) chat.entries.push({ kind: 'start-context', mark, text: excerpt(leading[1]!) });
    const sent = excerpt(first.slice(leading?.[0].length));
    if (leading && !sent) return undefined;

    const [display] = textsOf(displayContent);
    const shown = display === undefined ? sent : excerpt(display.replace(CONTEXT, ''));
    // The host's warning about a loop carries the turn on as tool results do.
    if (sent.startsWith('System: ') && shown === this.prompt) return { kind: 'results', mark };
    const previous = chat.entries.findLast(
      (entry) => !isHalt(entry) && entry.kind !== 'withdrawn' && entry.kind !== 'reopened',
    );
    const isExpanded = /^\/|@/.test(shown) && mark.at - (previous?.mark.at ?? 0) > RETRY_MS;
    if (shown === this.prompt && sent !== shown && previous?.kind === 'reply' && !isExpanded)
      return { kind: 'retry', mark, text: sent };

    this.prompt = shown;
    const context = CONTEXT.exec(rest.at(-1) ?? '')?.[1];
    return { kind: 'prompt', mark, text: shown, context: context && excerpt(context) };
  }
}

/** A call is written again at each change. Returns its end, when that is news. */
function updateCall(calls: Call[], record: JsonObject, mark: Mark): Mark | undefined {
  const [id, tool, status] = [asString(record.id), asString(record.name), asString(record.status)];
  if (!id || !tool || !status) return undefined;
  let call = calls.find((known) => known.id === id);
  if (!call) {
    const args = asObject(record.args) ?? {};
    const input = asString(args.command ?? args.file_path);
    calls.push(
      (call = {
        id,
        tool,
        input: input && shorten(input, 200),
        start: mark,
        status,
        echoes: [],
        agent: asString(args.agent_name),
      }),
    );
  }
  if (call.end || !['success', 'error', 'cancelled'].includes(status)) return undefined;

  const response = responseIn(asArray(record.result)[0]) ?? {};
  const output = asString(response.output) ?? '';
  const error = asString(response.error);
  const contextAt = output.endsWith('</hook_context>') ? output.lastIndexOf(RESULT_CONTEXT) : -1;
  call.status = status;
  call.error = error && excerpt(error);
  if (status === 'error') call.display = excerpt(asString(record.resultDisplay) ?? '');
  if (contextAt >= 0) call.context = excerpt(CONTEXT.exec(output.slice(contextAt + 2))?.[1] ?? '');
  call.agentId = asString(record.agentId);
  if (call.agentId) call.termination = /^Termination Reason: (\w+)/m.exec(output.slice(0, 200))?.[1];
  return (call.end = { ...mark, at: timeOf(record.timestamp) ?? mark.at });
}
