import type { Run } from '../../model/activity.js';
import { markOf, stepAt } from '../../model/evidence.js';
import type { Hook } from '../../model/hooks.js';
import { preferring } from '../../model/lists.js';
import { EVENTS, HOST } from './contracts.js';
import { finishRun, openDispatch } from './dispatches.js';
import { expireTimerFor, isTimerDue } from './idle-timer.js';
import { wouldMatch } from './placement.js';
import type { Recogniser } from './recogniser.js';
import type { LogRecord } from './records.js';
import { endHttpRun } from './run-endings.js';
import type { Dispatch, LiveRun, ProcessState, Workspace } from './state.js';
import { continuesBlock, guessWriter, possibleWriters } from './writers.js';

// The first half of attribution. A spawn line names no event and no session, so it goes to the dispatches that are
// open when it is written, narrowed by what the settings and the `matched` line say of its command.

/** The event of a run that nothing explains. */
export const UNKNOWN_EVENT = '(unknown event)';
const UNOBSERVABLE = new Set(EVENTS.filter(({ isObservable }) => !isObservable).map(({ name }) => name));
const MAX_REMEMBERED_RUNS = 2000;

function addSpawn(
  process: ProcessState,
  record: LogRecord,
  type: string,
  command: string,
  timeoutMs: number,
  pid?: string,
): void {
  const { workspace } = process;
  const { timeline, runsByPid, side } = workspace;
  const hook: Hook = workspace.commands.declaredAs(command)[0] ?? {
    key: '',
    host: HOST,
    event: UNKNOWN_EVENT,
    command,
    type,
    declarations: [],
  };
  const run: Run = {
    hook,
    start: markOf(record),
    end: undefined,
    outcome: 'pending',
    exitCode: undefined,
    timeoutMs,
    isInferred: false,
  };
  const inDebug = pid && process.main ? side.debugFiles.get(process.main.model.id)?.runs.get(pid) : undefined;
  const live: LiveRun = {
    run,
    command,
    type,
    pid,
    process,
    dispatches: [],
    openDispatches: 0,
    movedOn: undefined,
    isEnded: false,
    debug: inDebug && command.startsWith(inDebug.command) ? inDebug : undefined,
    spawnEvent: timeline.emit(
      HOST,
      'hook.spawned',
      record,
      { process: process.model },
      { hook: command, event: undefined, tool: undefined, pid, timeoutMs },
    ),
  };
  timeline.spawns++;
  workspace.spawns.push(live);
  if (!pid) return;
  runsByPid.delete(pid);
  runsByPid.set(pid, live);
  if (runsByPid.size > 2 * MAX_REMEMBERED_RUNS)
    for (const old of [...runsByPid.keys()].slice(0, MAX_REMEMBERED_RUNS)) runsByPid.delete(old);
}

function isListed({ command, type }: LiveRun, entries: string): boolean {
  return entries.includes(type === 'http' ? 'http' : `command:${command.slice(0, 59)}`);
}

/** Attributes the waiting spawns. `matched` is written only for two or more hooks, so any it leaves out ran alone. */
export function attributeSpawns(workspace: Workspace, matched = workspace.announced, limit = Infinity): void {
  const { spawns } = workspace;
  workspace.spawns = [];
  workspace.announced = undefined;
  const listed = matched ? spawns.filter((live) => isListed(live, matched.entries)).slice(-limit) : [];
  for (const live of spawns) if (!listed.includes(live)) attribute([live], live.debug?.event);
  for (const live of listed) live.isListed = true;
  if (listed.length > 0) attribute(listed, matched!.event);
}

function attribute(group: LiveRun[], namedEvent: string | undefined): void {
  const [first] = group as [LiveRun];
  const { process, run, command } = first;
  const declared = process.workspace.commands.declaredAs(command);
  const serves = (event: string): boolean => declared.some((hook) => hook.event === event);
  const isNotification = namedEvent ? namedEvent === 'Notification' : declared.length === 0 || serves('Notification');
  const open = process.dispatches.filter(({ isSpent, acceptsUntil }) => !isSpent && run.start.at <= acceptsUntil);
  const isBusy = open.some(({ isWeak }) => !isWeak) && declared.length === 0;
  if (isNotification && !isBusy) open.push(...expireTimerFor(first).filter((dispatch) => !open.includes(dispatch)));

  let fitting = open.filter(({ event }) =>
    namedEvent ? event === namedEvent : declared.length === 0 || serves(event),
  );
  if (
    fitting.length === 0 &&
    !namedEvent &&
    !declared.some(({ event }) => UNOBSERVABLE.has(event) || event.startsWith('Session') || event.endsWith('Compact'))
  ) {
    // The settings have changed since: the log outranks them.
    fitting = open.filter(({ isWeak }) => !isWeak);
  }
  fitting = preferring(fitting, ({ event, subject }) =>
    declared.some((hook) => hook.event === event && wouldMatch(hook, subject)),
  );
  fitting = preferring(
    fitting,
    ({ isWeak, subject }) => !isWeak || (subject === 'auth_success' && declared.length > 0),
  );
  fitting = preferring(
    fitting,
    ({ runs }) => !runs.some((other) => other.command === command && other.dispatches.length === 1),
  );
  fitting = preferring(
    fitting,
    ({ event, runs }) => event !== 'SessionStart' || runs.every(({ dispatches }) => dispatches.length > 1),
  );
  if (fitting.length > 1 && fitting.every(({ event }) => event === 'Stop' || event === 'FinalStop'))
    fitting = fitting.slice(-1);
  if (fitting.length === 0) fitting = [openStrayDispatch(first, namedEvent, declared)];

  const [only] = fitting as [Dispatch];
  for (const live of group) join(live, fitting);
  // A command seen early in start-up may turn out not to be SessionStart's own.
  const staysOpen =
    only.event === 'PreToolUse' ||
    (only.event === 'SessionStart' &&
      !namedEvent &&
      (declared.length === 0 || !declared.every(({ event }) => event === only.event)));
  if (fitting.length === 1 && !staysOpen) only.isSpent = true;
  // As many runs as rival dispatches: whichever is whose, none of them has another to start.
  const rivals = only.runs.filter((other) => other.command === command && other.dispatches.length === fitting.length);
  if (fitting.length > 1 && rivals.length >= fitting.length)
    for (const dispatch of fitting) dispatch.isSpent = dispatch.event !== 'PreToolUse';
}

/** Start-up also raises events that have no lines, such as Setup. Runs from before SessionStart began were theirs. */
export function evictRunsBefore(dispatch: Dispatch, at: number): void {
  for (const live of dispatch.runs.filter(({ run }) => run.start.at < at)) {
    const declared = live.process.workspace.commands.declaredAs(live.command);
    if (declared.length > 0 && declared.every(({ event }) => event === dispatch.event)) continue;
    dispatch.runs = dispatch.runs.filter((other) => other !== live);
    live.dispatches = live.dispatches.filter((other) => other !== dispatch);
    if (live.dispatches.length === 0)
      join(live, [
        openStrayDispatch(
          live,
          undefined,
          declared.filter(({ event }) => event !== dispatch.event),
        ),
      ]);
    else if (--live.openDispatches === 0) finishRun(live);
  }
}

function join(live: LiveRun, dispatches: Dispatch[]): void {
  live.dispatches = dispatches;
  live.openDispatches = dispatches.length;
  for (const { runs } of dispatches) runs.push(live);
  const [{ event, session, process, occasion }] = dispatches as [Dispatch];
  if (dispatches.length > 1) return;
  live.process = process;
  if (!live.spawnEvent) return;
  Object.assign(live.spawnEvent, {
    session: session?.model.id,
    process: process.model.id,
    turn: occasion?.turn ?? session?.turn?.model?.number,
  });
  live.spawnEvent.fields.event = event;
}

/** A dispatch for a run that no bracket explains. A SessionStart line may still claim it. */
function openStrayDispatch(live: LiveRun, namedEvent: string | undefined, declared: Hook[]): Dispatch {
  const { process, run } = live;
  const events = preferring([...new Set(declared.map(({ event }) => event))], (event) => UNOBSERVABLE.has(event));
  const { main } = process;
  const turn = main?.turn?.model?.number ?? (main?.model.turns.length ?? 0) + 1;
  const dispatch = openDispatch(
    process,
    namedEvent ?? (events.length === 1 ? events[0]! : UNKNOWN_EVENT),
    run.start,
    main,
    {
      isAwaited: false,
      findOccasions() {
        dispatch.occasion = process.addOccasion(
          dispatch.event,
          stepAt(run.start, 'the host started a hook'),
          main ?? process.main,
          turn,
        );
        dispatch.occasion.logsEverySpawn = false;
        return [dispatch.occasion];
      },
    },
  );
  dispatch.isSpent = true;
  process.strays = [...process.strays.filter((other) => !other.dispatches[0]?.isClosed), live];
  return dispatch;
}

function findSpawner(workspace: Workspace, _fields: unknown, record: LogRecord): ProcessState {
  const expectsSpawn = (process: ProcessState): boolean =>
    process.dispatches.some(({ isSpent, isWeak, acceptsUntil }) => !isSpent && !isWeak && record.at <= acceptsUntil) ||
    isTimerDue(process, record.at);
  const { current } = workspace;
  if (current && !current.isClosed && (current.exit || continuesBlock(current, record)) && expectsSpawn(current))
    return current;
  return guessWriter(workspace, record, possibleWriters(workspace, record).length > 1 ? expectsSpawn : undefined);
}

export const SPAWN_LINES: Recogniser[] = [
  {
    needle: '[HookExecutor] spawn ',
    pattern: /^\S+ spawn pid=(?<pid>\S+) shell=.*? timeout=(?<ms>[\d.]+|NaN)ms cmd=(?<command>[^]*)/,
    findWriter: findSpawner,
    apply: (process, record, { pid, ms, command }) =>
      addSpawn(process, record, 'command', command.slice(0, 200), Number(ms) || 0, pid),
  },
  {
    needle: '[HookHttp] ',
    pattern:
      /^\S+ (?:[A-Z]+ (?<command>\S+) (?:\(timeout=(?<ms>\d+)ms\)|-> (?<status>\d+)|failed: (?<reason>.*))|env var)/,
    apply(process, record, { command, ms, status, reason }) {
      if (ms) return addSpawn(process, record, 'http', command, Number(ms));
      attributeSpawns(process.workspace);
      if (command) endHttpRun(process, record, command, status, reason);
    },
  },
  {
    needle: '[HookManager] event=',
    pattern: /event=(?<event>\w+) matched (?<code>\d+) distinct hook entries[^:]*: (?<text>[^]*)/,
    apply({ workspace }, _record, { event, code, text }) {
      const matched = { event, entries: text };
      const followsSpawns = workspace.spawns.some((live) => isListed(live, text));
      attributeSpawns(workspace, matched, Number(code));
      if (!followsSpawns) workspace.announced = matched;
    },
  },
];
