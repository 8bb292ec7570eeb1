import type { Mark } from '../../model/evidence.js';
import type { Stretch } from './debug-log.js';
import type { Trace } from './traces.js';

/**
 * How a tool call ended.
 * - `invalid`, `path-denied`: refused before any hook. `rule-denied`: by a deny rule, after PreToolUse.
 * - `unapproved`: nobody could be asked. `refused`: the user said no. `blocked`: a hook did.
 */
export type CallOutcome =
  | 'ok'
  | 'failed'
  | 'invalid'
  | 'path-denied'
  | 'rule-denied'
  | 'unapproved'
  | 'refused'
  | 'blocked'
  | 'interrupted'
  | 'unclear';

export interface CallResult {
  kind: 'result';
  callId: string;
  outcome: CallOutcome;
  /** Whether the call needed approval; undefined if the record does not say. */
  wasAsked?: boolean;
  /** The subagent or the background command that the call started. */
  childId?: string;
  taskId?: string;
  isBackground?: boolean;
}

export type Happening =
  | { kind: 'prompt'; text?: string; parent?: string; isBlocked?: boolean }
  | { kind: 'command'; name: string }
  | { kind: 'notice'; isQueued: boolean; taskId?: string; status?: string }
  | { kind: 'call'; callId: string; tool: string; input?: string; agentType?: string }
  | CallResult
  | { kind: 'reply'; isFinal: boolean }
  | { kind: 'api-error'; error?: string }
  | { kind: 'compaction'; trigger?: string }
  | { kind: 'launch'; stretch: Stretch }
  | { kind: 'exit'; isShutdown: boolean }
  | { kind: 'feedback' | 'stop-summary' | 'interrupt' | 'cancel' | 'halt' | 'turn-limit' | 'waiting' | 'session-hook' };

/** The little that is kept of a record. */
export type Entry = Happening & Mark & { agentId?: string };

export interface Transcript {
  entries: Entry[];
  traces: Trace[];
  project?: string;
  version?: string;
  /** From each time on, whether the launch was interactive. */
  modes: { at: number; isInteractive: boolean }[];
  last?: Mark;
}

/** Interleaves files by time, keeping the order of each: stamps within one can step back a little. */
export function mergeEntries(files: Entry[][]): Entry[] {
  const keyed = files.flatMap((entries) => {
    let latest = -Infinity;
    // The record of an exit is dated by a sum, and may come before the last words of the turn that it cut off.
    return entries.map((entry) => ({
      entry,
      key:
        entry.kind === 'exit' && !entry.isShutdown && latest > -Infinity
          ? latest
          : (latest = Math.max(latest, entry.at)),
    }));
  });
  return keyed.sort((a, b) => a.key - b.key).map(({ entry }) => entry);
}
