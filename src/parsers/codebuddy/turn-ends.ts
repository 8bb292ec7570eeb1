import { type Occasion, RAISED } from '../../model/activity.js';
import { factAt, type Mark, markOf, type Step, stepAt } from '../../model/evidence.js';
import { closeDispatch, raise } from './dispatches.js';
import type { LineRecogniser } from './recogniser.js';
import { type Ending, type SessionState, TurnState } from './state.js';
import { closeBatch } from './tool-calls.js';
import { findLostTail } from './unlogged-turns.js';

// A turn has one Stop occasion and one FinalStop occasion, however many runs it takes.

export function currentTurn(session: SessionState, mark: Mark): TurnState {
  return (session.turn ??= new TurnState(markOf(mark)));
}

/** The run is over and the host will not raise Stop for it. */
export function dropRun(session: SessionState, fate: string, step: Step): void {
  const turn = currentTurn(session, step);
  turn.dropped = { fate, step };
  turn.ended ??= stepAt(step, 'the turn ended');
  if (!session.subagent) session.process.emit('turn.ended', step, { reason: fate }, session);
}

/** Settles whatever the turn never raised. Without `ending`, a new prompt or session has taken over. */
export function closeTurn(session: SessionState, mark: Mark, ending?: Ending): void {
  const { turn, process } = session;
  const waitingFor = ending && findAwaitedTask(session);
  closeBatch(session, mark, ending);
  if (ending)
    for (const { turn: earlier } of session.stops.splice(0))
      if (earlier !== turn) withhold(session, earlier, 'FinalStop', ending);
  if (!turn || session.subagent) return;
  for (const dispatch of session.finalStops.filter(({ isWeak }) => isWeak)) closeFinalStop(session, mark, dispatch);

  const isStopping = session.stops.some((stop) => stop.turn === turn);
  for (const event of ['Stop', 'FinalStop'] as const) {
    if (event === 'Stop' ? turn.stop : turn.finalStop || isStopping) continue;
    const occasion = withhold(
      session,
      turn,
      event,
      ending ?? stepAt(mark, 'another prompt took over before the turn had ended'),
    );
    if (waitingFor && occasion.fate === 'log-ends' && ending.kind === 'open') {
      occasion.fate = 'awaiting-task';
      occasion.steps = [...waitingFor, { ...ending.step, isDetail: true }];
    }
  }
  const lostTail =
    ending &&
    ending.kind !== 'exited' &&
    process.workspace.sessions.get(session.model.id) === session &&
    findLostTail(session);
  if (lostTail && !turn.ended && turn.model) turn.model.gap = lostTail;
}

function withhold(session: SessionState, turn: TurnState, event: string, cause: Ending | Step): Occasion {
  const ending = 'kind' in cause ? cause : undefined;
  const step = 'kind' in cause ? cause.step : cause;
  const start = stepAt(turn.start, 'the turn began');
  const occasion = session.process.addOccasion(event, start, session, turn.model?.number);
  const stopped = turn.stop?.fate === RAISED ? turn.stop.steps.slice(-1) : [];
  occasion.steps.push(...stopped, turn.dropped?.step ?? step);
  start.isDetail = true;
  if (turn.dropped) occasion.fate = turn.dropped.fate;
  else if (!ending) occasion.fate = turn.isCancelled ? 'cancelled-without-stop' : 'turn-superseded';
  else if (ending.kind === 'exited') occasion.fate = 'process-exited';
  else Object.assign(occasion, { fate: 'log-ends', asOf: step.at });
  return occasion;
}

function findAwaitedTask(session: SessionState): Step[] | undefined {
  const { process, batch } = session;
  const wait = batch?.calls.find(({ tool, outcome, started }) => tool === 'TaskOutput' && started && !outcome);
  const task = wait && [...process.workspace.tasks.values()].findLast((each) => each.session === session);
  if (!task || findLostTail(session)) return undefined;
  return [
    stepAt(task.start, 'a background task was started'),
    stepAt(wait.named, 'the model is still waiting for it in TaskOutput'),
  ];
}

function closeFinalStop(session: SessionState, mark: Mark, dispatch = session.finalStops[0]): void {
  if (!dispatch) return;
  session.finalStops.splice(session.finalStops.indexOf(dispatch), 1);
  closeDispatch(dispatch, mark);
}

/** Ends the oldest Stop dispatch. A block that asked for more work is thrown away unless the host `continues`. */
function closeStop(session: SessionState, mark: Mark, continues: boolean): TurnState {
  const stop = session.stops.shift();
  if (!stop) return currentTurn(session, mark);
  if (stop.request && !continues) {
    for (const { run } of stop.dispatch.runs.filter((live) => live.run.didBlock))
      (run.facts ??= []).push(factAt(stop.request, 'continuation-discarded', { reason: stop.reason }));
  }
  closeDispatch(stop.dispatch, mark);
  return stop.turn;
}

const SESSION_ID = /sessionId=(?<session>[\w-]+)/;

const continuationRequest = (needle: string): LineRecogniser => ({
  needle,
  apply({ main }, record) {
    const stop = main?.stops[0];
    if (stop) stop.request = markOf(record);
  },
});

export const TURN_END_LINES: LineRecogniser[] = [
  {
    // Logged whether or not any hook exists.
    needle: '[SessionHookManager] executeStopHooks',
    pattern: /sessionId=(?<session>[\w-]+)(?:.* stopReason=<?(?<reason>\w+))?/,
    applyToSession(session, record, { reason }) {
      const { process } = session;
      const turn = currentTurn(session, record);
      // A cancel does not stop a PreToolUse hook, and the call goes ahead once that has finished.
      const { batch } = session;
      if (turn.isCancelled && batch?.dispatch.runs.some(({ isEnded, movedOn }) => !isEnded && !movedOn))
        batch.dispatch.isWeak = true;
      else closeBatch(session, record);
      const step = stepAt(
        record,
        reason === 'completed' || reason === 'unset' ? 'the turn ended' : `the turn ended as ${reason}`,
      );
      turn.stop ??= process.addOccasion('Stop', step, session, turn.model?.number);
      turn.ended ??= step;
      turn.dropped = undefined;
      session.isRetrying = false;
      session.stops.push({ turn, reason, dispatch: raise(process, turn.stop, record, session) });
      process.emit('turn.ended', record, { reason }, session);
    },
  },
  continuationRequest('Stop hook requests continuation'),
  continuationRequest('Stop hook block discarded'),
  continuationRequest('Stop hook continueRequest discarded'),
  {
    needle: 'Stop hook requested continuation',
    apply({ main }, record) {
      if (!main) return;
      closeStop(main, record, true);
      main.continuedAt = record.at;
    },
  },
  {
    needle: '[FinalStop] executeFinalStopHooks entry',
    pattern: SESSION_ID,
    applyToSession(session, record) {
      const turn = closeStop(session, record, false);
      turn.finalStop ??= session.process.addOccasion(
        'FinalStop',
        stepAt(record, 'the Stop hooks were done'),
        session,
        turn.model?.number,
      );
      const dispatch = raise(session.process, turn.finalStop, record, session);
      dispatch.isWeak = true;
      session.finalStops.push(dispatch);
    },
  },
  {
    needle: '[FinalStop] executing FinalStop hooks',
    pattern: SESSION_ID,
    applyToSession({ finalStops }) {
      const dispatch = finalStops.at(-1);
      if (dispatch) dispatch.isWeak = false;
    },
  },
  // "Completed successfully" is written even when a hook failed. It shows only that the host has moved on.
  ...['[FinalStop] FinalStop hooks completed', '[FinalStop] no FinalStop hooks registered'].map(
    (needle): LineRecogniser => ({
      needle,
      pattern: SESSION_ID,
      applyToSession: (session, record) => closeFinalStop(session, record),
    }),
  ),
  {
    // The lines that follow say "Interrupted by user", though nobody interrupted.
    needle: 'Aborting session in session-manager, reason: empty response',
    apply({ active }, record) {
      if (active) dropRun(active, 'empty-reply', stepAt(record, 'the model sent an empty reply'));
    },
  },
  {
    needle: '[SessionManager][Gate] willRetry=true',
    pattern: /reason=(?<reason>\w+) session=(?<session>[\w-]+)/,
    applyToSession(session, _record, { reason }) {
      if (reason !== 'interruptions') session.isRetrying = true;
    },
  },
];
