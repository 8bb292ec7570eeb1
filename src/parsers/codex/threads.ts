import type { Fact, Mark, Step } from '../../model/evidence.js';

// What the readers of the different files have in common. A thread is told by the best source that has it.

export type CallResult = 'returned' | 'blocked' | 'denied' | 'failed' | 'background' | 'aborted' | 'unclear';

export interface Call {
  /** None for a call inside a code cell that left no item. */
  id?: string;
  /** The name that hooks see. */
  tool?: string;
  input?: string;
  start: Mark;
  /** The record of the command or patch itself, and when that began. */
  executed?: Mark & { from: number };
  end?: Mark;
  result?: CallResult;
  wantsApproval?: boolean;
  /** The refusal is worded by someone other than the host. */
  hasForeignRefusal?: boolean;
  /** The host blocked it because a hook with onFailure "block" failed. */
  isFailedClosed?: boolean;
  isRewritten?: boolean;
  /** The model got other text in place of the command's result. */
  isResultReplaced?: boolean;
  /** Other calls were under way, or a script made it, so pauses and order say nothing. */
  isEntangled?: boolean;
  /** When it went on in the background. */
  detached?: Mark;
}

/** A message that some hook added, with the events that could have put it at that point. */
export interface AddedContext extends Mark {
  origins: { event: string; call?: Call }[];
}

export type Ending = 'completed' | 'error' | 'interrupted';

export interface TurnRecord {
  id: string;
  start: Mark;
  /** It was begun by input, which a manual compaction is not. */
  isRequested?: boolean;
  isExec?: boolean;
  mayAskApproval?: boolean;
  /** The first opens the turn; any others steer it. */
  prompts: (Mark & { text?: string })[];
  lastReply?: Mark;
  calls: Call[];
  compactions: (Mark & { isDone: boolean })[];
  contexts: AddedContext[];
  /** Stop hooks that sent the model back to work. */
  continuations: (Mark & { order: number; path: string; isFailure: boolean })[];
  /** Set where some of its calls may have left no record. */
  gap?: Mark;
  end?: Mark & { how: Ending };
}

/** From the least telling to the most. */
const DETAILS = ['name', 'outline', 'stream', 'rollout'] as const;

export interface Thread {
  id: string;
  detail: (typeof DETAILS)[number];
  first: Mark;
  last: Mark;
  cwd?: string;
  version?: string;
  isTerminal?: boolean;
  /** Its first turn here is the first that it ever had. */
  isFresh?: boolean;
  agentType?: string;
  turns: TurnRecord[];
  waits: (Step & { outcome: 'mailbox' | 'timeout' | 'steer' })[];
}

/** What is known of one child thread, from all sources. */
export interface Errand {
  parentId: string;
  spawned: Mark;
  /** The name by which messages refer to it. */
  path?: string;
  completed?: Mark;
  interrupted?: Mark;
  mailed?: Mark;
  delivered?: Mark;
  isTraced?: boolean;
}

/** A run as a captured stream reports it. Only an app-server says which handler it was. */
export interface ReportedRun {
  event: string;
  start: Mark;
  end?: Mark;
  status?: string;
  error?: string;
  durationMs?: number;
  handler?: { order: number; path: string; command?: string };
  callId?: string;
  /** Its lines could also be the output of a command. */
  mayBeQuoted?: boolean;
}

/** What a captured stream says of one turn. */
export interface Capture {
  kind: 'app-server' | 'exec' | 'exec-json';
  /** Equal for the turns of one process. */
  connection: object;
  runs: ReportedRun[];
  /** It would hold every synchronous run of the turn. */
  isWhole: boolean;
  approvals: Set<string>;
  /** Warnings about loading hooks. */
  facts: Fact[];
  prompt?: string;
}

/** A patch to a settings file. */
export interface SettingsEdit extends Mark {
  path: string;
  added: string;
  removed: string;
}

export class Findings {
  readonly threads = new Map<string, Thread>();
  /** By the child's id. */
  readonly errands = new Map<string, Errand>();
  /** By turn id. */
  readonly captures = new Map<string, Capture>();
  /** By thread id: `codex exec` does not name its turns. */
  readonly invocations = new Map<string, Capture[]>();
  readonly edits: SettingsEdit[] = [];
  /** Starts of hooks that the log database notes without a name. */
  readonly namelessRuns: Mark[] = [];

  /** A thread to fill in. It is kept only if no better source has told of it. */
  open(id: string, detail: Thread['detail'], first: Mark): Thread {
    const thread: Thread = { id, detail, first, last: first, turns: [], waits: [] };
    const known = this.threads.get(id);
    if (!known || DETAILS.indexOf(detail) > DETAILS.indexOf(known.detail)) this.threads.set(id, thread);
    return thread;
  }

  errand(childId: string, parentId: string, spawned: Mark): Errand {
    if (!this.errands.has(childId)) this.errands.set(childId, { parentId, spawned });
    return this.errands.get(childId)!;
  }

  noteActivity(
    parentId: string,
    childId: string | undefined,
    kind: unknown,
    path: string | undefined,
    mark: Mark,
  ): void {
    if (!childId) return;
    if (kind === 'started') this.errand(childId, parentId, mark).path ??= path;
    const errand = this.errands.get(childId);
    if (errand && (kind === 'completed' || kind === 'interrupted')) errand[kind] ??= mark;
  }

  noteEdit(mark: Mark, path: string, diff: string, isNewFile: boolean): void {
    if (!/(?:^|[\\/])(?:hooks\.json|config\.toml)$/.test(path)) return;
    const side = (sign: string): string =>
      diff
        .split('\n')
        .filter((line) => line.startsWith(sign))
        .join('\n');
    this.edits.push({ ...mark, path, added: isNewFile ? diff : side('+'), removed: isNewFile ? '' : side('-') });
  }
}

export function addTurn(thread: Thread, id: string, start: Mark): TurnRecord {
  const turn: TurnRecord = { id, start, prompts: [], calls: [], compactions: [], contexts: [], continuations: [] };
  thread.turns.push(turn);
  return turn;
}

export function newCapture(kind: Capture['kind'], connection: object, facts: Fact[]): Capture {
  return { kind, connection, facts, runs: [], isWhole: false, approvals: new Set() };
}

export const WAIT_STORIES = {
  mailbox: 'the wait returned on mail from a child',
  timeout: 'the wait timed out',
  steer: 'new input cut the wait short',
};

export const PROMPT_CHARS = 300;
export const INPUT_CHARS = 120;
