import { appendTo } from '../../model/lists.js';
import { asString, parseJson } from '../../sources/json-lines.js';
import { readLines, type ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { excerpt, type Said, timeOf } from './records.js';

export const isQuit = ({ text }: Said): boolean => /^\/(?:quit|exit)\b/.test(text);
export const isClear = ({ text }: Said): boolean => /^\/(?:clear|new)\b/.test(text);
export const isCompress = ({ text }: Said): boolean => /^\/compress\b/.test(text);

/** Adds what was typed in interactive sessions (logs.json) to `typed`, by session. The host writes one field a line. */
export async function readPromptList(source: Source, typed: Map<string, Said[]>, options: ReadOptions): Promise<void> {
  let fields: Record<string, string | undefined> = {};
  let messageLine = 0;
  source.holdsConversation = true;
  await readLines(
    source,
    (line) => {
      const text = line.text();
      const [, key, value] = /^ {4}"(\w+)": (.*?),?$/s.exec(text) ?? [];
      if (key) fields[key] = asString(parseJson(value!));
      if (key === 'message') messageLine = line.number;
      if (!text.startsWith('  }')) return;
      const { sessionId, message, timestamp } = fields;
      const at = timeOf(timestamp);
      fields = {};
      if (!sessionId || message === undefined || at === undefined) return source.noteNotUnderstood(line.number);
      source.coverage.records++;
      source.noteTime(at);
      const said = { mark: { at, file: source.file, line: messageLine }, text: excerpt(message) };
      appendTo(typed, sessionId, said);
    },
    options,
  );
  // The file has no final line feed, and is whole when its last entry is.
  source.coverage.endsMidRecord = Object.keys(fields).length > 0;
}
