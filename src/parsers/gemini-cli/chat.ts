import type { Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asArray, asObject, asString, type JsonObject, readJsonLines } from '../../sources/json-lines.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { type Call, type Chat, type Entry, excerpt, timeOf } from './records.js';

const CONTEXT = /^<hook_context>([^]*?)<\/hook_context>\s*/;
const RESULT_CONTEXT = '\n\n<hook_context>';
const STAMP_ONLY = /^\{"\$set":\{"lastUpdated":"[^"]*"\}\}$/;
/** An expanded prompt that is typed again looks like a refusal, but nobody types this fast. */
const RETRY_MS = 1000;

/** Reads a chat recording. Withdrawn messages are kept: they are the turns worth explaining. */
export async function readChat(source: Source, options: ReadOptions): Promise<Chat | undefined> {
  const folder = new ChatFolder(source);
  source.holdsConversation = true;
  await readJsonLines(source, (record, line) => folder.add(record, line), {
    ...options,
    wants: ({ raw, start, end }) => end - start > 80 || !STAMP_ONLY.test(raw.slice(start, end)),
  });
  return folder.chat;
}

function textsOf(content: unknown): string[] {
  return typeof content === 'string'
    ? [content]
    : asArray(content).flatMap((part) => asString(asObject(part)?.text) ?? []);
}

class ChatFolder {
  chat?: Chat;
  private readonly seen = new Map<string, Entry | undefined>();
  private prompt?: string;

  constructor(private readonly source: Source) {}

  add(record: JsonObject, line: number): void {
    const { source } = this;
    const stamp = timeOf(record.timestamp ?? record.startTime);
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

    if ('$rewindTo' in record || asArray(asObject(record.$patch)?.removeIds).length > 0)
      chat.entries.push({ kind: 'withdrawn', mark });
    else if (typeof record.id === 'string' && stamp !== undefined) this.addMessage(chat, record.id, record, mark);
    else if (!id && !('$set' in record) && !('$patch' in record)) source.noteNotUnderstood(line);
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
    if (record.type === 'gemini') return { kind: 'reply', mark, calls: [], hasText: false };
    if (record.type === 'user') return this.userEntry(chat, record, mark);
    chat.hasNotices = true;
    const [text = ''] = textsOf(record.content);
    if (record.type === 'error' && text.startsWith('[API Error')) return { kind: 'error', mark };
    if (text === 'Request cancelled.') return { kind: 'cancelled', mark };
    const block = /^Agent execution (?:blocked|stopped): /.exec(text);
    return block ? { kind: 'blocked', mark, text: excerpt(text.slice(block[0].length)) } : undefined;
  }

  private userEntry(chat: Chat, { content, displayContent }: JsonObject, mark: Mark): Entry | undefined {
    if (asArray(content).some((part) => asObject(part)?.functionResponse)) return { kind: 'results', mark };
    const [first = '', ...rest] = textsOf(content);
    if (first.startsWith('<session_context>')) return undefined;
    const leading = CONTEXT.exec(first);
    if (leading) chat.entries.push({ kind: 'start-context', mark, text: excerpt(leading[1]!) });
    const sent = excerpt(first.slice(leading?.[0].length));
    if (leading && !sent) return undefined;

    const [display] = textsOf(displayContent);
    const shown = display === undefined ? sent : excerpt(display.replace(CONTEXT, ''));
    // The host's own nudges, such as its warning about a loop, carry the turn on as tool results do.
    if (
      sent.startsWith('System: ') &&
      this.prompt !== undefined &&
      (shown === this.prompt || sent === 'System: Please continue.')
    )
      return { kind: 'results', mark };
    const previous = chat.entries.findLast(({ kind }) => kind !== 'blocked' && kind !== 'withdrawn');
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

  const response = asObject(asObject(asObject(asArray(record.result)[0])?.functionResponse)?.response) ?? {};
  const output = asString(response.output) ?? '';
  const error = asString(response.error);
  const contextAt = output.endsWith('</hook_context>') ? output.lastIndexOf(RESULT_CONTEXT) : -1;
  call.status = status;
  call.error = error && excerpt(error);
  if (contextAt >= 0) call.context = excerpt(CONTEXT.exec(output.slice(contextAt + 2))?.[1] ?? '');
  call.agentId = asString(record.agentId);
  if (call.agentId) call.termination = /^Termination Reason: (\w+)/m.exec(output.slice(0, 200))?.[1];
  return (call.end = { ...mark, at: timeOf(record.timestamp) ?? mark.at });
}
