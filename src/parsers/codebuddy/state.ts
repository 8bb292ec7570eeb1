import type { Delegation, Occasion, Process, Run, Session, Turn } from '../../model/activity.js';
import type { EventFields, EventKind, LogEvent } from '../../model/events.js';
import type { Mark, Step } from '../../model/evidence.js';
import type { Timeline } from '../../timeline/timeline.js';
import type { ConfigBuilder } from '../common/config-builder.js';
import { HOST } from './contracts.js';
import type { PoolExit } from './daemon-log.js';
import type { DebugFile, DebugRun } from './debug-file.js';
import { CommandIndex } from './logged-commands.js';
import type { Transcript } from './transcript.js';

// What the fold remembers between records. Each class is plain data; the modules beside this one change it.

/** The files that add to the engine log. */
export interface SideEvidence {
  transcripts: Map<string, Transcript>;
  debugFiles: Map<string, DebugFile>;
  poolExits: PoolExit[];
}

/** One project folder. All its processes write to the same log file. */
export class Workspace {
  readonly commands: CommandIndex;
  /** Processes that may still write. */
  live: ProcessState[] = [];
  /** Processes that fell silent long ago without a word. */
  readonly dormant = new Set<ProcessState>();
  readonly processesByPid = new Map<string, ProcessState>();
  /** The writer of the previous record. */
  current?: ProcessState;
  readonly sessions = new Map<string, SessionState>();
  readonly runsByPid = new Map<string, LiveRun>();
  readonly calls = new Map<string, Call>();
  readonly tasks = new Map<string, Task>();
  /** Spawns not yet attributed, because a `matched` line may follow and name their event. */
  spawns: LiveRun[] = [];
  /** A `matched` line that came before its spawns. */
  announced?: { event: string; entries: string };
  /** The events under which each undeclared command has been seen beyond doubt. */
  readonly knownEvents = new Map<string, Set<string>>();
  readonly ties: Tie[] = [];
  /** Exits that more than one process could have written. */
  exits: { step: Step; signal: string; candidates: ProcessState[] }[] = [];
  /** Processes whose exit is logged but which may have a few lines left to write. */
  exiting: ProcessState[] = [];
  /** The process that has just let go of its main session. */
  switching?: ProcessState;
  startSource?: string;
  /** Some hook has an `if`, so the input of each call is worth keeping. */
  readonly hasConditions: boolean;
  hasTicks = false;
  last?: Mark;
  /** Added to the log's times to get the transcripts', when the zone in use is not the one they reveal. */
  transcriptShiftMs = 0;

  constructor(
    readonly timeline: Timeline,
    readonly builder: ConfigBuilder,
    readonly side: SideEvidence,
  ) {
    this.commands = new CommandIndex(builder.config);
    this.hasConditions = builder.config.hooks.some(({ declarations }) =>
      declarations.some(({ condition }) => condition),
    );
  }
}

export class ProcessState {
  /** Its one live main session, and the session (perhaps a subagent) that it last named. */
  main?: SessionState;
  active?: SessionState;
  readonly sessions: SessionState[] = [];
  dispatches: Dispatch[] = [];
  /** Recent runs that no dispatch was open for, and the run that last logged its exit. */
  strays: LiveRun[] = [];
  lastEnded?: LiveRun;
  lastBlock?: Step;
  /** SessionStart occasions that came before any line named their session. */
  unboundStarts: Occasion[] = [];
  mode?: 'acp' | 'print' | 'stream';
  prewarm?: 'standby' | 'activated';
  pool?: string;
  /** The prompt on its command line. */
  argumentPrompt?: string;
  /** The number of the first turn that it could serve. */
  firstTurn?: number;
  nextTickAt?: number;
  /** It is among the possible writers of a SIGHUP exit line. */
  mayHaveHungUp = false;
  exit?: Step;
  /** The line after which a print-mode process has nothing left to do. */
  requestEnd?: Mark;
  isClosed = false;
  /** Its start-up chatter is in the log, and it logs `TraceStartHook`. Excerpts and later versions may lack either. */
  isVerbose = false;
  tracesPrompts = false;
  isPromptAnnounced = false;
  drainedAt?: number;

  constructor(
    readonly workspace: Workspace,
    readonly model: Process,
    readonly pid: string | undefined,
  ) {}

  emit<Kind extends EventKind>(
    kind: Kind,
    mark: Mark,
    fields: EventFields<Kind>,
    session?: SessionState,
  ): LogEvent | undefined {
    return this.workspace.timeline.emit(HOST, kind, mark, { process: this.model, session: session?.model }, fields);
  }

  addOccasion(event: string, step: Step, session?: SessionState, turn?: number): Occasion {
    const { timeline, builder } = this.workspace;
    return timeline.addOccasion(
      builder.config,
      event,
      step,
      { process: this.model, session: session?.model, turn },
      true,
    );
  }
}

/** A session as one process runs it. Resumed elsewhere, it gets a new state. */
export class SessionState {
  state = 'idle';
  turn?: TurnState;
  batch?: Batch;
  /** A message being written that may turn out to be a prompt. */
  entering?: { mark: Mark; dispatch: Dispatch; occasion?: Occasion };
  /** Why the next run will not be the user's. */
  continuedAt?: number;
  hasNotice = false;
  isRetrying = false;
  /** Dispatches that a queued prompt can overlap, oldest first. */
  readonly stops: { turn: TurnState; reason?: string; dispatch: Dispatch; request?: Mark }[] = [];
  readonly finalStops: Dispatch[] = [];
  timer?: { setBy: Mark; dueAt: number };
  subagent?: Subagent;
  hasStarted = false;
  hasEnded = false;
  isReplaced = false;

  constructor(
    readonly process: ProcessState,
    readonly model: Session,
  ) {}
}

export class TurnState {
  prompt?: Occasion;
  stop?: Occasion;
  finalStop?: Occasion;
  idle?: Occasion;
  /** Why the latest run ended without Stop, if it did. */
  dropped?: { fate: string; step: Step };
  isCancelled = false;
  ended?: Step;
  taskFinished?: Mark;

  constructor(
    readonly start: Mark,
    /** Undefined for work whose prompt is not in the log. */
    readonly model?: Turn,
  ) {}
}

/** The tool calls of one model response. Their PreToolUse hooks start before any line names a tool. */
export interface Batch {
  calls: Call[];
  /** One for each call that the model asked for, with the id of its transcript item. */
  requests: (Mark & { itemId?: string })[];
  dispatch: Dispatch;
  permissions: Dispatch[];
  hookBlocks: Step[];
  endedCount: number;
  sandboxed?: Mark;
  /** PermissionRequest occasions by tool. The host asks a second time after an approval. */
  asked?: Map<string, Occasion>;
}

export interface Call {
  session: SessionState;
  tool: string;
  callId?: string;
  input?: string;
  named: Mark;
  started?: Mark;
  /** The line from which the tool itself runs; PreToolUse spawns come before it. */
  runsFromLine?: number;
  outcome?: 'returned' | 'threw' | 'blocked' | 'denied';
  /** The log ends, or moves on, before the call's permission check does. */
  isUnchecked?: boolean;
  wasUnprompted?: Mark;
  /** For an Agent call that waits for its subagent. */
  delegation?: Delegation;
  pre?: Occasion;
  post?: Occasion;
  afterwards: Dispatch[];
  startEvent?: LogEvent;
}

export interface Task {
  session: SessionState;
  type: 'shell' | 'agent';
  start: Mark;
}

export interface Subagent {
  task?: string;
  start: Step;
  turn?: number;
  isBackground: boolean;
  delegation?: Delegation;
  stop?: Occasion;
  dispatch?: Dispatch;
}

/** The stretch of log in which the spawns of one raising of an event fall. */
export interface Dispatch {
  event: string;
  process: ProcessState;
  session?: SessionState;
  subject?: string;
  acceptsUntil: number;
  /** A later line shows that the host has finished waiting for the hooks. */
  isAwaited: boolean;
  /** Possible but unlikely: taken only when nothing else fits. */
  isWeak: boolean;
  /** Its hooks have been started. */
  isSpent: boolean;
  isClosed: boolean;
  runs: LiveRun[];
  occasion?: Occasion;
  /** For dispatches whose occasion is not known until later. */
  findOccasions?: (run: LiveRun) => Occasion[];
}

export interface LiveRun {
  run: Run;
  command: string;
  type: string;
  pid?: string;
  process: ProcessState;
  /** The dispatches it may belong to, and how many of them are still open. */
  dispatches: Dispatch[];
  openDispatches: number;
  /** The first line that shows the host going on with the work that the hook held up. */
  movedOn?: Mark;
  isEnded: boolean;
  /** A `matched` line names it and its event. */
  isListed?: boolean;
  debug?: DebugRun;
  spawnEvent?: LogEvent;
  endEvent?: LogEvent;
}

export interface Tie {
  command: string;
  runs: LiveRun[];
  occasions: Set<Occasion>;
}

/** Why a process writes no more. */
export interface Ending {
  /** `exited`: it is known to have ended. `vanished`: its ticks stopped. `open`: the log just ends. */
  kind: 'exited' | 'vanished' | 'open';
  step: Step;
}
