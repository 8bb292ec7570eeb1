import { RAISED, type Session } from '../../model/activity.js';
import { factAt, type Mark, stepAt } from '../../model/evidence.js';
import { EVENT_NAMES, HOST } from './contracts.js';
import { byTime, type Chat, type Entry, type Said } from './records.js';
import { addSubagents } from './subagents.js';
import { settle, type Thread } from './thread.js';
import { addTurnOccasions, MODEL_EVENTS, splitTurns, type TurnEntries } from './turns.js';

const QUIT = /^\/(?:quit|exit)\b/;
const CLEAR = /^\/(?:clear|new)\b/;
const CLEAR_MS = 5000;

/** Writes a thread's session, processes, turns and occasions into the timeline. `typed` is from all sessions. */
export function addSession(thread: Thread, typed: Said[]): void {
  const {
    timeline,
    chat,
    builder: { config },
  } = thread;
  const turns = splitTurns([...chat.entries, ...unsentPrompts(thread)].sort(byTime), chat.first.at);
  const starts = [chat.first, ...resumptions(thread, turns)];
  for (const start of starts) addProcess(thread, start);
  const session = (thread.session = timeline.addSession(config, chat.id, chat.first, { process: thread.processes[0] }));
  session.last = chat.last;
  if (!chat.isSubagent)
    for (const { prompt } of turns)
      timeline.addTurn(session, prompt.mark, prompt.text || undefined, thread.processAt(prompt.mark.at));

  // Four occasions for each model request are many, so they are kept only for events that have hooks.
  const modelEvents = MODEL_EVENTS.filter(
    (event) => config.hooks.some((hook) => hook.event === event) || thread.startsOf(event).length > 0,
  );
  session.unobserved = MODEL_EVENTS.filter((event) => !modelEvents.includes(event));
  if (!thread.telemetry && thread.launches.length === 0) session.unobserved.push('hook.spawned', 'hook.ended');
  if (chat.isRebuilt && !thread.telemetry) {
    session.unobserved.push(...EVENT_NAMES, 'turn.ended', 'tool.started', 'tool.ended');
    return;
  }
  for (const turn of turns) addTurnOccasions(thread, session, turn, modelEvents, chat.isSubagent);
  addSubagents(
    thread,
    modelEvents.filter((event) => event !== 'PreCompress'),
  );
  if (chat.isSubagent) return void session.unobserved.push(...EVENT_NAMES);
  starts.forEach((start, index) => addBounds(thread, turns, start, starts[index + 1]?.at ?? Infinity, typed));
  addConfirmations(thread, session);
}

/** Prompts that the recording lacks, because a hook refused them or they were never meant for the model. */
function unsentPrompts(thread: Thread): Entry[] {
  const { chat, typed, telemetry, stderr } = thread;
  const sent = chat.entries.filter(({ kind }) => kind === 'prompt' || kind === 'retry');
  const hooked =
    thread.sharesLog || chat.isRebuilt ? [] : thread.startsOf('BeforeAgent').map((mark) => ({ mark, text: '' }));
  const refused =
    sent.length === 0 && stderr?.blocks[0] ? [{ mark: { ...stderr.blocks[0].mark, at: chat.last.at }, text: '' }] : [];
  const listed =
    [typed, telemetry?.prompts ?? [], hooked.filter(({ mark }) => mark.at >= chat.first.at), refused].find(
      ({ length }) => length > 0,
    ) ?? [];
  return listed.flatMap(({ mark, text }, index): Entry[] => {
    const until = listed[index + 1]?.mark.at ?? Infinity;
    const isSent = sent.some((entry) => entry.mark.at >= mark.at && entry.mark.at < until);
    return isSent || text.startsWith('/') ? [] : [{ kind: 'prompt', mark, text, isUnsent: true }];
  });
}

/** Where a later process took the session up: at a new launch, after /quit, or at a headless session's next prompt. */
function resumptions(thread: Thread, turns: TurnEntries[]): Mark[] {
  return turns.slice(1).flatMap(({ prompt: { mark }, after }) => {
    const isBetween = ({ at }: Mark): boolean => at > after && at <= mark.at;
    const launch = thread.launches.find(({ first }) => isBetween(first))?.first;
    const traced = thread.telemetry?.traces.find(({ event, run }) => event === 'SessionStart' && isBetween(run.start))
      ?.run.start;
    const hasQuit = thread.typed.some((said) => QUIT.test(said.text) && isBetween(said.mark));
    return launch ?? traced ?? (hasQuit || thread.isInteractive === false ? mark : []);
  });
}

function addProcess(thread: Thread, start: Mark): void {
  const { timeline, chat, stderr, telemetry } = thread;
  const launch = thread.launchAt(start.at) ?? (start === chat.first ? thread.launches[0] : undefined);
  const isOwn = launch && (start === chat.first || launch.first.at > chat.first.at);
  const first = isOwn && launch.first.at < start.at ? launch.first : start;
  const process = timeline.addProcess(thread.builder.config, first);
  const previous = thread.processes.at(-1);
  if (previous) previous.last = chat.entries.findLast(({ mark }) => mark.at < first.at)?.mark ?? previous.first;
  process.last = [chat.last, launch?.last, telemetry?.last].reduce<Mark>(
    (a, b) => (b && b.at > a.at ? b : a),
    chat.last,
  );
  process.facts.push(
    ...(isOwn ? launch.facts : []),
    ...(stderr?.facts.filter(({ kind }) => kind !== 'refused-untrusted') ?? []),
  );
  if (thread.isInteractive) process.facts.push(factAt(first, 'interactive'));
  thread.processes.push(process);
  timeline.emit(HOST, 'process.started', { ...first, isDerived: !isOwn }, { process }, {});
}

/** SessionStart and SessionEnd for one process's share of the session. */
function addBounds(thread: Thread, allTurns: TurnEntries[], start: Mark, until: number, allTyped: Said[]): void {
  const { chat, session, timeline } = thread;
  const isWithin = ({ at }: Mark): boolean => at >= start.at && at < until;
  const turns = allTurns.filter(({ prompt }) => isWithin(prompt.mark));
  const isClearAt = (at: number): boolean =>
    allTyped.some(({ mark, text }) => CLEAR.test(text) && Math.abs(mark.at - at) < CLEAR_MS && mark.at <= at);
  const source = start !== chat.first ? 'resume' : isClearAt(start.at) ? 'clear' : 'startup';
  const opening = thread.expect(
    'SessionStart',
    stepAt(start, source === 'resume' ? 'the session was resumed' : 'the session started', source === 'resume'),
    [start.at - CLEAR_MS, turns[0]?.prompt.mark.at ?? until],
    session,
    allTurns.filter(({ prompt }) => prompt.mark.at < start.at).length + 1,
  );
  opening.occasion.subject = source;
  for (const entry of chat.entries)
    if (entry.kind === 'start-context' && isWithin(entry.mark))
      thread.effects.push({ ...entry, kind: 'context', occasion: opening.occasion });

  const last = chat.entries.findLast(({ mark }) => isWithin(mark))?.mark ?? start;
  const command = thread.typed.findLast(
    ({ mark, text }) => mark.at >= last.at && mark.at < until && (QUIT.test(text) || CLEAR.test(text)),
  );
  const turnFate = thread.dues.get('AfterAgent')?.findLast(({ from }) => from >= start.at && from < until)
    ?.occasion.fate;
  const isDone =
    thread.isInteractive === false && [RAISED, 'headless-model-error', 'prompt-blocked'].includes(turnFate ?? '');
  const step = command
    ? stepAt(command.mark, `the user typed ${command.text}`)
    : stepAt(last, isDone ? 'the headless run came to its end' : 'the record of the session stops', true);
  const closing = thread.expect('SessionEnd', step, [last.at, until]);
  if (!command && !isDone) return settle(closing, 'end-unseen');
  const reason = (closing.occasion.subject = command && CLEAR.test(command.text) ? 'clear' : 'exit');
  // The host does not wait to log its last moments.
  closing.occasion.logsEverySpawn &&= thread.startsOf('SessionEnd').some(isWithin);
  const { process } = closing.occasion;
  if (reason === 'exit' && process)
    timeline.emit(HOST, 'process.exited', { ...process.last, isDerived: true }, { session, process }, { reason });
}

/** A confirmation leaves no record of its own, but some runs cannot show one at all. */
function addConfirmations(thread: Thread, session: Session): void {
  const hasCalls = ({ entries }: Chat): boolean =>
    entries.some((entry) => entry.kind === 'reply' && entry.calls.length > 0);
  const places = [thread.telemetry?.unattended, thread.launches[0]?.yolo, thread.stderr?.yolo].filter(
    (place) => place !== undefined,
  );
  if (places.length === 0 || thread.dues.has('Notification') || thread.startsOf('Notification').length > 0) {
    if (hasCalls(thread.chat)) session.unobserved!.push('Notification');
    return;
  }
  for (const { start } of session.turns) {
    const [step, ...echoes] = places.map((place) =>
      stepAt({ ...place, at: start.at }, 'the host ran in a mode that asks for no confirmation'),
    );
    const due = thread.expect('Notification', step!, [start.at, start.at]);
    settle(due, 'no-confirmation', ...echoes.map((echo) => ({ ...echo, isDetail: true })));
  }
}
