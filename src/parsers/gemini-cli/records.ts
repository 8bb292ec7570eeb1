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

export type Entry =
  | { kind: 'prompt'; mark: Mark; text: string; context?: string; isUnsent?: boolean }
  /** An AfterAgent hook's refusal, on its way back to the model. */
  | { kind: 'retry'; mark: Mark; text: string }
  | { kind: 'start-context' | 'blocked'; mark: Mark; text: string }
  | { kind: 'reply'; mark: Mark; calls: Call[]; hasText: boolean }
  | { kind: 'results' | 'cancelled' | 'error' | 'withdrawn'; mark: Mark };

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
  blocks: Said[];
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

export function timeOf(value: unknown): number | undefined {
  const at = Date.parse(asString(value) ?? '');
  return Number.isNaN(at) ? undefined : at;
}
