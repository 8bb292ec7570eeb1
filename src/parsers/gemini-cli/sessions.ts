import type { Session } from '../../model/activity.js';
import { stepAt } from '../../model/evidence.js';
import { addBounds, addProcess, resumptions } from './bounds.js';
import { EVENT_NAMES } from './contracts.js';
import { isCompress } from './prompt-list.js';
import { byTime, callsIn, type Entry, type Halt } from './records.js';
import { addSubagents } from './subagents.js';
import { asDetail, settle, type Thread } from './thread.js';
import { splitTurns } from './turn-entries.js';
import { addTurnOccasions, MODEL_EVENTS } from './turns.js';

/** Writes a thread's session, processes, turns and occasions into the timeline. */
export function addSession(thread: Thread): void {
  const {
    timeline,
    chat,
    builder: { config },
  } = thread;
  const halts = haltsOnStderr(thread);
  const turns = splitTurns([...chat.entries, ...unsentPrompts(thread, halts), ...halts].sort(byTime), chat.first.at);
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
  // A headless prompt that a hook refused leaves nothing in the recording.
  if (turns.length === 0 && !thread.isInteractive) session.unobserved.push('BeforeAgent', 'AfterAgent');
  for (const turn of turns) addTurnOccasions(thread, session, turn, modelEvents, chat.isSubagent);
  addSubagents(
    thread,
    modelEvents.filter((event) => event !== 'PreCompress'),
  );
  if (chat.isSubagent) return void session.unobserved.push(...EVENT_NAMES);
  starts.forEach((start, index) => addBounds(thread, turns, start, starts[index + 1]?.at ?? Infinity));
  // Without the prompt list, nothing says whether a reopened recording was resumed.
  if (starts.length <= chat.entries.filter(({ kind }) => kind === 'reopened').length)
    session.unobserved.push('SessionStart', 'SessionEnd');
  if (modelEvents.includes('PreCompress')) addManualCompressions(thread);
  addConfirmations(thread, session);
}

function addManualCompressions(thread: Thread): void {
  for (const [index, said] of thread.typed.entries()) {
    if (!isCompress(said)) continue;
    const window: [number, number] = [said.mark.at, thread.typed[index + 1]?.mark.at ?? Infinity];
    thread.expect('PreCompress', stepAt(said.mark, `the user typed ${said.text}`), window).occasion.subject = 'manual';
  }
}

/** A headless run prints the notices that an interactive one records. They have no time, so they go at the end. */
function haltsOnStderr({ chat, stderr, launches, telemetry }: Thread): Halt[] {
  const count = (kind: Entry['kind']): number => chat.entries.filter((entry) => entry.kind === kind).length;
  if (!stderr || count('prompt') > 1) return [];
  const at = Math.max(chat.last.at, launches.at(-1)?.last.at ?? 0, telemetry?.last.at ?? 0);
  // Each refusal that went back to the model had its notice.
  return stderr.halts.slice(count('retry')).map((halt) => ({ ...halt, mark: { ...halt.mark, at } }));
}

/** Prompts that the recording lacks, because a hook refused them or they were never meant for the model. */
function unsentPrompts(thread: Thread, [halt]: Halt[]): Entry[] {
  const { chat, typed, telemetry } = thread;
  const sent = chat.entries.filter(({ kind }) => kind === 'prompt' || kind === 'retry');
  const hooked =
    thread.sharesLog || chat.isRebuilt ? [] : thread.startsOf('BeforeAgent').map((mark) => ({ mark, text: '' }));
  const refused = sent.length === 0 && halt ? [{ mark: { ...halt.mark, at: chat.last.at }, text: '' }] : [];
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

/** A confirmation leaves no record of its own, but some runs cannot show one at all. */
function addConfirmations(thread: Thread, session: Session): void {
  const places = [thread.telemetry?.unattended, thread.launches[0]?.yolo, thread.stderr?.yolo].filter(
    (place) => place !== undefined,
  );
  if (places.length === 0 || thread.dues.has('Notification') || thread.startsOf('Notification').length > 0) {
    if (callsIn(thread.chat).length > 0) session.unobserved!.push('Notification');
    return;
  }
  for (const { start } of session.turns) {
    const [step, ...echoes] = places.map((place) =>
      stepAt({ ...place, at: start.at }, 'the host ran in a mode that asks for no confirmation'),
    );
    const due = thread.expect('Notification', step!, [start.at, start.at]);
    settle(due, 'no-confirmation', ...echoes.map(asDetail));
  }
}
