import { RAISED } from '../../model/activity.js';
import { factAt, type Mark, type Step, stepAt } from '../../model/evidence.js';
import { HOST } from './contracts.js';
import { isClear, isQuit } from './prompt-list.js';
import type { Said } from './records.js';
import { settle, type Thread } from './thread.js';
import type { TurnEntries } from './turn-entries.js';

// Where a session begins and ends: the processes that served it, and their SessionStart and SessionEnd.

/** How long before the record of a start its hooks may have run. */
const LEAD_MS = 5000;

/** Where a later process took the session up: at a new launch, or where the recording was reopened after an exit. */
export function resumptions(thread: Thread, turns: TurnEntries[]): Mark[] {
  const { chat, launches, telemetry, typed, isInteractive } = thread;
  // A running process may reopen its recording too, as it does to compress it, so that alone proves nothing.
  const reopened = (from: number, to: number): Mark[] =>
    chat.entries.flatMap(({ kind, mark }) => (kind === 'reopened' && mark.at > from && mark.at <= to ? mark : []));
  const afterQuit = (from: number, to: number): Mark | undefined => {
    const quit = typed.find((said) => isQuit(said) && said.mark.at > from && said.mark.at <= to);
    return quit && reopened(quit.mark.at, to)[0];
  };
  const between = turns.slice(1).flatMap(({ prompt: { mark }, after }) => {
    const isBetween = ({ at }: Mark): boolean => at > after && at <= mark.at;
    const launch = launches.find(({ first }) => isBetween(first))?.first;
    const traced = telemetry?.traces.find(({ event, run }) => event === 'SessionStart' && isBetween(run.start));
    const recorded = isInteractive === false ? reopened(after, mark.at)[0] : afterQuit(after, mark.at);
    return launch ?? traced?.run.start ?? recorded ?? [];
  });
  const idle = afterQuit(turns.at(-1)?.prompt.mark.at ?? chat.first.at, Infinity);
  return idle ? [...between, idle] : between;
}

export function addProcess(thread: Thread, start: Mark): void {
  const { timeline, chat, stderr, telemetry } = thread;
  const launch = thread.launchAt(start.at) ?? (start === chat.first ? thread.launches[0] : undefined);
  const last = [launch?.last, telemetry?.last].reduce<Mark>((a, b) => (b && b.at > a.at ? b : a), chat.last);
  const inherited = start === chat.first ? thread.cleared?.from?.processAt(start.at) : undefined;
  if (inherited) {
    if (last.at > inherited.last.at) inherited.last = last;
    thread.processes.push(inherited);
    return;
  }
  const isOwn = launch && (start === chat.first || launch.first.at > chat.first.at);
  const first = isOwn && launch.first.at < start.at ? launch.first : start;
  const process = timeline.addProcess(thread.builder.config, first);
  const previous = thread.processes.at(-1);
  if (previous) previous.last = chat.entries.findLast(({ mark }) => mark.at < first.at)?.mark ?? previous.first;
  process.last = last;
  process.facts.push(
    ...(isOwn ? launch.facts : []),
    ...(stderr?.facts.filter(({ kind }) => kind !== 'refused-untrusted') ?? []),
  );
  if (thread.isInteractive) process.facts.push(factAt(first, 'interactive'));
  thread.processes.push(process);
  timeline.emit(HOST, 'process.started', { ...first, isDerived: !isOwn }, { process }, {});
}

/** SessionStart and SessionEnd for one process's share of the session. */
export function addBounds(thread: Thread, turns: TurnEntries[], start: Mark, until: number): void {
  const { chat, session } = thread;
  const isWithin = ({ at }: Mark): boolean => at >= start.at && at < until;
  const source = start !== chat.first ? 'resume' : thread.cleared ? 'clear' : 'startup';
  const opening = thread.expect(
    'SessionStart',
    stepAt(start, source === 'resume' ? 'the session was resumed' : 'the session started', source === 'resume'),
    [start.at - LEAD_MS, turns.find(({ prompt }) => isWithin(prompt.mark))?.prompt.mark.at ?? until],
    session,
    turns.filter(({ prompt }) => prompt.mark.at < start.at).length + 1,
  );
  opening.occasion.subject = source;
  for (const entry of chat.entries)
    if (entry.kind === 'start-context' && isWithin(entry.mark))
      thread.effects.push({ ...entry, kind: 'context', occasion: opening.occasion });

  const last = chat.entries.findLast(({ mark }) => isWithin(mark))?.mark ?? start;
  const commands = thread.typed.filter(
    (said) => said.mark.at >= last.at && said.mark.at < until && (isQuit(said) || isClear(said)),
  );
  commands.forEach((command, index) => addCommand(thread, command, commands[index + 1]?.mark.at ?? until));
  if (commands.length > 0) return;

  const turnFate = thread.dues.get('AfterAgent')?.findLast(({ from }) => from >= start.at && from < until)
    ?.occasion.fate;
  const isDone =
    thread.isInteractive === false && [RAISED, 'headless-model-error', 'prompt-blocked'].includes(turnFate ?? '');
  const step = stepAt(last, isDone ? 'the headless run came to its end' : 'the record of the session stops', true);
  if (isDone) addEnd(thread, step, 'exit', until);
  else settle(thread.expect('SessionEnd', step, [last.at, until]), 'end-unseen');
}

function addCommand(thread: Thread, command: Said, until: number): void {
  const step = stepAt(command.mark, `the user typed ${command.text}`);
  addEnd(thread, step, isClear(command) ? 'clear' : 'exit', until);
  // The host deletes the recording of a session without a prompt, so the command may be all that shows its start.
  if (isClear(command) && !thread.handovers.has(command))
    thread.expect('SessionStart', step, [step.at, until]).occasion.subject = 'clear';
}

function addEnd(thread: Thread, step: Step, reason: 'clear' | 'exit', until: number): void {
  const { occasion } = thread.expect('SessionEnd', step, [step.at, until]);
  const { session, process } = occasion;
  occasion.subject = reason;
  // The host does not wait to log its last moments.
  occasion.logsEverySpawn &&= thread.startsOf('SessionEnd').some(({ at }) => at >= step.at && at < until);
  if (reason === 'exit' && process)
    thread.timeline.emit(
      HOST,
      'process.exited',
      { ...process.last, isDerived: true },
      { session, process },
      { reason },
    );
}
