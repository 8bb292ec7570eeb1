import { lastStep, type Occasion, RAISED, type Run } from '../../model/activity.js';
import { factAt, markOf, stepAt } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import type { Timeline } from '../../timeline/timeline.js';
import { heedsStatusTwo, HOST } from './contracts.js';
import type { HookIndex } from './hook-index.js';
import type { Trace } from './traces.js';

/** A trace whose hook is known. */
export interface Placed {
  trace: Trace;
  hook: Hook;
  isFromDebug?: boolean;
  /** The same run in the other file. */
  echo?: Trace;
}

export function recordRun(
  timeline: Timeline,
  index: HookIndex,
  occasion: Occasion,
  { trace, hook, echo }: Placed,
): void {
  const { event, outcome, exitCode, durationMs, asyncId, label, effect } = trace;
  const isAsync = asyncId !== undefined;
  const facts = echo ? [...trace.facts, factAt(echo, 'echo')] : trace.facts;
  const decision = facts.find(({ kind }) => kind === 'output-decides');
  if (isAsync && decision) facts.push({ ...decision, kind: 'decided-too-late' });
  const didBlock = isAsync
    ? exitCode === 2 && index.traits.get(hook)?.canRewake
    : exitCode === 2
      ? heedsStatusTwo(event)
      : trace.didBlock || decision !== undefined;
  const run: Run = {
    hook,
    start: { ...markOf(trace), at: trace.at - (durationMs ?? 0) },
    end: outcome === 'detached' ? undefined : (trace.end ?? markOf(trace)),
    outcome,
    exitCode,
    durationMs,
    timeoutMs: trace.timeoutMs ?? hook.declarations[0]?.timeoutMs,
    stderr: trace.stderr,
    didBlock,
    inference: label === undefined ? `${effect}, and no other hook could have caused that` : undefined,
    isInferred: label === undefined,
    facts: facts.length > 0 ? facts : undefined,
  };
  occasion.runs.push(run);
  // A run shows that the event was raised, whatever the rest of the files suggested.
  if (occasion.fate !== RAISED)
    Object.assign(occasion, {
      fate: RAISED,
      asOf: undefined,
      steps: occasion.fate === 'unsettled' ? [stepAt(run.start, `the host raised ${event}`, true)] : occasion.steps,
    });
  if (label === undefined) run.start.at = Math.min(run.start.at, lastStep(occasion).at);
  timeline.spawns++;
  const fields = { hook: hook.command, event, tool: occasion.tool };
  timeline.emit(HOST, 'hook.spawned', { ...run.start, isDerived: !isAsync || label === undefined }, occasion, {
    ...fields,
    timeoutMs: run.timeoutMs,
  });
  if (run.end)
    timeline.emit(
      HOST,
      'hook.ended',
      { ...run.end, isDerived: run.isInferred },
      occasion,
      { ...fields, outcome, exitCode, durationMs, blocked: didBlock || undefined },
      run,
    );
}
