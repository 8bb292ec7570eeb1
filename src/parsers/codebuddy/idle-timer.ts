import { type Occasion, RAISED } from '../../model/activity.js';
import { type Mark, markOf, type Step, stepAt } from '../../model/evidence.js';
import { formatDuration } from '../../model/wording.js';
import { openDispatch, UNAWAITED_WINDOW_MS } from './dispatches.js';
import type { Dispatch, Ending, LiveRun, ProcessState, SessionState } from './state.js';
import { MAX_SILENCE_MS, possibleWriters } from './writers.js';

// Each completed history write restarts the session's timer. If the session is idle when it runs out, the host
// raises Notification `idle_prompt`; if not, the timer starts over. None of this is logged.

const IDLE_MS = 60_000;
const IDLE_PROMPT = 'idle_prompt';
/** The real timer is set a moment after its line is stamped. */
const LAG_MS = 100;
/** Timers of two processes that run out this close together cannot be told apart by the spawn's time. */
const SAME_MOMENT_MS = 500;

export function restartTimer(session: SessionState, mark: Mark): void {
  if (!session.subagent && !session.isReplaced) session.timer = { setBy: markOf(mark), dueAt: mark.at + IDLE_MS };
}

/** Lets the timer of a process run up to its next line. */
export function advanceTimer(process: ProcessState, { at }: Mark): void {
  const session = process.main;
  if (!session?.timer || session.timer.dueAt + LAG_MS >= at) return;
  // A sleeping machine stops the clock, so the timer may run out long after it was due.
  const hasSlept = process.nextTickAt !== undefined && at - process.model.last.at > MAX_SILENCE_MS;
  while (session.timer && session.timer.dueAt + LAG_MS < at) {
    const dispatch = expire(session);
    if (!dispatch || !hasSlept) continue;
    dispatch.acceptsUntil = at + IDLE_MS;
    dispatch.occasion!.logsEverySpawn = false;
  }
}

export function isTimerDue({ main }: ProcessState, at: number): boolean {
  const dueAt = main?.timer?.dueAt;
  return dueAt !== undefined && main?.state === 'idle' && at >= dueAt - LAG_MS && at <= dueAt + UNAWAITED_WINDOW_MS;
}

/** The idle dispatches, of any process that still runs, which this spawn comes at the right time for. */
export function expireTimerFor({ process, run: { start } }: LiveRun): Dispatch[] {
  const processes = process.pid ? [process] : [...new Set([process, ...possibleWriters(process.workspace, start)])];
  const due = processes.flatMap((each) => {
    const waiting = each.dispatches.find(
      ({ subject, isSpent, acceptsUntil }) => subject === IDLE_PROMPT && !isSpent && start.at <= acceptsUntil,
    );
    if (waiting) return [{ dueAt: waiting.acceptsUntil - UNAWAITED_WINDOW_MS, take: () => waiting }];
    return isTimerDue(each, start.at) ? [{ dueAt: each.main!.timer!.dueAt, take: () => expire(each.main!)! }] : [];
  });
  const latest = Math.max(...due.map(({ dueAt }) => dueAt));
  return due.filter(({ dueAt }) => dueAt > latest - SAME_MOMENT_MS).map(({ take }) => take());
}

function expire(session: SessionState): Dispatch | undefined {
  const { process, turn } = session;
  const timer = session.timer!;
  const step = stepAt({ ...timer.setBy, at: timer.dueAt }, 'the idle timer ran out', true);
  const isIdle = session.state === 'idle';
  process.emit('timer.expired', step, { timer: 'idle', idle: isIdle, durationMs: IDLE_MS }, session);
  if (!isIdle) {
    timer.dueAt += IDLE_MS;
    return undefined;
  }
  const occasion = turn?.idle ?? addIdleOccasion(session, RAISED, step);
  session.timer = undefined;
  return openDispatch(process, 'Notification', step, session, { occasion, isAwaited: false });
}

/** The turn is over for the timer: a new prompt or a new session has come. */
export function supersedeTimer(session: SessionState, mark: Mark, what: string): void {
  const { timer, turn } = session;
  if (timer && turn && !turn.idle)
    addIdleOccasion(session, 'idle-superseded', stepAt(mark, `${what} ${remaining(timer.dueAt, mark)}`));
}

export function abandonTimer(session: SessionState, { kind, step }: Ending): void {
  const { timer, turn, process } = session;
  if (!timer || turn?.idle) return;
  const isMidTurn = !turn?.ended;
  if (kind === 'exited') {
    const fate = isMidTurn || process.mode === 'print' ? 'idle-never-waited' : 'idle-process-exited';
    addIdleOccasion(session, fate, { ...step, text: `${step.text} ${remaining(timer.dueAt, step)}` });
  } else if (kind === 'vanished' && !isMidTurn && step.at < timer.dueAt) {
    addIdleOccasion(session, 'idle-process-exited', { ...step, text: `${step.text} before the idle timer ran out` });
  } else addIdleOccasion(session, 'log-ends', step).asOf = step.at;
}

function remaining(dueAt: number, { at }: Mark): string {
  return `${formatDuration(Math.max(0, dueAt - at))} before the timer ran out`;
}

function addIdleOccasion(session: SessionState, fate: string, step: Step): Occasion {
  const { turn, timer, process } = session;
  const occasion = process.addOccasion('Notification', step, session, turn?.model?.number);
  const lastWrite = stepAt(timer!.setBy, 'the last history write set the 60 s idle timer');
  const restart =
    turn?.ended &&
    turn.taskFinished &&
    stepAt(turn.taskFinished, 'a background task finished and restarted the idle timer');
  if (restart) lastWrite.isDetail = true;
  occasion.steps = [turn?.ended, restart, lastWrite, step].filter((each) => each !== undefined);
  occasion.subject = IDLE_PROMPT;
  occasion.fate = fate;
  if (fate.startsWith('idle-')) {
    const { dueAt } = timer!;
    if (fate !== 'idle-superseded') occasion.dueAt = dueAt;
    const reason = fate === 'idle-superseded' ? 'superseded' : 'process exited';
    process.emit(
      'timer.cancelled',
      stepAt(step, '', true),
      { timer: 'idle', reason, durationMs: IDLE_MS - (dueAt - step.at) },
      session,
    );
  }
  if (turn) turn.idle = occasion;
  return occasion;
}
