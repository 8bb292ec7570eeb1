import type { Occasion } from '../../model/activity.js';
import type { Mark } from '../../model/evidence.js';
import { placeRun } from './placement.js';
import { endRun } from './run-endings.js';
import type { Dispatch, Ending, LiveRun, ProcessState, SessionState } from './state.js';

/** Spawns follow the opening line within milliseconds, or seconds on a loaded Windows machine. */
const SPAWN_WINDOW_MS = 30_000;
/** The same for an event that has no closing line, where a wide window would catch strangers. */
export const UNAWAITED_WINDOW_MS = 5000;

type Options = Partial<
  Pick<Dispatch, 'subject' | 'acceptsUntil' | 'isAwaited' | 'isWeak' | 'occasion' | 'findOccasions'>
>;

export function openDispatch(
  process: ProcessState,
  event: string,
  { at }: Mark,
  session: SessionState | undefined,
  options: Options,
): Dispatch {
  const { occasion, findOccasions, subject = occasion?.subject, isAwaited = true, isWeak = false } = options;
  const acceptsUntil = options.acceptsUntil ?? at + (isAwaited ? SPAWN_WINDOW_MS : UNAWAITED_WINDOW_MS);
  const dispatch: Dispatch = {
    event,
    process,
    session,
    subject,
    acceptsUntil,
    isAwaited,
    isWeak,
    isSpent: false,
    isClosed: false,
    runs: [],
    occasion,
    findOccasions,
  };
  process.dispatches.push(dispatch);
  return dispatch;
}

/** Opens a dispatch for an occasion that is already known. */
export function raise(
  process: ProcessState,
  occasion: Occasion,
  mark: Mark,
  session: SessionState | undefined,
  isAwaited = true,
): Dispatch {
  return openDispatch(process, occasion.event, mark, session, { occasion, isAwaited });
}

/** The host has moved on, so hooks that logged no exit ended quietly: with status 0, within a second. */
export function closeDispatch(dispatch: Dispatch | undefined, mark: Mark): void {
  if (!dispatch || dispatch.isClosed) return;
  for (const live of dispatch.runs) live.movedOn ??= dispatch.isAwaited ? mark : live.run.start;
  retire(dispatch);
}

/** Closes a dispatch whose process will write no more. */
export function abandonDispatch(dispatch: Dispatch, { kind, step }: Ending): void {
  if (dispatch.isClosed) return;
  const { occasion, isAwaited, process } = dispatch;
  const unfinished = dispatch.runs.filter(({ isEnded, movedOn, debug }) => !isEnded && !movedOn && !debug?.exit);
  for (const live of unfinished) {
    if (!isAwaited) {
      // A failure would have been logged with the rest of the buffer, unless the hook is still at work.
      live.movedOn = live.run.start;
      if (kind !== 'exited') live.run.asOf = step.at;
      else
        live.run.inference =
          'the host started it and logged no failure, though a hook that was still running when the process ended would look the same';
    } else if (kind === 'exited') endRun(live, step, unfinished.length === 1 ? 'orphaned' : 'maybe-orphaned');
    else live.run.asOf = step.at;
  }
  // What the host makes of a block is only logged as the dispatch closes.
  if (kind !== 'exited') for (const { run } of dispatch.runs) if (run.didBlock) run.asOf = step.at;
  const mayLackSpawns = isAwaited
    ? kind !== 'exited' || !dispatch.isSpent
    : kind !== 'exited' && process.model.last.at < dispatch.acceptsUntil;
  if (occasion && mayLackSpawns) {
    occasion.logsEverySpawn = false;
    if (kind !== 'exited') occasion.asOf = step.at;
  }
  retire(dispatch);
}

/** Closes the dispatches that no line closes, once their hooks would have timed out. */
export function expireDispatches(process: ProcessState, mark: Mark): void {
  for (const dispatch of process.dispatches) {
    if (!dispatch.isAwaited && mark.at > dispatch.acceptsUntil && areOver(dispatch.runs, mark))
      closeDispatch(dispatch, mark);
  }
}

function areOver(runs: LiveRun[], { at }: Mark): boolean {
  return runs.every(({ run }) => at > (run.end?.at ?? run.start.at + (run.timeoutMs ?? 0)) + 1000);
}

function retire(dispatch: Dispatch): void {
  dispatch.isClosed = true;
  const { process } = dispatch;
  process.dispatches = process.dispatches.filter((other) => other !== dispatch);
  for (const live of dispatch.runs) if (--live.openDispatches === 0) finishRun(live);
  // Runs are remembered for a late exit line, and must not keep their tool calls alive.
  if (dispatch.runs.every(({ openDispatches }) => openDispatches === 0)) dispatch.findOccasions = undefined;
}

/** The last dispatch that the run could belong to has closed. */
export function finishRun(live: LiveRun): void {
  if (!live.isEnded && (live.movedOn || live.debug?.exit)) endRun(live, live.movedOn ?? live.run.start, 'exited', true);
  live.movedOn = undefined;
  placeRun(live);
}
