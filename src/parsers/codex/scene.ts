import type { Occasion, Process, Run, Session } from '../../model/activity.js';
import { type Fact, factAt, type Mark, type Place, type Step } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import type { Owner, Timeline } from '../../timeline/timeline.js';
import { hasSubject, HOST, matches, REVIEW_BARS } from './contracts.js';
import type { Loadable, Settings } from './settings.js';
import type { Call, Capture, Thread, TurnRecord } from './threads.js';

/** An occasion, with what is needed to tie runs to it. */
export interface Due {
  occasion: Occasion;
  call?: Call;
  /** The records between which its hooks ran, if nothing else could have taken time there. */
  pause?: [Mark, Mark];
}

export interface Slot {
  due: Due;
  handler: Loadable;
}

/** One turn while its occasions and runs are being worked out. */
export class Scene {
  readonly dues: Due[] = [];

  constructor(
    readonly timeline: Timeline,
    readonly settings: Settings,
    readonly thread: Thread,
    readonly turn: TurnRecord,
    readonly owner: Owner & { session: Session; process: Process },
    readonly capture: Capture | undefined,
    /** It never closed, and a later turn shows that its process is gone. */
    readonly isCutOff: boolean,
  ) {}

  get isChild(): boolean {
    return this.owner.session.parent !== undefined;
  }

  add(event: string, step: Step, details: Partial<Occasion> = {}, extra: Omit<Due, 'occasion'> = {}): Due {
    const isWatched = Boolean(this.capture?.isWhole) && event !== 'SessionEnd' && this.thread.detail !== 'outline';
    const occasion = this.timeline.addOccasion(this.settings.config, event, step, this.owner, isWatched);
    const due = { occasion: Object.assign(occasion, details), ...extra };
    this.dues.push(due);
    return due;
  }

  of(event: string): Due[] {
    return this.dues.filter(({ occasion }) => occasion.event === event);
  }

  /** The handlers that the process had loaded and whose matchers take the occasion, allowed to run or not. */
  matching({ occasion: { event, subject } }: Due): Loadable[] {
    return this.settings.handlers.filter(
      ({ hook, declaration }) =>
        hook.event === event &&
        (subject === undefined || !hasSubject(event) || matches(declaration, subject)) &&
        !this.owner.process.facts.some(
          ({ kind, values }) =>
            kind.startsWith('unloaded-') && values?.hook === hook.key && values.file === declaration.place.file,
        ),
    );
  }

  /** Those of them that the host would have started. */
  selected(due: Due): Loadable[] {
    const { facts } = this.owner.process;
    const isWaived = (bar: Fact): boolean =>
      REVIEW_BARS.includes(bar.kind) && facts.some(({ kind }) => kind === 'review-waived');
    return this.matching(due).filter(({ bars }) => bars.every(isWaived));
  }

  /** Today's settings of these kinds cannot have been in force in this process. */
  doubt(kinds: readonly string[], place: Place): void {
    const { facts } = this.owner.process;
    for (const bar of kinds)
      if (!facts.some(({ values }) => values?.bar === bar)) facts.push(factAt(place, 'bar-in-doubt', { bar }));
  }

  /** Some hook ran, and it may have been any of these. */
  leaveOpen(slots: Slot[], place: Place, isFailure: boolean): void {
    for (const { due, handler } of slots)
      (due.occasion.facts ??= []).push(
        factAt(place, isFailure ? 'unnamed-failure' : 'unattributed-run', { hook: handler.hook.key }),
      );
  }

  /** The hook for a run that no visible file accounts for. */
  stranger(event: string, name: string): Hook {
    const { config, builder } = this.settings;
    const scope = 'the definition of a hook that ran';
    if (config.unseen.length === 0) config.unseen.push(scope);
    return builder.observe(event, name);
  }

  record({ occasion }: Due, run: Run, handler?: Loadable): void {
    occasion.runs.push(run);
    run.timeoutMs ??= handler?.declaration.timeoutMs;
    this.doubt(
      (handler?.bars ?? [])
        .map(({ kind }) => kind)
        .filter((kind) => kind !== 'switched-off' && !REVIEW_BARS.includes(kind)),
      run.start,
    );
    this.announce(run, occasion.event, occasion.tool);
  }

  /** Counts a run and puts it on the timeline, whether or not it is known whose it is. */
  announce(run: Run, event: string, tool: string | undefined): void {
    const isDerived = run.inference !== undefined || this.capture?.kind !== 'app-server';
    this.timeline.addRun(HOST, run, this.owner, { event, tool, isDerived });
  }
}
