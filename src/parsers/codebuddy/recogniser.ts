import type { LogRecord } from './records.js';
import type { ProcessState, SessionState, Workspace } from './state.js';

type FieldName =
  | 'session'
  | 'parent'
  | 'agent'
  | 'task'
  | 'tool'
  | 'callId'
  | 'pid'
  | 'command'
  | 'event'
  | 'trigger'
  | 'from'
  | 'to'
  | 'reason'
  | 'status'
  | 'code'
  | 'ms'
  | 'text'
  | 'path'
  | 'types'
  | 'item'
  | 'store'
  | 'version';

/** The named groups of a pattern. An optional group that did not match is undefined. */
export type Fields = Record<FieldName, string>;

export interface Recogniser {
  /** How the message starts. */
  needle: string;
  /** A message that starts with the needle and does not fit is counted as not understood. */
  pattern?: RegExp;
  /** The writer of the line, if what it says gives that away. */
  findWriter?: (workspace: Workspace, fields: Fields, record: LogRecord) => ProcessState | undefined;
  apply: (process: ProcessState, record: LogRecord, fields: Fields) => void;
}

/** A line whose `session` group names its session, and so its writer. */
export interface SessionRecogniser extends Pick<Recogniser, 'needle'> {
  pattern: RegExp;
  applyToSession: (session: SessionState, record: LogRecord, fields: Fields) => void;
}

export type LineRecogniser = Recogniser | SessionRecogniser;

const GROUP_NAME = /(?<=\()\?<(\w+)>/g;
const NO_FIELDS = {} as Fields;

/** Matches by group number, as V8 builds `groups` several times slower than it matches. Every group must be named. */
export function fieldReader(pattern: RegExp | undefined): (message: string) => Fields | undefined {
  if (!pattern) return () => NO_FIELDS;
  const names = [...pattern.source.matchAll(GROUP_NAME)].map(([, name]) => name as FieldName);
  const numbered = new RegExp(pattern.source.replace(GROUP_NAME, ''), pattern.flags);
  if (new RegExp(`${numbered.source}|`).exec('')!.length !== names.length + 1)
    throw new Error(`${String(pattern)} has a group without a name`);
  return (message) => {
    const match = numbered.exec(message);
    if (!match) return undefined;
    const fields = {} as Fields;
    for (let index = 0; index < names.length; index++) fields[names[index]!] = match[index + 1]!;
    return fields;
  };
}
