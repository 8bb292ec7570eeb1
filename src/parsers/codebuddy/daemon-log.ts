import type { EventKind } from '../../model/events.js';
import { type Step, stepAt } from '../../model/evidence.js';
import { asArray, asString, readJsonLines } from '../../sources/json-lines.js';
import type { Source } from '../../sources/source.js';
import type { ReadContext } from '../common/reader.js';
import { HOST } from './contracts.js';

// UNVERIFIED: nobody has recorded these lines. Their wording is from published code of the desktop app, and that
// they land in daemon.log is an inference. Every event made here says so.
const POOL_LINES: [start: string, kind: EventKind & `prewarm.${string}`, reason?: string][] = [
  ['spawning prewarm', 'prewarm.spawned'],
  ['prewarm ready', 'prewarm.ready'],
  ['doActivate', 'prewarm.activated'],
  ['prewarm entry exited before activate', 'prewarm.exited', 'exited before activation'],
  ['activated prewarm entry exited unexpectedly', 'prewarm.exited', 'exited unexpectedly'],
  ['idle TTL expired', 'prewarm.exited', 'idle for too long'],
  ['health probe failed', 'prewarm.exited', 'unhealthy'],
];
const POOL_TAG = '[CliPrewarmPool] ';

export interface PoolExit extends Step {
  pid: string;
}

/** Reads the desktop pool's lines, and returns the exits of processes that were serving a session. */
export async function readDaemonLog(source: Source, context: ReadContext): Promise<PoolExit[]> {
  const exits: PoolExit[] = [];
  await readJsonLines(
    source,
    (record, line) => {
      const at = Date.parse(asString(record.timestamp) ?? '');
      const text =
        asString(record.message) ??
        asArray(record.message)
          .filter((part) => typeof part === 'string')
          .join(' ');
      if (!text.startsWith(POOL_TAG) || Number.isNaN(at)) return;
      const [message = ''] = text.slice(POOL_TAG.length).split(' | ');
      const [start, kind, reason] = POOL_LINES.find(([words]) => message.startsWith(words)) ?? [];
      if (!start || !kind) return;
      const field = (name: string): string | undefined => new RegExp(`\\b${name}=([^,)]+)`).exec(message)?.[1];
      const mark = { at, file: source.file, line };
      const pid = field('pid');
      source.noteTime(at);
      const event = context.timeline.emit(
        HOST,
        kind,
        mark,
        {},
        { pool: field('id'), reason, exitCode: Number(field('code')) || undefined, unverified: true },
      );
      if (event) Object.assign(event, { session: field('sessionId'), process: pid && `pid ${pid}` });
      if (pid && start.startsWith('activated'))
        exits.push({ ...stepAt(mark, 'the desktop app saw the process exit (an unverified kind of line)'), pid });
    },
    { ...context, wants: (line) => line.includes(POOL_TAG) },
  );
  return exits;
}
