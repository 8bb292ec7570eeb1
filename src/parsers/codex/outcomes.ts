import type { Run } from '../../model/activity.js';
import { factAt, type Mark } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import type { Due, Scene } from './scene.js';
import type { Loadable } from './settings.js';
import type { ReportedRun } from './threads.js';

/** How much longer than a time-out a pause may be. Starting a command takes longer than reporting on one. */
const SLACK_MS = { PostToolUse: 250, other: 600 };

export function fillsPause({ pause, occasion }: Due, { declaration: { timeoutMs = Infinity } }: Loadable): boolean {
  const excess = pause ? pause[1].at - pause[0].at - timeoutMs : -1;
  return excess >= 0 && excess <= (occasion.event === 'PostToolUse' ? SLACK_MS.PostToolUse : SLACK_MS.other);
}

export function timedOut(hook: Hook, due: Due, start: Mark, end: Mark): Run {
  return {
    hook,
    start,
    end,
    outcome: 'timed-out',
    isInferred: true,
    facts: due.pause!.map((mark) => factAt(mark, 'pause')),
  };
}

/** A run that is known to have failed, with whatever else points to the reason. */
export function failure(hook: Hook, due: Due, start: Mark, end: Mark, handler?: Loadable): Run {
  if (handler && !handler.scriptFault && fillsPause(due, handler)) return timedOut(hook, due, start, end);
  return { hook, start, end, outcome: 'exited', facts: [handler?.scriptFault ?? factAt(end, 'reason-withheld')] };
}

/** Puts a stream's report of a run into the shared words. */
export function toRun(scene: Scene, due: Due, reported: ReportedRun, hook: Hook, handler?: Loadable): Run {
  const { start, end, status, error, durationMs } = reported;
  if (!end) return unfinished(scene, reported, hook);
  const run: Run = { hook, start, end, durationMs, outcome: 'exited' };
  if (error !== undefined && status !== 'completed') return { ...run, ...readError(error, end) };
  if (status === 'completed') return { ...run, exitCode: 0 };
  if (status === 'failed') {
    // One pause shows that one hook timed out. It cannot tell apart two that failed with the same limit.
    const failures = scene.capture!.runs.filter((other) => other.event === reported.event && other.status === 'failed');
    const slow = scene.selected(due).filter((other) => !other.scriptFault && fillsPause(due, other));
    return failure(
      hook,
      due,
      start,
      end,
      failures.length > 1 && slow.length > 1 && !handler?.scriptFault ? undefined : handler,
    );
  }
  if (status !== 'blocked' && status !== 'stopped') return { ...run, outcome: 'unrecorded' };

  // In `exec`, a failure under onFailure "block" is printed like a deliberate block.
  if (status === 'blocked' && !reported.handler && handler?.blocksOnFailure) {
    const hasFailed =
      handler.scriptFault ?? due.call?.isFailedClosed ?? scene.turn.continuations.some(({ isFailure }) => isFailure);
    if (hasFailed || fillsPause(due, handler)) return failure(hook, due, start, end, handler);
    if (reported.event !== 'PreToolUse' && !reported.event.endsWith('Stop')) return { ...run, outcome: 'unrecorded' };
  }
  return { ...run, didBlock: true };
}

function readError(error: string, end: Mark): Partial<Run> {
  const code = /^hook exited with code (-?\d+)/.exec(error)?.[1];
  const seconds = /^hook timed out after (\d+)s/.exec(error)?.[1];
  if (code) return { exitCode: Number(code) };
  if (seconds) return { outcome: 'timed-out', timeoutMs: Number(seconds) * 1000 };
  if (/^hook (?:exited|process terminated) without/.test(error)) return { outcome: 'signalled' };
  if (/^(?:\w+ )?hook (?:returned|denied)\b/.test(error))
    return { exitCode: 0, facts: [factAt(end, 'output-refused', { error })] };
  if (/^\w+ hook exited with code 2\b/.test(error))
    return { exitCode: 2, facts: [factAt(end, 'block-without-reason')] };
  return { facts: [factAt(end, 'error-unfamiliar', { error })] };
}

function unfinished({ turn, capture, isCutOff }: Scene, { start, event, callId }: ReportedRun, hook: Hook): Run {
  if (!turn.end && !isCutOff) return { hook, start, outcome: 'pending' };
  // Results are sent together after the slowest hook, so of several any may have finished.
  const isAlone = capture!.runs.filter((run) => !run.end && run.event === event && run.callId === callId).length === 1;
  const isShown = capture!.isWhole || capture!.kind === 'exec';
  if (turn.end?.how === 'interrupted' && isAlone && isShown && event !== 'Interrupt')
    return {
      hook,
      start,
      end: turn.end,
      outcome: 'signalled',
      isInferred: true,
      facts: [factAt(turn.end, 'cut-short')],
    };
  return { hook, start, outcome: !isCutOff ? 'unrecorded' : isAlone ? 'orphaned' : 'maybe-orphaned' };
}
