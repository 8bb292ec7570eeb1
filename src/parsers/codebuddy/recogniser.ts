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
