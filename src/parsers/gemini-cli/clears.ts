import { appendTo } from '../../model/lists.js';
import { stateFolderOf } from './projects.js';
import { isClear } from './prompt-list.js';
import { byTime, type Chat, type Said } from './records.js';

/** A new session begins once the SessionEnd hooks of the old one have run, and in any case before its first prompt. */
const CLEAR_MS = 5000;

export interface Clear {
  command: Said;
  /** The id of the session that it ended. */
  from: string;
}

/**
 * The prompt list goes on using a process's first session id after `/clear`. This gives each entry to the session
 * that it was typed in, and says for each new session which command began it.
 */
export function followClears(
  listed: Map<string, Said[]>,
  chats: Map<string, Chat>,
): { typed: Map<string, Said[]>; clears: Map<string, Clear> } {
  const typed = new Map<string, Said[]>();
  const clears = new Map<string, Clear>();
  for (const [id, list] of listed) {
    const resumes = chats.get(id)?.entries.filter(({ kind }) => kind === 'reopened') ?? [];
    let [owner, since] = [id, 0];
    for (const [index, said] of list.entries()) {
      if (resumes.some(({ mark }) => mark.at > since && mark.at <= said.mark.at)) owner = id;
      appendTo(typed, owner, said);
      if (!isClear(said)) continue;
      const following = list[index + 1];
      const until = following && !following.text.startsWith('/') ? following.mark.at : said.mark.at + CLEAR_MS;
      const next = [...chats.values()].find((chat) => !clears.has(chat.id) && beganAt(chat, said, until));
      if (!next) continue;
      clears.set(next.id, { command: said, from: owner });
      [owner, since] = [next.id, said.mark.at];
    }
  }
  for (const list of typed.values()) list.sort(byTime);
  return { typed, clears };
}

function beganAt({ first, isRebuilt }: Chat, { mark }: Said, until: number): boolean {
  const isNearby = isRebuilt || stateFolderOf(first.file) === stateFolderOf(mark.file);
  return isNearby && first.at >= mark.at && first.at < until;
}
