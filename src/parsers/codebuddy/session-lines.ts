import { RAISED } from '../../model/activity.js';
import { type Mark, stepAt } from '../../model/evidence.js';
import { closeDispatch, openDispatch, raise } from './dispatches.js';
import { supersedeTimer } from './idle-timer.js';
import type { LineRecogniser, Recogniser } from './recogniser.js';
import { bindStarts, sessionIn } from './sessions.js';
import { evictRunsBefore } from './spawns.js';
import type { Dispatch, Ending, ProcessState, SessionState } from './state.js';
import { closeTurn } from './turn-ends.js';
import { continuesBlock, guessWriter } from './writers.js';

// The life of a main session: SessionStart, compaction and SessionEnd.

/** A process has one live main session. Taking its place cancels the old one's idle timer. */
export function becomeMain(session: SessionState, mark: Mark): void {
  const { process } = session;
  const previous = process.main;
  if (previous === session || session.subagent) return;
  if (previous && process.isVerbose) {
    supersedeTimer(previous, mark, 'another session took over');
    closeTurn(previous, mark);
    Object.assign(previous, { turn: undefined, timer: undefined, isReplaced: true });
  }
  session.isReplaced = false;
  process.main = session;
  process.firstTurn ??= session.model.turns.length + 1;
  bindStarts(session);
}

function openStart(
  process: ProcessState,
  mark: Mark,
  source: string | undefined,
  session: SessionState | undefined,
): Dispatch {
  const isMidSession = source === 'compact';
  const step = stepAt(mark, isMidSession ? 'the session went on after a compaction' : 'the session was opened');
  const occasion = process.addOccasion(
    'SessionStart',
    step,
    session,
    session && !isMidSession ? session.model.turns.length + 1 : undefined,
  );
  occasion.subject = source;
  if (session) session.hasStarted = true;
  else process.unboundStarts.push(occasion);
  return raise(process, occasion, mark, session);
}

/** For a log without the opening line: the closing one says how long the hooks took, and so which spawns were theirs. */
function reconstructStart(process: ProcessState, mark: Mark, source: string, tookMs: number): Dispatch {
  const { main } = process;
  const isUnderWay = main && !main.hasStarted && main.state !== 'idle' && source !== 'clear';
  const dispatch = openStart(process, mark, source, source === 'compact' || isUnderWay ? main : undefined);
  if (isUnderWay && main.turn?.model) dispatch.occasion!.turn = main.turn.model.number;
  for (const stray of new Set(process.strays.splice(0).map(({ dispatches }) => dispatches[0]!))) {
    const isClaimable =
      !stray.isClosed &&
      (stray.event === 'SessionStart' || stray.event.startsWith('(')) &&
      stray.runs[0]!.run.start.at >= mark.at - tookMs - 200;
    if (!isClaimable) continue;
    Object.assign(stray, { event: 'SessionStart', occasion: dispatch.occasion, isAwaited: true });
    closeDispatch(stray, mark);
  }
  return dispatch;
}

export function raiseSessionEnd(session: SessionState, mark: Mark, reason: string, text: string): void {
  const occasion = session.process.addOccasion('SessionEnd', stepAt(mark, text), session);
  occasion.subject = reason;
  session.hasEnded = true;
  raise(session.process, occasion, mark, session, false);
}

export function abandonSession(session: SessionState, { kind, step }: Ending): void {
  if (session.hasEnded) return;
  const occasion = session.process.addOccasion('SessionEnd', step, session, session.turn?.model?.number);
  occasion.subject = 'other';
  const wasIdle = session.state === 'idle';
  if (kind === 'exited' || (kind === 'vanished' && wasIdle))
    occasion.fate = session.process.mayHaveHungUp ? 'hang-up-unclear' : 'session-end-skipped';
  else Object.assign(occasion, { fate: 'log-ends', asOf: step.at });
}

function compact(session: SessionState, mark: Mark, trigger: string, strategy: string | undefined): void {
  const { process } = session;
  const skipsHooks = strategy !== undefined && strategy !== 'Blocking';
  process.emit('compaction.started', mark, { trigger }, session);
  const text =
    trigger === 'manual' ? 'the user ran /compact' : `the ${strategy ?? 'unnamed'} strategy compacted the context`;
  for (const event of ['PreCompact', 'PostCompact']) {
    const occasion = process.addOccasion(event, stepAt(mark, text), session);
    Object.assign(occasion, {
      subject: trigger,
      fate: skipsHooks ? 'compaction-bypassed' : RAISED,
      logsEverySpawn: skipsHooks,
    });
    if (!skipsHooks)
      openDispatch(process, event, mark, session, {
        occasion,
        isAwaited: false,
        isWeak: event === 'PostCompact',
        acceptsUntil: mark.at + 600_000,
      });
  }
  if (trigger === 'auto') session.isRetrying = true;
}

const registration = (needle: string): Recogniser => ({
  needle,
  pattern: /id=(?<session>[\w-]+)/,
  findWriter: (workspace, _fields, record) =>
    (continuesBlock(workspace.switching, record) ? workspace.switching : undefined) ??
    guessWriter(workspace, record, ({ main }) => !main),
  apply(process, record, fields) {
    const session = sessionIn(process, fields.session, record);
    // After /clear, the new session's SessionStart comes before its name does.
    const hasStartedAlready = process.unboundStarts.length > 0;
    process.workspace.switching = undefined;
    process.isVerbose = true;
    process.active = session;
    becomeMain(session, record);
    session.hasEnded = false;
    if (!hasStartedAlready) openStart(process, record, process.workspace.startSource, session);
  },
});

export const SESSION_LINES: LineRecogniser[] = [
  registration('[waitFor] Registered mainSession'),
  registration('[waitFor] Skipping mainSession registration'),
  {
    // It names the session being replaced, and so shows which process is about to register the next.
    needle: '[ScheduledTasks] Stopped scheduler',
    pattern: /session (?<session>[\w-]+)/,
    findWriter: ({ sessions }, { session }) => sessions.get(session)?.process,
    apply(process) {
      process.workspace.switching = process;
    },
  },
  {
    needle: '[SessionHookManager] executeSessionStartHooks',
    pattern: /source=(?<reason>\w+)(?:.* total=(?<ms>\d+))?/,
    findWriter: (workspace, _fields, record) =>
      guessWriter(workspace, record, ({ dispatches }) => dispatches.some(({ event }) => event === 'SessionStart')),
    apply(process, record, { reason, ms }) {
      const dispatch =
        process.dispatches.find(({ event, occasion }) => event === 'SessionStart' && occasion) ??
        reconstructStart(process, record, reason, Number(ms ?? 0));
      dispatch.occasion!.subject = reason;
      evictRunsBefore(dispatch, record.at - Number(ms ?? 0) - 40);
      closeDispatch(dispatch, record);
    },
  },
  {
    needle: '[sendContinueMessage] Emitting SessionStart(compact)',
    apply: (process, record) => void openStart(process, record, 'compact', process.main),
  },
  {
    needle: '[AcpView] Executing local command: ',
    pattern: /command: \/?(?<command>\S+)/,
    apply(process, record, { command }) {
      const { main } = process;
      process.isPromptAnnounced = false;
      if (main && (command === 'exit' || command === 'quit'))
        raiseSessionEnd(main, record, 'prompt_input_exit', 'the user ran /exit');
    },
  },
  {
    // A built-in SessionEnd hook. It runs for /clear from any client.
    needle: '[SandboxCLISessionEndHook] triggered reason=clear',
    pattern: /sessionId=(?<session>[\w-]+)/,
    applyToSession(session, record) {
      raiseSessionEnd(session, record, 'clear', 'the user ran /clear');
      openStart(session.process, record, 'clear', undefined);
    },
  },
  {
    needle: '[Compact] session=',
    pattern: /session=(?<session>[\w-]+)(?:.*routing to strategy: (?<reason>\w+))?/,
    applyToSession: (session, record, { reason }) => compact(session, record, 'auto', reason),
  },
  {
    needle: '[NonDefaultAgent] non-default agent completed',
    pattern: /sessionId=(?<session>[\w-]+) lastAgent=(?<agent>\S+)/,
    applyToSession(session, record, { agent }) {
      if (agent === 'compact') compact(session, record, 'manual', 'command');
    },
  },
];
