import { RAISED } from '../../model/activity.js';
import { type Fact, factAt, markOf, stepAt } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import { appendTo, countLeading } from '../../model/lists.js';
import { isToolEvent } from './contracts.js';
import { type HookIndex, isDue } from './hook-index.js';
import { type Placed, recordRun } from './runs.js';
import type { Dispatch, Stage } from './stage.js';
import type { Trace } from './traces.js';

/** The two files are stamped a moment apart. */
const SLACK_MS = 5;
/** Events whose subject the files state; for the others it is our guess, which a logged run corrects. */
const hasFirmSubject = (event: string): boolean =>
  isToolEvent(event) || event.startsWith('Subagent') || event === 'StopFailure';

/** Ties the traces of one session's runs to its dispatches. */
export class Placement {
  private readonly placed = new Map<Dispatch, Placed[]>();
  private readonly byEvent = new Map<string, Dispatch[]>();
  private readonly byCall = new Map<string, Dispatch>();

  constructor(
    private readonly stage: Stage,
    private readonly index: HookIndex,
  ) {
    for (const dispatch of stage.dispatches.toSorted((a, b) => a.from - b.from || 0)) {
      const { event } = dispatch.occasion;
      appendTo(this.byEvent, event, dispatch);
      if (dispatch.callId) this.byCall.set(`${event} ${dispatch.callId}`, dispatch);
    }
  }

  /** Transcripts go first: they name the call, and so tell overlapping calls apart for the debug log. */
  place(written: Trace[], logged: Trace[], skips: Fact[]): void {
    for (const trace of written) if (trace.label !== undefined) this.placeNamed(trace, false);
    for (const trace of logged) this.placeNamed(trace, true);
    for (const trace of written) {
      if (trace.asyncId !== undefined) this.placeReport(trace);
      else if (trace.label === undefined) this.placeEffect(trace);
    }
    for (const skip of skips) {
      const around = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure'].flatMap((event) =>
        this.around(event, skip.at!, 0),
      );
      if (around.length === 1) (around[0]!.occasion.facts ??= []).push(skip);
    }
    for (const [dispatch, runs] of this.placed)
      for (const run of runs) recordRun(this.stage.timeline, this.index, dispatch.occasion, run);
  }

  private runsOf(dispatch: Dispatch): Placed[] {
    return this.placed.get(dispatch) ?? [];
  }

  private add(dispatch: Dispatch, placed: Placed): void {
    this.placed.set(dispatch, [...this.runsOf(dispatch), placed]);
  }

  /** The latest dispatches of an event that began by this time. Only so many overlap, which keeps long sessions fast. */
  private begunBy(event: string, at: number): Dispatch[] {
    const all = this.byEvent.get(event) ?? [];
    const begun = countLeading(all, ({ from }) => from <= at);
    return all.slice(Math.max(0, begun - 64), begun);
  }

  private around(event: string, at: number, slack = SLACK_MS): Dispatch[] {
    return this.begunBy(event, at + slack).filter(({ to }) => at <= to + slack);
  }

  private candidatesFor({ event, subject, at, callId, agentId, durationMs = 0 }: Trace): Dispatch[] {
    const exact = this.byCall.get(`${event} ${callId}`);
    if (exact) return [exact];
    const launch = this.stage.launches.findLast(({ process }) => process.first.at <= at) ?? this.stage.launches[0];
    // Dispatches close at the shutdown, and the hooks that it kills are logged a moment later.
    const latest = event === 'SessionEnd' ? undefined : launch?.stretch?.shutdown?.at;
    const wasAtWork = latest !== undefined && latest < at && at - durationMs <= latest;
    return this.around(event, wasAtWork ? latest : at).filter(({ occasion, ...dispatch }) => {
      if (dispatch.launch !== launch || (agentId && dispatch.agentId && agentId !== dispatch.agentId)) return false;
      if (subject === undefined || occasion.subject === undefined) return true;
      return hasFirmSubject(event)
        ? subject === occasion.subject
        : (subject === 'compact') === (occasion.subject === 'compact');
    });
  }

  private placeNamed(trace: Trace, isFromDebug: boolean): void {
    const { event, label = '', plugin } = trace;
    const options = this.candidatesFor(trace).flatMap((dispatch) => {
      const hooks = this.index.named(event, label, plugin, dispatch.occasion);
      const isSame = (other: Placed): boolean =>
        hooks.includes(other.hook) ||
        other.trace.label === label ||
        (isFromDebug && hooks.length === 0 && isTwin(other.trace, trace));
      const same = this.runsOf(dispatch).filter(isSame);
      const twin = isFromDebug
        ? same.find((other) => !other.isFromDebug)
        : same.find((other) => (trace.isListed ? !other.trace.isListed && !other.echo : trace.didBlock));
      const isFull = !twin && same.length >= Math.max(1, hooks.length);
      if (isFull && isFromDebug) return [];
      const isMeant =
        dispatch.occasion.fate === RAISED &&
        (hooks.length === 0 || hooks.some((hook) => isDue(hook, dispatch.occasion)));
      const rank = (twin ? (isTwin(twin.trace, trace) ? 0 : 2) : 1) + (isMeant ? 0 : 4) + (isFull ? 8 : 0);
      return [
        { dispatch, hooks: hooks.filter((hook) => !same.some((other) => other.hook === hook)), all: hooks, twin, rank },
      ];
    });
    // Of equals, the one that closes first has had its run by then; of those that never close, the newest is meant.
    const [best] = options.sort(
      (a, b) => a.rank - b.rank || a.dispatch.to - b.dispatch.to || b.dispatch.from - a.dispatch.from,
    );
    const dispatch = best?.dispatch ?? this.raiseFor(trace);
    if (!hasFirmSubject(event) || dispatch.occasion.subject === undefined)
      dispatch.occasion.subject = trace.subject ?? dispatch.occasion.subject;
    if (best?.twin) return this.join(best.twin, trace, isFromDebug, best.all);

    const hooks = best
      ? best.hooks.length > 0
        ? best.hooks
        : best.all
      : this.index.named(event, label, plugin, dispatch.occasion);
    // Several hooks can share one status message. A Stop lists them all, but a lone record could be any one's.
    if (new Set(hooks.map(({ command }) => command)).size > 1 && !trace.isListed && !isFromDebug)
      return this.noteDoubt(dispatch, hooks, trace);
    const isQuietListing =
      trace.isListed && dispatch.occasion.facts?.some(({ values }) => values?.hook === hooks[0]?.key);
    if (!isQuietListing)
      this.add(dispatch, { trace, hook: hooks[0] ?? this.index.builder.observe(event, label), isFromDebug });
  }

  /** Two records of one run. The debug log knows the real command and status. */
  private join(twin: Placed, trace: Trace, isFromDebug: boolean, hooks: Hook[]): void {
    if (isFromDebug)
      Object.assign(twin, {
        echo: twin.trace,
        trace,
        isFromDebug,
        hook: hooks.includes(twin.hook)
          ? twin.hook
          : (hooks[0] ?? this.index.builder.observe(trace.event, trace.label!)),
      });
    else {
      twin.echo = trace;
      twin.trace.didBlock ||= trace.didBlock;
    }
  }

  /** An effect that names no command belongs to a hook only if no other could have caused it. */
  private placeEffect(trace: Trace): void {
    const dispatch = this.candidatesFor(trace).at(-1);
    if (!dispatch) return;
    const runs = this.runsOf(dispatch);
    const isTimeout = trace.outcome === 'timed-out';
    const explains = ({ trace: other, isFromDebug }: Placed): boolean =>
      isFromDebug === true ||
      (isTimeout
        ? other.outcome !== 'exited'
        : other.didBlock === true ||
          other.isListed === true ||
          other.effect !== undefined ||
          other.facts.some(({ kind }) => kind === 'output-taken' || kind === 'output-decides'));
    if (runs.some(explains)) return;
    const elapsed = trace.at - dispatch.occasion.steps[0]!.at;
    const hooks = this.index.dueOn(dispatch.occasion).filter((hook) => {
      if (this.index.traits.get(hook)?.isAsync || runs.some((run) => run.hook === hook)) return false;
      return (
        !isTimeout ||
        hook.declarations.length === 0 ||
        hook.declarations.some(({ timeoutMs = 0 }) => timeoutMs <= elapsed)
      );
    });
    if (hooks.length === 1) this.add(dispatch, { trace, hook: hooks[0]! });
    else this.noteDoubt(dispatch, hooks, trace);
  }

  /** A background hook reports back later, under an id that only the debug log ties to a command. */
  private placeReport(trace: Trace): void {
    const isWaiting = (run: Placed): boolean => run.trace.outcome === 'detached';
    const earlier = this.begunBy(trace.event, trace.at).filter(
      ({ occasion }) => occasion.fate === RAISED && (trace.subject === undefined || occasion.subject === trace.subject),
    );
    const finish = (run: Placed): void => {
      if (isWaiting(run))
        Object.assign(run.trace, {
          outcome: 'exited',
          exitCode: trace.exitCode,
          stderr: trace.stderr,
          facts: trace.facts,
          end: markOf(trace),
          asyncId: trace.asyncId,
        });
    };
    const launch = this.stage.launches.findLast(({ process }) => process.first.at <= trace.at);
    const own = earlier.filter((dispatch) => dispatch.launch === launch);
    const logged = own
      .flatMap((dispatch) => this.runsOf(dispatch))
      .findLast((run) => run.isFromDebug && run.trace.asyncId === trace.asyncId);
    if (logged) return finish(logged);
    const slots = own.flatMap((dispatch) =>
      this.index
        .dueOn(dispatch.occasion)
        .filter((hook) => this.index.traits.get(hook)?.isAsync)
        .map((hook) => ({ dispatch, hook, run: this.runsOf(dispatch).find((run) => run.hook === hook) }))
        .filter(({ run }) => !run || isWaiting(run)),
    );
    const [slot] = slots;
    if (!slot) return;
    if (
      slots.some(({ hook, dispatch }) => hook !== slot.hook || dispatch.occasion.turn !== slot.dispatch.occasion.turn)
    ) {
      for (const { dispatch, hook } of slots) this.noteDoubt(dispatch, [hook], trace);
    } else if (slot.run) finish(slot.run);
    else this.add(slot.dispatch, { trace, hook: slot.hook });
  }

  private noteDoubt({ occasion }: Dispatch, hooks: Hook[], trace: Trace): void {
    const hasFailed = trace.outcome !== 'exited' || (Boolean(trace.exitCode) && !trace.didBlock);
    for (const { key } of hooks)
      (occasion.facts ??= []).push(
        factAt(trace, hasFailed ? 'unattributed-failure' : 'unattributed-run', { hook: key }),
      );
  }

  /** A run of an event that nothing else shows is its own occasion. */
  private raiseFor(trace: Trace): Dispatch {
    const { stage } = this;
    const { event, subject, at } = trace;
    const start = at - (trace.durationMs ?? 0);
    const launch = stage.launches.findLast(({ process }) => process.first.at <= at) ?? stage.launches[0]!;
    const turn = stage.session.turns.findLast((each) => each.start.at <= at)?.number ?? 1;
    const step = stepAt({ ...trace, at: start }, `the host raised ${event}`, true);
    const dispatch = stage.raise(
      event,
      step,
      { subject, tool: isToolEvent(event) ? subject : undefined, turn, to: at + 1000 },
      launch,
    );
    dispatch.occasion.facts = [factAt(trace, 'known-by-run')];
    const all = this.byEvent.get(event) ?? [];
    all.splice(all.findLastIndex(({ from }) => from <= start) + 1, 0, dispatch);
    this.byEvent.set(event, all);
    return dispatch;
  }
}

/** Whether a transcript's record and a debug line can be of one run. */
function isTwin(written: Trace, logged: Trace): boolean {
  const isAlike = written.outcome === logged.outcome && (written.exitCode ?? logged.exitCode) === logged.exitCode;
  return (
    isAlike &&
    (written.durationMs === undefined ? written.label === logged.label : written.durationMs === logged.durationMs)
  );
}
