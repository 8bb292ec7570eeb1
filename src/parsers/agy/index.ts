import type { EventContract } from '../../model/host.js';
import { asObject, parseJson } from '../../sources/json-lines.js';
import { ConfigBuilder } from '../common/config-builder.js';
import type { HostReader } from '../common/reader.js';
import { HOST } from './conversation.js';
import { readObservedRuns } from './observer.js';
import { payloadOf, readStream } from './stream.js';

export const EVENTS: readonly EventContract[] = Object.entries({
  PreToolUse: 'A tool is about to run',
  PostToolUse: 'A tool has run',
  PreInvocation: 'The model is about to be asked',
  PostInvocation: 'The model has answered',
  Stop: 'The loop is about to end',
}).map(([name, when]) => ({ name, when, isObservable: false }));

function detect(head: string): string | undefined {
  if (/^\{\s+"[^]*^\s*"started_utc": /m.test(head) && /^\s*"run_id": /m.test(head)) return 'observer-status';
  // Warnings may come first, where the two streams went to one file.
  const first = asObject(parseJson(head.split('\n', 10).find((line) => line.startsWith('{')) ?? ''));
  if (first && ['run_id', 'time_utc', 'event'].every((key) => key in first)) return 'observer-events';
  return payloadOf(first) && 'stream';
}

/** Antigravity CLI's stream, and the run folders of AGY Observer, which wraps it. They show turns and tools, and no hook. */
export const agyReader: HostReader = {
  id: HOST,
  name: 'Antigravity',
  events: EVENTS,
  isUnverified: true,
  folders: () => [],
  folderNames: [],
  evidenceIn: () => [],
  detect,
  shows: () => [],
  async read(sources, context) {
    const { config } = new ConfigBuilder(HOST, undefined, []);
    context.timeline.configs.push(config);
    context.warn(
      'Antigravity and AGY Observer files hold no hook evidence. Their reader is unverified: it has not been checked against the real programs.',
    );
    for (const source of sources) source.holdsConversation = true;
    await readObservedRuns(sources, config, context);
    for (const source of sources) if (source.format === 'stream') await readStream(source, config, context);
  },
  loadConfigs: () => [],
  matches: () => false,
};
