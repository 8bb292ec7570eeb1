import { basename } from 'node:path';
import type { Config } from '../../model/hooks.js';
import { statOf } from '../../sources/files.js';
import { asObject, asString, type JsonObject, readJsonLines } from '../../sources/json-lines.js';
import type { Source } from '../../sources/source.js';
import type { ReadContext } from '../common/reader.js';
import { Conversation } from './conversation.js';

/** A line of the stream has its payload under the name of its event. */
export function payloadOf(record: JsonObject | undefined): JsonObject | undefined {
  const event = asString(record?.event) ?? '';
  return /^(?:init|step_update|result)$/.test(event) ? asObject(record![event]) : undefined;
}

/** Reads the output of `agy --output-format stream-json`. It has no stamps, so every mark bears the file's time. */
export async function readStream(source: Source, config: Config, context: ReadContext): Promise<void> {
  const at = Math.floor(statOf(source.file)?.mtimeMs ?? Date.now());
  const conversations = new Map<string, Conversation>();
  let id = basename(source.file);
  source.isUntimed = true;
  source.noteTime(at);
  context.warn(`${source.file} holds no times. Its events are in order, and all bear the time of the file.`);
  await readJsonLines(
    source,
    (record, line) => {
      const payload = payloadOf(record);
      if (!payload) return;
      const mark = { at, file: source.file, line };
      id = asString(record.conversation_id ?? payload.conversation_id) || id;
      if (!conversations.has(id)) conversations.set(id, new Conversation(context.timeline, config, id, mark));
      const conversation = conversations.get(id)!;
      if (record.event === 'step_update') conversation.takeStep(payload, mark);
      if (record.event !== 'result') return;
      conversation.beginTurn(mark);
      conversation.endTurn(mark, asString(payload.status)?.toLowerCase());
    },
    context,
  );
}
