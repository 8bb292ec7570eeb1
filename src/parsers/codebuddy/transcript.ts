import { basename } from 'node:path';
import type { Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import {
  asArray,
  asNumber,
  asObject,
  asString,
  type JsonObject,
  parseJson,
  readJsonLines,
} from '../../sources/json-lines.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';

const NOT_A_PROMPT = ['isMeta', 'skipRun', 'isCompactInternal', 'teammateMessage'];
const MAX_TEXT_CHARS = 300;

export interface UserMessage extends Mark {
  text: string;
  /** False for what the host puts in the user's mouth: hook feedback, task notices, slash commands. */
  isPrompt: boolean;
}

export interface TranscriptCall extends Mark {
  itemId?: string;
  callId?: string;
  tool: string;
  input?: string;
}

/** The little that is needed from a transcript. It holds no hook runs, but it is written at once and the log is not. */
export interface Transcript {
  session: string;
  workspace?: string;
  isSubagent: boolean;
  messages: UserMessage[];
  calls: TranscriptCall[];
  /** The time of each message by its id. Beside the log's line for the same id, it reveals the log's zone. */
  times: Map<string, number>;
  last?: Mark;
  /** How many of `messages` have been matched with the log. */
  matched: number;
}

export async function readTranscript(source: Source, options: ReadOptions): Promise<Transcript> {
  source.holdsConversation = true;
  const isSubagent = /[\\/]subagents[\\/][^\\/]+$/.test(source.file);
  const transcript: Transcript = { session: '', isSubagent, messages: [], calls: [], times: new Map(), matched: 0 };
  await readJsonLines(
    source,
    (item, line) => {
      const at = asNumber(item.timestamp);
      if (at === undefined) return;
      const mark = { at, file: source.file, line };
      const itemId = asString(item.id);
      source.noteTime(at);
      if (item.type !== 'message' && item.type !== 'function_call') return;
      transcript.last = mark;
      transcript.session ||= asString(item.sessionId) ?? '';
      transcript.workspace ??= asString(item.cwd);
      if (item.type === 'function_call') {
        transcript.calls.push({
          ...mark,
          itemId,
          callId: asString(item.callId),
          tool: asString(item.name) ?? '',
          input: inputOf(item),
        });
        return;
      }
      if (itemId) transcript.times.set(itemId, at);
      if (item.role === 'user') transcript.messages.push({ ...mark, text: textOf(item), isPrompt: isPrompt(item) });
    },
    options,
  );
  // A forked session starts with a copy of its parent's items, so the name of the file is the surer id.
  const name = basename(source.file, '.jsonl');
  if (/^[\da-f-]{36}$/.test(name) || !transcript.session) transcript.session = name;
  return transcript;
}

function isPrompt(item: JsonObject): boolean {
  const data = asObject(item.providerData) ?? {};
  return data.agent !== 'compact' && !NOT_A_PROMPT.some((key) => data[key]);
}

function textOf({ content }: JsonObject): string {
  const text =
    asString(content) ??
    asArray(content)
      .map((part) => asString(asObject(part)?.text) ?? '')
      .join(' ');
  return shorten(text.trim(), MAX_TEXT_CHARS);
}

function inputOf(item: JsonObject): string | undefined {
  const input = asObject(parseJson(asString(item.arguments) ?? '')) ?? {};
  const text = asString(input.command ?? input.file_path ?? input.path);
  return text !== undefined && text.length <= MAX_TEXT_CHARS ? text : undefined;
}
