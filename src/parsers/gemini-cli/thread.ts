import type { Occasion, Process, Session } from '../../model/activity.js';
import { factAt, type Mark, type Step } from '../../model/evidence.js';
import { appendTo } from '../../model/lists.js';
import type { Timeline } from '../../timeline/timeline.js';
import type { ConfigBuilder } from '../common/config-builder.js';
import type { Chat, Launch, Said, TelemetrySession } from './records.js';

/** An occasion, with the stretch of time in which its hooks would start. */
export interface Due {
  occasion: Occasion;
  from: number;
  to: number;
  /** The host is known not to have raised it, so a run nearby belongs to another call. */
  isRuledOut?: boolean;
}

/** Something in the conversation that only a hook can have caused. */
export interface Effect extends Said {
  occasion: Occasion;
  kind: 'context' | 'refusal';
}

/** A main session with its subagents, and all that the other files say of it. */
export class Thread {
  readonly dues = new Map<string, Due[]>();
  readonly effects: Effect[] = [];
  readonly children: Chat[] = [];
  /** The starts of the host that served it, as far as a debug log shows them. */
  readonly launches: Launch[] = [];
  telemetry?: TelemetrySession;
  stderr?: Launch;
  typed: Said[] = [];
  /** It began at a `/clear`, in the process that served `from`. */
  cleared?: { from?: Thread };
  /** Each `/clear` at which another thread took over. */
  readonly handovers = new Set<Said>();
  isInteractive?: boolean;
  /** Another session wrote to the same debug log at the time. */
  sharesLog = false;
  session!: Session;
  readonly processes: Process[] = [];

  constructor(
    readonly timeline: Timeline,
    readonly builder: ConfigBuilder,
    readonly chat: Chat,
  ) {}

  launchAt(at: number): Launch | undefined {
    return this.launches.findLast(({ first }) => first.at <= at);
  }

  processAt(at: number): Process | undefined {
    return this.processes.findLast(({ first }) => first.at <= at) ?? this.processes[0];
  }

  turnAt(at: number): number | undefined {
    return this.session.turns.findLast(({ start }) => start.at <= at)?.number ?? this.session.turns[0]?.number;
  }

  /** When hooks of an event are seen to start. */
  startsOf(event: string): Mark[] {
    return [
      ...this.launches.flatMap(({ dispatches }) =>
        dispatches.filter((each) => each.event === event).map(({ mark }) => mark),
      ),
      ...(this.telemetry?.traces ?? []).filter((each) => each.event === event).map(({ run }) => run.start),
    ].sort((a, b) => a.at - b.at);
  }

  expect(
    event: string,
    step: Step,
    [from, to]: [number, number],
    session = this.session,
    turn = this.turnAt(step.at),
  ): Due {
    // A log that has nothing later may have been cut, and telemetry is written late.
    const launch = this.sharesLog ? undefined : this.launchAt(step.at);
    const logsEverySpawn =
      (launch !== undefined && launch.last.at > step.at) ||
      (this.telemetry !== undefined && this.telemetry.first.at <= step.at && this.telemetry.last.at > to);
    const owner = { session, turn, process: this.processAt(step.at) };
    const due = {
      occasion: this.timeline.addOccasion(this.builder.config, event, step, owner, logsEverySpawn),
      from,
      to,
    };
    appendTo(this.dues, event, due);
    return due;
  }
}

export function settle({ occasion }: Due, fate: string, ...steps: Step[]): void {
  occasion.fate = fate;
  occasion.steps.push(...steps);
}

/** The host carried on, so no hook refused here, nor failed in a way that the host takes for a refusal. */
export function noteWentAhead({ occasion }: Due, mark: Mark): void {
  (occasion.facts ??= []).push(factAt(mark, 'went-ahead'));
}

export const asDetail = (step: Step): Step => ({ ...step, isDetail: true });
