import type { Occasion, Run } from '../../model/activity.js';
import { factAt } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import { preferring } from '../../model/lists.js';
import { literalOutput } from '../common/literal-output.js';
import { canBlock } from './contracts.js';
import { hooksDue, startFailure } from './hook-lookup.js';
import { ignoredParts, readComplaint } from './output.js';
import type { Effect, Thread } from './thread.js';

const hasFact = ({ facts }: Run | Occasion, kind: string): boolean =>
  facts?.some((fact) => fact.kind === kind) ?? false;

function namesScript({ command }: Hook, path: string): boolean {
  const name = path.split(/[\\/]/).at(-1);
  return !!name && command.split(/[\s"'\\/;|&]+/).includes(name);
}

/** Credits an effect to a logged run or, if only one hook can have caused it, returns the run that it implies. */
export function applyEffect(effect: Effect, { builder }: Thread): Run | undefined {
  const { occasion, kind, mark, text } = effect;
  const complaint = kind === 'refusal' ? readComplaint(text) : undefined;
  const couldBe = (hook: Hook): boolean =>
    complaint
      ? namesScript(hook, complaint.path)
      : !startFailure(hook) && (literalOutput(hook.command) === undefined || hook.command.includes(text));
  const logged = occasion.runs.filter((run) => !run.inference && run.start.at <= mark.at);
  const hasResult = (run: Run): boolean =>
    run.durationMs !== undefined || run.exitCode === 0 || !!run.didBlock || hasFact(run, 'failure-logged');
  if (logged.some(hasResult)) {
    const latest = new Map(logged.map((run) => [run.hook, run]));
    const fitting = preferring(
      [...latest.values()].filter(({ outcome }) => outcome === 'exited'),
      (run) => (kind === 'refusal' ? run.exitCode !== 0 && run.exitCode !== 1 : run.exitCode === 0),
    );
    const suspects = preferring(
      preferring(fitting, ({ didBlock }) => kind === 'refusal' && !!didBlock),
      ({ hook }) => couldBe(hook),
    );
    if (suspects.length === 1) credit(suspects[0]!, effect);
    if (suspects.length > 0) return undefined;
  }

  const due = hooksDue(occasion);
  const named = complaint ? due.filter(couldBe) : [];
  const suspects = named.length > 0 ? named : complaint ? due : due.filter(couldBe);
  const isCertain = suspects.length === 1 && (named.length > 0 || occasion.config.unseen.length === 0);
  const hook = isCertain
    ? suspects[0]
    : due.length === 0 && complaint?.path
      ? builder.observe(occasion.event, complaint.path)
      : undefined;
  if (!hook) {
    for (const { key } of suspects) (occasion.facts ??= []).push(factAt(mark, 'shared-effect', { hook: key }));
    return undefined;
  }
  const inference = kind === 'context' ? 'the context that it added is in the chat' : 'its refusal is in the chat';
  const run: Run = { hook, start: mark, end: mark, outcome: 'exited', isInferred: true, inference, facts: [] };
  // Refusals after the first add nothing, and the first is where the trouble began.
  if (!occasion.runs.some((other) => other.hook === hook)) occasion.runs.push(run);
  credit(run, effect);
  return run;
}

function credit(run: Run, { kind, mark, text }: Effect): void {
  run.facts!.push(factAt(mark, 'effect'));
  if (kind === 'context') return;
  run.stderrPlace = mark;
  const isOpen = run.inference !== undefined || hasFact(run, 'failure-logged');
  if (!isOpen && run.exitCode !== 0) return;
  run.facts = run.facts!.filter((fact) => fact.kind !== 'failure-logged');
  const complaint = run.exitCode === 0 ? undefined : readComplaint(text);
  if (!complaint && (run.exitCode ?? 0) <= 2) run.didBlock = true;
  else {
    Object.assign(run, { exitCode: run.exitCode ?? complaint?.exitCode, stderr: text });
    run.facts.push(factAt(mark, 'blocked-by-accident'));
  }
}

/** Settles what a log left open about a run, now that all its effects are known. */
export function concludeRun(run: Run, occasion: Occasion): void {
  const { hook, facts = [] } = run;
  run.timeoutMs ??= hook.declarations[0]?.timeoutMs;
  const literal = run.exitCode === 0 && !run.didBlock ? literalOutput(hook.command) : undefined;
  if (literal) facts.push(...ignoredParts(literal, hook.event, hook.declarations[0]?.place ?? run.start));

  const failure = facts.find(({ kind }) => kind === 'failure-logged');
  if (!failure) return;
  const isHarmless =
    !canBlock(hook.event) || hasFact(occasion, 'went-ahead') || failure.values?.wentAhead !== undefined;
  // A script that cannot start would have blocked, so where the host went ahead it was not that.
  if (!isHarmless || !canBlock(hook.event)) run.exitCode ??= startFailure(hook);
  if (isHarmless || (run.exitCode ?? 0) > 2) return;
  const isOnlyRun = occasion.runs.length === 1 && hook.event === 'BeforeAgent' && hasFact(occasion, 'prompt-withheld');
  if (isOnlyRun) {
    run.didBlock = true;
    run.facts = facts.filter((fact) => fact !== failure);
  } else Object.assign(run, { outcome: 'unrecorded', exitCode: undefined });
}
