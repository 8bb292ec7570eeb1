import { type Occasion, RAISED, type Run } from '../../model/activity.js';
import { factAt, stepAt } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import { appendTo } from '../../model/lists.js';
import { assignRun, settleTie, type Slot } from '../../timeline/ties.js';
import { contractOf, isToolEvent } from './contracts.js';
import { tracesOf } from './dispatches.js';
import { hooksCalled, hooksDue, takes } from './hook-lookup.js';
import type { Dispatch, Launch, Trace } from './records.js';
import type { Due, Thread } from './thread.js';

/** Telemetry stamps a run a little after the debug log's result line. */
const TELEMETRY_LAG_MS = 250;

/** Ties the runs in telemetry, the debug log and stderr to the occasions that the conversations show. */
export class RunPlacer {
  /** Every run, with the thread in whose logs it was found. */
  readonly runs = new Map<Run, Thread>();
  private readonly ties = new Map<string, { runs: Run[]; slots: Slot[] }>();
  private readonly numbers = new Map<Occasion, number>();

  placeAll(threads: Thread[]): void {
    const served = new Map<Launch, Thread[]>();
    for (const thread of threads) for (const launch of thread.launches) appendTo(served, launch, thread);
    const sharing = threads.filter(({ sharesLog }) => sharesLog);
    const unmatched = new Map(threads.map((thread) => [thread, new Set(thread.telemetry?.traces)]));

    for (const [launch, owners] of served) {
      for (const dispatch of launch.dispatches) {
        const owner = owners.findLast(({ chat }) => chat.first.at <= dispatch.mark.at) ?? owners[0]!;
        const rivals = [...new Set([...owners, ...(owner.sharesLog ? sharing : [])])];
        for (const trace of tracesOf(dispatch, owner.builder.config)) {
          if (rivals.some((thread) => mergeIntoTelemetry(trace, thread, unmatched.get(thread)!))) continue;
          this.place(trace, owner, rivals, dispatch);
        }
      }
    }
    for (const thread of threads)
      for (const trace of thread.telemetry?.traces ?? []) this.place(trace, thread, [thread]);
    for (const { runs, slots } of this.ties.values()) {
      settleTie(runs, slots);
      for (const { occasion } of slots) if (occasion.runs[0]) raise(occasion, occasion.runs[0]);
    }
  }

  /** Failures on stderr have an order and no time, so they find their occasions only by counting. */
  placeUntimed(stderr: Launch, thread: Thread): void {
    const byHook = new Map<Hook, { trace: Trace; dispatch: Dispatch }[]>();
    for (const dispatch of stderr.dispatches) {
      for (const trace of tracesOf(dispatch, thread.builder.config)) {
        const hook = hooksFor(thread, trace)[0]!;
        appendTo(byHook, hook, { trace, dispatch });
      }
    }
    for (const [hook, failures] of byHook) {
      const timed = [...this.runs.keys()].filter(
        (run) => run.hook === hook && (run.exitCode !== 0 || run.outcome !== 'exited'),
      );
      if (timed.length > 0) {
        if (timed.length === failures.length)
          timed.forEach((run, index) => (run.stderrPlace ??= failures[index]!.trace.run.end));
        continue;
      }
      const open = (thread.dues.get(hook.event) ?? [])
        .map(({ occasion }) => occasion)
        .filter(({ fate, subject }) => (fate === RAISED || fate === 'end-unseen') && takes(hook, subject));
      failures.forEach(({ trace, dispatch }, index) => {
        const named = open.filter(({ tool }) => dispatch.tool !== undefined && tool === dispatch.tool);
        const known =
          named.length === 1
            ? named[0]
            : failures.length >= open.length
              ? open[Math.min(index, open.length - 1)]
              : undefined;
        const at = known?.steps.at(-1)!.at ?? thread.chat.last.at;
        const run: Run = { ...trace.run, hook, start: { ...trace.run.start, at }, end: { ...trace.run.start, at } };
        if (!known)
          for (const occasion of open)
            (occasion.facts ??= []).push(factAt(run.start, 'unattributed-failure', { hook: hook.key }));
        const occasion = known ?? ownOccasion(thread, { ...trace, run }, dispatch).occasion;
        if (!known && thread.session.turns.length > 1) occasion.turn = undefined;
        this.assign(run, { occasion, hook }, thread, dispatch);
      });
    }
  }

  private place(trace: Trace, owner: Thread, threads: Thread[], dispatch?: Dispatch): void {
    const {
      event,
      run: { start },
    } = trace;
    const isHere = ({ builder: { config } }: Thread): boolean =>
      threads.length === 1 || !trace.project || (config.project ?? trace.project) === trace.project;
    let found = threads.filter(isHere).flatMap((thread) => {
      const hooks = hooksFor(thread, trace);
      return duesFor(thread, trace, hooks).map((due) => ({ thread, due, hooks }));
    });
    if (found.length === 0)
      found = [{ thread: owner, due: ownOccasion(owner, trace, dispatch), hooks: hooksFor(owner, trace) }];
    else if (!isToolEvent(event)) {
      const distance = ({ due }: { due: Due }): number => Math.abs(due.occasion.steps.at(-1)!.at - start.at);
      found = [found.reduce((best, other) => (distance(other) <= distance(best) ? other : best))];
      // What the host handed to the hook outranks what was worked out from the chat.
      if (contractOf(event)?.subject)
        found[0]!.due.occasion.subject = trace.subject ?? subjectOf(found[0]!.due.occasion, found[0]!.hooks);
    }
    const slots = found.flatMap(({ due: { occasion }, hooks }) => {
      const due = hooks.length > 1 ? hooksDue(occasion).filter((hook) => hooks.includes(hook)) : [];
      return (due.length > 0 ? due : hooks).map((hook) => ({ occasion, hook }));
    });
    const run: Run = { ...trace.run, hook: slots[0]!.hook };
    if (slots.length === 1) return this.assign(run, slots[0]!, found[0]!.thread, dispatch);

    this.runs.set(run, owner);
    for (const { occasion } of slots) if (!this.numbers.has(occasion)) this.numbers.set(occasion, this.numbers.size);
    const key = slots.map(({ occasion, hook }) => `${this.numbers.get(occasion)} ${hook.key}`).join('\n');
    if (!this.ties.get(key)?.runs.push(run)) this.ties.set(key, { runs: [run], slots });
  }

  private assign(run: Run, slot: Slot, thread: Thread, dispatch?: Dispatch): void {
    const { occasion } = slot;
    this.runs.set(run, thread);
    assignRun(run, slot);
    raise(occasion, run);
    if (dispatch?.refusal && thread.chat.isRebuilt && !thread.effects.some((effect) => effect.occasion === occasion))
      thread.effects.push({ ...dispatch.refusal, kind: 'refusal', occasion });
  }
}

function hooksFor({ builder }: Thread, { event, label }: Trace): Hook[] {
  const hooks = hooksCalled(builder.config, event, label);
  return hooks.length > 0 ? hooks : [builder.observe(event, label)];
}

/** A run of a hook that takes one subject only shows that this was the subject. */
function subjectOf({ subject, event }: Occasion, [hook]: Hook[]): string | undefined {
  const possible = contractOf(event)?.subjects?.names.filter((name) => takes(hook!, name)) ?? [];
  return possible.length === 1 ? possible[0] : subject;
}

function duesFor(thread: Thread, { event, subject, run: { start } }: Trace, hooks: Hook[]): Due[] {
  const open = (thread.dues.get(event) ?? []).filter(
    ({ from, to, isRuledOut }) => from <= start.at && start.at <= to && !isRuledOut,
  );
  if (!isToolEvent(event)) return open;
  const named = open.filter(({ occasion }) => subject === undefined || occasion.tool === subject);
  const matching = named.filter(({ occasion }) => hooks.some((hook) => takes(hook, occasion.tool)));
  const fitting = matching.length > 0 ? matching : named;
  // A subagent's calls lie inside the call that started it.
  const inner = fitting.filter(({ occasion }) => occasion.session?.parent);
  return inner.length > 0 ? inner : fitting;
}

/** For a run at a moment that no conversation shows. */
function ownOccasion(thread: Thread, { event, subject, run: { start } }: Trace, dispatch?: Dispatch): Due {
  const mark = dispatch ? { ...dispatch.mark, at: Math.min(start.at, dispatch.mark.at) } : start;
  const isTimed = dispatch?.starts.length !== 0;
  const due = thread.expect(
    event,
    stepAt(mark, `the host raised ${event}`),
    isTimed ? [mark.at, dispatch?.starts.at(-1)?.mark.at ?? mark.at] : [NaN, NaN],
  );
  const tool = isToolEvent(event) ? (subject ?? dispatch?.tool) : undefined;
  Object.assign(due.occasion, { tool, subject: contractOf(event)?.subject ? (tool ?? subject) : undefined });
  return due;
}

/** A run proves that the event was raised, whatever the conversation suggested. */
function raise(occasion: Occasion, { start }: Run): void {
  if (occasion.fate === RAISED) return;
  occasion.fate = RAISED;
  occasion.steps = [stepAt(start, `the host raised ${occasion.event}`)];
}

/** Telemetry knows more of a run than the debug log, which then only adds its lines. */
function mergeIntoTelemetry(
  { event, label, run }: Trace,
  { builder: { config } }: Thread,
  unmatched: Set<Trace>,
): boolean {
  const hooks = hooksCalled(config, event, label);
  const twins = [...unmatched].filter(
    (other) =>
      other.event === event &&
      other.run.end!.at >= run.start.at &&
      other.run.end!.at <= (run.end?.at ?? -Infinity) + TELEMETRY_LAG_MS,
  );
  const twin =
    twins.find((other) => other.label === label) ??
    twins.find((other) => hooksCalled(config, event, other.label).some((hook) => hooks.includes(hook))) ??
    (hooks.length === 0 ? twins.find((other) => hooksCalled(config, event, other.label).length === 0) : undefined);
  if (!twin) return false;
  unmatched.delete(twin);
  twin.label = label;
  twin.run.start = run.start;
  if (run.end) twin.run.facts!.push(factAt(run.end, 'result-line'));
  if (twin.run.facts!.every(({ kind }) => kind !== 'json-buried') && twin.run.exitCode === 0)
    twin.run.facts!.push(...run.facts!.filter(({ kind }) => kind === 'json-buried'));
  return true;
}
