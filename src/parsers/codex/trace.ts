import { asNumber, asObject, asString, readJsonLines } from '../../sources/json-lines.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { addTurn, type Errand, type Findings, type Thread } from './threads.js';

/** A rollout trace says nothing of hooks, but it follows messages between threads, ephemeral ones too. */
export async function readTrace(source: Source, findings: Findings, options: ReadOptions): Promise<void> {
  source.holdsConversation = true;
  const threads = new Map<unknown, Thread>();
  const idsByPath = new Map<string, string>();
  let undelivered: Errand[] = [];
  await readJsonLines(
    source,
    (record, line) => {
      const [payload, at] = [asObject(record.payload), asNumber(record.wall_time_unix_ms)];
      if (!payload || at === undefined) return source.noteNotUnderstood(line);
      source.noteTime(at);
      const mark = { file: source.file, line, at };
      const id = asString(record.thread_id ?? payload.thread_id);
      const thread = threads.get(id);
      const turn = thread?.turns.at(-1);
      if (thread) thread.last = mark;

      if (payload.type === 'thread_started' && id) {
        const path = asString(payload.agent_path) ?? '';
        const parentId = idsByPath.get(path.replace(/\/[^/]*$/, ''));
        threads.set(id, findings.open(id, 'outline', mark));
        idsByPath.set(path, id);
        if (parentId) findings.errand(id, parentId, mark).isTraced = true;
      } else if (payload.type === 'codex_turn_started' && thread) {
        Object.assign(addTurn(thread, asString(payload.codex_turn_id) ?? '', mark), { gap: mark, isRequested: true });
      } else if (payload.type === 'inference_completed' && turn) turn.lastReply = mark;
      else if (payload.type === 'codex_turn_ended' && payload.status === 'completed' && turn?.lastReply)
        turn.end = { ...mark, how: 'completed' };
      else if (payload.type === 'agent_result_observed') {
        const [childId, parentId] = [payload.child_thread_id, payload.parent_thread_id].map(asString);
        if (!childId || !parentId) return;
        const errand = findings.errand(childId, parentId, mark);
        errand.mailed ??= mark;
        undelivered.push(errand);
      } else if (
        payload.type === 'history_item_accepted' &&
        payload.agent_message_payload &&
        !payload.source_tool_call_id
      ) {
        // The record does not name the sender, but a mailbox is emptied in order.
        const oldest = undelivered.find(({ parentId }) => parentId === id);
        if (oldest) oldest.delivered ??= mark;
        undelivered = undelivered.filter((errand) => errand !== oldest);
      }
    },
    options,
  );
}
