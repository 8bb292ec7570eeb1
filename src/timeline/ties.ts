import type { Occasion, Run } from '../model/activity.js';
import { factAt } from '../model/evidence.js';
import type { Hook } from '../model/hooks.js';

/** An occasion that a run could belong to, and the hook it would then be. */
export interface Slot {
  occasion: Occasion;
  hook: Hook;
}

export function assignRun(run: Run, { occasion, hook }: Slot): void {
  run.hook = hook;
  occasion.runs.push(run);
}

/**
 * Shares out runs among slots that the log cannot tell apart. With a run for each slot, it does not matter which is
 * whose if the runs ended alike or the slots look alike. Otherwise each slot is only told that a run may be its own.
 */
export function settleTie(runs: Run[], slots: Slot[]): void {
  const [run] = runs;
  const [slot] = slots;
  if (!run || !slot) return;
  const endedAlike = runs.every(
    (other) => other.outcome === run.outcome && other.exitCode === run.exitCode && other.didBlock === run.didBlock,
  );
  const lookAlike = slots.every(
    ({ hook, occasion: { session, turn, tool } }) =>
      hook === slot.hook &&
      session === slot.occasion.session &&
      turn === slot.occasion.turn &&
      tool === slot.occasion.tool,
  );
  // Within one dispatch, hooks start in the order in which they are declared.
  const isOneDispatch = runs.length === slots.length && slots.every(({ occasion }) => occasion === slot.occasion);
  if (runs.length >= slots.length && (endedAlike || lookAlike || isOneDispatch)) {
    runs.forEach((each, index) => assignRun(each, slots[index % slots.length]!));
    return;
  }
  const failure = runs.find(
    ({ outcome, exitCode, didBlock }) => outcome === 'timed-out' || outcome === 'signalled' || (exitCode && !didBlock),
  );
  for (const { occasion, hook } of slots) {
    (occasion.facts ??= []).push(
      factAt(failure?.end ?? run.start, failure ? 'unattributed-failure' : 'unattributed-run', { hook: hook.key }),
    );
  }
}
