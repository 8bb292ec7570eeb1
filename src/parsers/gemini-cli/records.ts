import type { Run } from '../../model/activity.js';
import type { Fact, Mark, Place } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asString } from '../../sources/json-lines.js';

// What the readers keep of each file: marks and short copies, never a whole message.

export interface Said {
  mark: Mark;
  text: string;
}

export interface Call {
  id: string;
  tool: string;
  input?: string;
  start: Mark;
  end?: Mark;
  status: string;
  error?: string;
  /** What the user was shown of an error. Only this says that an AfterTool hook caused it. */
  display?: string;
  /** Only telemetry has it. */
  errorType?: string;
  /** Lines of other files that report the same ending. */
  echoes: Mark[];
  /** What an AfterTool hook added to the result. */
  context?: string;
  agent?: string;
  agentId?: string;
  /** Why a subagent stopped; GOAL when it finished. */
  termination?: string;
}

/** The host's notice that a hook refused (`blocked`) or answered `"continue": false` (`stopped`). It names no event. */
export interface Halt extends Said {
  kind: 'blocked' | 'stopped';
}

export type Entry =
  | { kind: 'prompt'; mark: Mark; text: string; context?: string; isUnsent?: boolean }
  /** An AfterAgent hook's refusal, on its way back to the model. */
  | { kind: 'retry'; mark: Mark; text: string }
  | { kind: 'start-context'; mark: Mark; text: string }
  | Halt
  | { kind: 'reply'; mark: Mark; calls: Call[]; hasText: boolean }
  | { kind: 'results' | 'cancelled' | 'error' | 'withdrawn' | 'reopened'; mark: Mark };

export interface Chat {
  id: string;
  first: Mark;
  last: Mark;
  isSubagent: boolean;
  /** Only the interactive interface records notices. */
  hasNotices: boolean;
  /** Worked out from telemetry or the prompt list, for want of a recording. */
  isRebuilt?: boolean;
  entries: Entry[];
}

/** An attempt to run a hook, before it is known which hook and which occasion. */
export interface Trace {
  event: string;
  /** The command or, in telemetry and lists of failures, the name if there is one. */
  label: string;
  subject?: string;
  project?: string;
  /** The hook answered `"continue": false`. */
  isStop?: boolean;
  run: Omit<Run, 'hook'>;
}

/** The lines that the host writes for one event with at least one hook to run. */
export interface Dispatch {
  event: string;
  mark: Mark;
  size: number;
  starts: Said[];
  project?: string;
  end?: Mark;
  failures: number;
  failedNames: string;
  timeouts: { mark: Mark; ms: number }[];
  message?: Said;
  tool?: string;
  refusal?: Said;
  /** One of its hooks answered `"continue": false`. */
  stop?: Mark;
  /** The call went on to the policy check. */
  wentAhead?: boolean;
}

/** What one start of the host wrote to the debug log, or all of a captured stderr. */
export interface Launch {
  first: Mark;
  last: Mark;
  project?: string;
  /** The project, or the home, whose settings the host could not parse. */
  rejectedIn?: string;
  isInteractive?: boolean;
  /** Where it says that every call is approved unasked. */
  yolo?: Place;
  facts: Fact[];
  dispatches: Dispatch[];
  modelErrors: Mark[];
  policyChecks: Said[];
  /** When a model was chosen for a prompt, which ties the log to a chat. */
  routings: number[];
  halts: Halt[];
}

export interface TelemetrySession {
  id: string;
  first: Mark;
  last: Mark;
  project?: string;
  isInteractive?: boolean;
  /** Where it says that no confirmation can be shown. */
  unattended?: Place;
  prompts: Said[];
  replies: Mark[];
  modelErrors: Mark[];
  calls: Call[];
  traces: Trace[];
}

const EXCERPT_LENGTH = 400;

export const excerpt = (text: string): string => shorten(text.trim(), EXCERPT_LENGTH);
export const byTime = (a: { mark: Mark }, b: { mark: Mark }): number => a.mark.at - b.mark.at;

export const isHalt = (entry: Entry): entry is Halt => entry.kind === 'blocked' || entry.kind === 'stopped';
/** Whether the entry went to the model or came from it. */
export const isMessage = ({ kind }: Entry): boolean => ['prompt', 'retry', 'results', 'reply'].includes(kind);
export const callsIn = ({ entries }: Chat): Call[] =>
  entries.flatMap((entry) => (entry.kind === 'reply' ? entry.calls : []));

/** Reads the words that the chat and stderr share. */
export function readHalt(text: string, mark: Mark): Halt | undefined {
  const found = /^Agent execution (blocked|stopped): /.exec(text);
  return found ? { kind: found[1] as Halt['kind'], mark, text: excerpt(text.slice(found[0].length)) } : undefined;
}

export function timeOf(value: unknown): number | undefined {
  const at = Date.parse(asString(value) ?? '');
  return Number.isNaN(at) ? undefined : at;
}
