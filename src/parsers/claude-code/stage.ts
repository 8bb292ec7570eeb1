import type { Occasion, Process, Session } from '../../model/activity.js';
import type { EventFields, EventKind } from '../../model/events.js';
import type { Mark, Step } from '../../model/evidence.js';
import type { Timeline } from '../../timeline/timeline.js';
import { HOST } from './contracts.js';
import type { DebugLog, Stretch } from './debug-log.js';

/** One process's time in one session. */
export interface Launch {
  process: Process;
  stretch?: Stretch;
  hasWorked: boolean;
  exit?: Mark;
  waiting?: Mark;
}

/** One raising of an event, and the time in which its runs end. A Stop that a hook sends back has several. */
export interface Dispatch {
  occasion: Occasion;
  launch: Launch;
  from: number;
  to: number;
  callId?: string;
  agentId?: string;
}

export interface Raising
  extends
    Partial<Pick<Occasion, 'subject' | 'tool' | 'toolInput' | 'fate' | 'turn' | 'session'>>,
    Partial<Pick<Dispatch, 'from' | 'to' | 'callId' | 'agentId'>> {
  /** What led up to the last step. */
  before?: Step[];
}

/** What the parts that read one session share. */
export class Stage {
  readonly dispatches: Dispatch[] = [];
  readonly launches: Launch[] = [];

  constructor(
    readonly timeline: Timeline,
    readonly session: Session,
    readonly debug: DebugLog | undefined,
    /** There is no transcript, only the debug log's outline. */
    readonly isOutline: boolean,
  ) {}

  get launch(): Launch {
    return this.launches.at(-1)!;
  }

  raise(event: string, step: Step, raising: Raising = {}, launch = this.launch): Dispatch {
    const {
      session = this.session,
      turn,
      subject,
      tool,
      toolInput,
      fate,
      before,
      from = step.at,
      to = Infinity,
      callId,
      agentId,
    } = raising;
    const occasion = this.timeline.addOccasion(
      this.session.config,
      event,
      step,
      { session, process: launch.process, turn },
      false,
    );
    occasion.subject = subject;
    occasion.tool = tool;
    if (toolInput !== undefined) occasion.toolInput = toolInput;
    if (fate) occasion.fate = fate;
    if (before) occasion.steps = [...before, step];
    const dispatch = { occasion, launch, from, to, callId, agentId };
    this.dispatches.push(dispatch);
    return dispatch;
  }

  /** Raises the event of an occasion once more. */
  repeat({ occasion, agentId }: Dispatch, from: number): Dispatch {
    const dispatch = { occasion, launch: this.launch, from, to: Infinity, agentId };
    this.dispatches.push(dispatch);
    return dispatch;
  }

  emit<Kind extends EventKind>(
    kind: Kind,
    mark: Mark & { isDerived?: boolean },
    fields: EventFields<Kind>,
    session = this.session,
  ): void {
    this.timeline.emit(HOST, kind, mark, { session, process: this.launch.process }, fields);
  }

  /** Declares that this session's files could miss these hook events or kinds of timeline event. */
  overlook(...names: string[]): void {
    const unobserved = (this.session.unobserved ??= []);
    unobserved.push(...names.filter((name) => !unobserved.includes(name)));
  }
}
