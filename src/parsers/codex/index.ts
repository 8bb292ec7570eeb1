import { basename, join } from 'node:path';
import type { EventKind } from '../../model/events.js';
import { isFolder, listFolder } from '../../sources/files.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import type { HostReader } from '../common/reader.js';
import { readAppServer } from './app-server.js';
import { EVENTS, HOST, matches } from './contracts.js';
import { readDatabase } from './databases.js';
import { placeInvocations, readExecJson, readExecStderr } from './exec.js';
import { FOLDER_NAME, userFolder } from './places.js';
import { Recorder } from './recorder.js';
import { readRollout } from './rollout.js';
import { Settings } from './settings.js';
import { Findings } from './threads.js';
import { readTrace } from './trace.js';

const DATABASE_NAME = /^(logs|state)_\d+\.sqlite$/;
const TURNS: EventKind[] = ['session.started', 'turn.started', 'turn.ended', 'compaction.started'];
const RUNS: EventKind[] = ['hook.spawned', 'hook.ended'];

/** The most telling first, so that its lines are the ones cited. */
const FORMATS: Record<
  string,
  { read: (source: Source, findings: Findings, options: ReadOptions) => Promise<void>; shows: EventKind[] }
> = {
  rollout: { read: readRollout, shows: [...TURNS, 'tool.started', 'tool.ended', 'task.started'] },
  'app-server': { read: readAppServer, shows: [...TURNS, ...RUNS] },
  'exec-stderr': { read: readExecStderr, shows: RUNS },
  'exec-json': { read: readExecJson, shows: [] },
  trace: { read: readTrace, shows: [] },
  'log-database': { read: readDatabase, shows: [] },
  'state-database': { read: readDatabase, shows: [] },
};

function detect(head: string, path: string): string | undefined {
  if (head.startsWith('SQLite format 3\0')) {
    // The schema may lie beyond the head, or still be in the -wal file.
    const named = DATABASE_NAME.exec(basename(path))?.[1];
    if (head.includes('feedback_log_body') || named === 'logs') return 'log-database';
    return head.includes('thread_spawn_edges') || named === 'state' ? 'state-database' : undefined;
  }
  if (/^\{"timestamp":"[^"]+",(?:"ordinal":\d+,)?"type":"session_meta"/.test(head)) return 'rollout';
  if (/^\{"schema_version":\d+,"seq":\d+,"wall_time_unix_ms":/.test(head)) return 'trace';
  if (/^\{"type":"thread\.started","thread_id":/m.test(head)) return 'exec-json';
  if (
    /^\{"(?:id":\d+,"result":\{"userAgent":.*"codexHome"|method":"(?:thread|turn|hook|item)\/\w+","params":.*"emittedAtMs":)/m.test(
      head,
    )
  )
    return 'app-server';
  // Colour codes may surround the parts of the header.
  return /^\S*OpenAI Codex\S* v\d.*\r?\n-{8}\r?\n\S*workdir:/m.test(head) ? 'exec-stderr' : undefined;
}

export const codexReader: HostReader = {
  id: HOST,
  name: 'Codex CLI',
  events: EVENTS,
  lag: { 'log-database': 'Codex writes its log database in batches, so the last ten seconds may not show yet.' },
  folderNames: [FOLDER_NAME],
  folders: (home) => [userFolder(home)],
  evidenceIn: (folder) => [
    ...['sessions', 'archived_sessions'].map((name) => join(folder, name)),
    ...listFolder(folder).filter((path) => DATABASE_NAME.test(basename(path))),
  ],
  skipReason(path) {
    if (/_\d+\.sqlite-(?:wal|shm)$/.test(path)) return 'part of a database, read with it';
    if (/[\\/]trace-[\w-]+[\\/](?:payloads[\\/]|manifest\.json$)/.test(path))
      return 'part of a trace that says nothing of hooks';
    return /[\\/]\.codex[\\/](?:auth\.json|history\.jsonl|session_index\.jsonl)$/.test(path)
      ? 'a file that holds no hook evidence'
      : undefined;
  },
  detect,
  shows: (format) => FORMATS[format]?.shows ?? [],
  matches,
  async read(sources, context) {
    const findings = new Findings();
    for (const [format, { read }] of Object.entries(FORMATS))
      for (const source of sources) if (source.format === format) await read(source, findings, context);
    placeInvocations(findings);
    new Recorder(findings, context).recordAll();
  },
  loadConfigs(search) {
    const folders = [search.home && userFolder(search.home), search.project && join(search.project, FOLDER_NAME)];
    return folders.some((folder) => folder && isFolder(folder)) ? [new Settings(search, undefined).config] : [];
  },
};
