import { basename, dirname, join } from 'node:path';
import { statOf } from '../../sources/files.js';
import type { Timeline } from '../../timeline/timeline.js';
import { followClears } from './clears.js';
import { type Projects, stateFolderOf } from './projects.js';
import { byTime, callsIn, type Chat, type Entry, type Launch, type Said, type TelemetrySession } from './records.js';
import { Thread } from './thread.js';

export interface Records {
  chats: Chat[];
  typed: Map<string, Said[]>;
  telemetry: Map<string, TelemetrySession>;
  launches: Launch[];
  stderrs: Launch[];
}

/** The recording begins moments after the registry line, and a prompt is recorded just after its model is chosen. */
const START_UP_MS = 5000;
const ROUTING_MS = 250;

/** Joins the files into one thread for each main session. The debug log names no session, so it is joined by time. */
export function gatherThreads(records: Records, projects: Projects, timeline: Timeline): Thread[] {
  const mains = new Map<string, Chat>();
  const parentOf = (chat: Chat): string => basename(dirname(chat.first.file));
  for (const chat of records.chats.toSorted((a, b) => a.first.at - b.first.at)) {
    if (chat.isSubagent) continue;
    const known = mains.get(chat.id);
    if (!known) mains.set(chat.id, chat);
    else if (chat.last.at > known.last.at) {
      known.entries = [...known.entries, ...chat.entries.filter(({ mark }) => mark.at > known.last.at)];
      known.last = chat.last;
    }
  }
  for (const session of records.telemetry.values())
    if (!mains.has(session.id)) mains.set(session.id, rebuildChat(session));
  // The prompt list outlives the recordings, so it stands in for them only when it is all there is.
  if (mains.size === 0)
    for (const [id, list] of records.typed)
      mains.set(id, emptyChat(id, { first: list[0]!.mark, last: list.at(-1)!.mark }));

  const threads = new Map<string, Thread>();
  const open = (chat: Chat, project: string | undefined): Thread => {
    const thread = new Thread(timeline, projects.builderFor(project ?? projects.only), chat);
    threads.set(chat.id, thread);
    return thread;
  };
  const unclaimed = new Set(records.launches);
  const { typed, clears } = followClears(records.typed, mains);
  for (const chat of [...mains.values()].sort((a, b) => a.first.at - b.first.at)) {
    const telemetry = records.telemetry.get(chat.id);
    const project = projects.pathOf(chat.first.file) ?? telemetry?.project;
    const launches = claimLaunches(
      chat,
      records.launches.filter((each) => !project || (each.project ?? project) === project),
      unclaimed,
    );
    const thread = open(chat, project ?? launches[0]?.project);
    const clear = clears.get(chat.id);
    const from = clear && threads.get(clear.from);
    if (clear) thread.cleared = { from };
    if (from) from.handovers.add(clear.command);
    const inherited = from?.launchAt(chat.first.at);
    thread.launches.push(...new Set(inherited ? [inherited, ...launches] : launches));
    thread.telemetry = telemetry;
    thread.typed = typed.get(chat.id) ?? [];
    thread.isInteractive = modeOf(thread);
  }
  for (const chat of records.chats.filter(({ isSubagent }) => isSubagent)) {
    const hasSpawned = (other: Thread): boolean => callsIn(other.chat).some(({ agentId }) => agentId === chat.id);
    const parent = threads.get(parentOf(chat)) ?? [...threads.values()].find(hasSpawned);
    if (parent) parent.children.push(chat);
    else open(chat, projects.pathOf(chat.first.file));
  }
  for (const launch of unclaimed)
    open(emptyChat(`launch-${new Date(launch.first.at).toISOString()}`, launch), launch.project).launches.push(launch);

  // Nothing on stderr names a session, so it is tied to one only when there is no other that it could be from.
  const headless = [...threads.values()].filter(({ isInteractive, chat }) => !isInteractive && !chat.isSubagent);
  if (headless.length === 1 && records.stderrs.length === 1) headless[0]!.stderr = records.stderrs[0];
  const logged = [...threads.values()].filter(({ launches }) => launches.length > 0);
  for (const thread of logged)
    thread.sharesLog = logged.some((other) => other !== thread && (outlives(other, thread) || outlives(thread, other)));
  return [...threads.values()];
}

/** Whether `thread` was still at work after `other` had begun to write to the same log. */
function outlives(thread: Thread, other: Thread): boolean {
  const { first } = thread.launches.at(-1)!;
  return other.launches.some(
    (launch) => launch.first.file === first.file && launch.first.at > first.at && launch.first.at < thread.chat.last.at,
  );
}

function claimLaunches(chat: Chat, launches: Launch[], unclaimed: Set<Launch>): Launch[] {
  const claimed = new Set<Launch>();
  // Telemetry begins before the registry line, and a recording after it.
  const began = chat.isRebuilt ? (chat.entries[0]?.mark.at ?? chat.last.at) : chat.first.at;
  const starter = launches.findLast(
    (launch) => unclaimed.has(launch) && launch.first.at <= began && launch.first.at >= chat.first.at - START_UP_MS,
  );
  if (starter) claimed.add(starter);
  for (const { kind, mark } of chat.entries) {
    const launch = kind === 'prompt' ? launches.findLast(({ first }) => first.at <= mark.at) : undefined;
    const isOwn =
      launch &&
      (unclaimed.has(launch) || !starter) &&
      launch.routings.some((at) => Math.abs(mark.at - at) <= ROUTING_MS);
    if (isOwn) claimed.add(launch);
  }
  for (const launch of claimed) unclaimed.delete(launch);
  return [...claimed];
}

function modeOf({ telemetry, typed, cleared, chat, launches }: Thread): boolean | undefined {
  if (typed.length > 0 || cleared || chat.hasNotices || launches.some(({ isInteractive }) => isInteractive))
    return true;
  if (telemetry?.isInteractive !== undefined) return telemetry.isInteractive;
  // The interactive interface lists every prompt beside the recordings. Only there does no entry mean headless.
  const folder = stateFolderOf(chat.first.file);
  return folder && statOf(join(folder, '.project_root')) ? false : undefined;
}

export function emptyChat(id: string, { first, last }: Pick<Chat, 'first' | 'last'>): Chat {
  return { id, first, last, isSubagent: false, hasNotices: false, isRebuilt: true, entries: [] };
}

function rebuildChat(session: TelemetrySession): Chat {
  const entries: Entry[] = [
    ...session.prompts.map(({ mark, text }): Entry => ({ kind: 'prompt', mark, text })),
    ...session.replies.map((mark): Entry => ({ kind: 'reply', mark, calls: [], hasText: true })),
  ].sort(byTime);
  const results: Entry[] = [];
  for (const call of session.calls) {
    const reply = entries.findLast(({ mark }) => mark.at <= call.start.at);
    if (reply?.kind !== 'reply') continue;
    reply.calls.push(call);
    if (reply.calls.length > 1) results.pop();
    if (call.status !== 'cancelled') results.push({ kind: 'results', mark: call.end! });
  }
  const blocked = session.traces.filter(({ event, run }) => event === 'BeforeAgent' && run.didBlock);
  // A prompt that a hook refused was never sent; it comes back as such when the turns are counted.
  const isSent = (entry: Entry, index: number): boolean =>
    entry.kind !== 'prompt' ||
    entries[index + 1]?.kind === 'reply' ||
    !blocked.some(
      ({ run }) => run.start.at >= entry.mark.at && run.start.at < (entries[index + 1]?.mark.at ?? Infinity),
    );
  return { ...emptyChat(session.id, session), entries: [...entries.filter(isSent), ...results].sort(byTime) };
}
