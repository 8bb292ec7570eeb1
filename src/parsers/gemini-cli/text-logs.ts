import { stripVTControlCharacters } from 'node:util';
import type { Mark } from '../../model/evidence.js';
import { statOf } from '../../sources/files.js';
import { readLines, type ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { MessageFolder } from './messages.js';
import type { Launch } from './records.js';

export const DEBUG_RECORD = /^\[(\d{4}-\d\d-\d\dT[\d:.]{12}Z)\] \[(?:DEBUG|LOG|WARN|ERROR)\] /;
const MAX_MESSAGE_BYTES = 8192;
/** Messages that pass on text from a hook or a tool, which could itself be a piece of a log. */
const QUOTING = /^(?:Hook system message|Hook requested to stop|Error executing tool|Expanding hook command)/;
const CLOCK_SLACK_MS = 1000;

/** Reads the file that GEMINI_DEBUG_LOG_FILE names. */
export async function readDebugLog(source: Source, options: ReadOptions): Promise<Launch[]> {
  const folder = new MessageFolder();
  let pending: { text: string; mark: Mark } | undefined;
  await readLines(
    source,
    (line) => {
      const text = line.text(line.start, Math.min(line.end, line.start + MAX_MESSAGE_BYTES));
      const found = DEBUG_RECORD.exec(text);
      const at = Date.parse(found?.[1] ?? '');
      const isQuoted = pending && at < pending.mark.at - CLOCK_SLACK_MS && QUOTING.test(pending.text);
      if (isQuoted) source.coverage.quoted++;
      if (!found || Number.isNaN(at) || isQuoted) {
        if (!pending && text) source.noteNotUnderstood(line.number);
        else if (pending && line.isComplete && pending.text.length < MAX_MESSAGE_BYTES) pending.text += `\n${text}`;
        return;
      }
      if (!line.isComplete) return;
      if (pending) folder.add(pending.text, pending.mark);
      source.coverage.records++;
      source.noteTime(at);
      pending = { text: text.slice(found[0].length), mark: { at, file: source.file, line: line.number } };
    },
    options,
  );
  if (!pending) return [];
  folder.add(pending.text, pending.mark);
  return folder.finish(pending.mark, false);
}

/** Reads a captured stderr. It has no stamps, so its marks bear the file's time until they are tied to a session. */
export async function readStderr(source: Source, options: ReadOptions): Promise<Launch> {
  const folder = new MessageFolder();
  let mark: Mark = { at: Math.floor(statOf(source.file)?.mtimeMs ?? Date.now()), file: source.file, line: 1 };
  await readLines(
    source,
    (line) => {
      source.coverage.records++;
      mark = { ...mark, line: line.number };
      folder.add(
        stripVTControlCharacters(line.text(line.start, Math.min(line.end, line.start + MAX_MESSAGE_BYTES))),
        mark,
      );
    },
    options,
  );
  return folder.finish(mark, true)[0]!;
}
