import { copyFileSync, createWriteStream } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import type * as Sqlite from 'node-sqlite3-wasm';
import { describeError } from '../../model/errors.js';
import type { Mark } from '../../model/evidence.js';
import { statOf } from '../../sources/files.js';
import { asString } from '../../sources/json-lines.js';
import type { Source } from '../../sources/source.js';
import { removeTemporary, temporaryFolder } from '../../sources/temporary.js';
import type { Findings } from './threads.js';

const LOG_ROWS = `
  SELECT ts * 1000.0 + ts_nanos / 1000000 AS at, target, feedback_log_body AS body FROM logs
  WHERE target = 'codex_otel.agent_communication'
    OR (target = 'codex_app_server::outgoing_message' AND feedback_log_body LIKE 'app-server event: hook/started%')
  ORDER BY id`;
const EDGE_ROWS = `
  SELECT parent_thread_id AS parent, child_thread_id AS child, created_at * 1000.0 AS at, cwd
  FROM thread_spawn_edges JOIN threads ON threads.id = child_thread_id`;
const MESSAGE = /communication_id="[^"]*" kind="(\w+)" state="send" sender_thread_id=(\S+) receiver_thread_id=(\S+)/;

/** Reads a copy, because opening a database writes beside it and a live one keeps most rows in its `-wal`. */
export async function readDatabase(source: Source, findings: Findings): Promise<void> {
  source.isBinary = true;
  source.holdsConversation = true;
  let folder: string | undefined;
  let database: Sqlite.Database | undefined;
  try {
    folder = temporaryFolder();
    const copy = join(folder, 'copy.sqlite');
    await pipeline(source.open(0), createWriteStream(copy));
    if (statOf(`${source.file}-wal`)) copyFileSync(`${source.file}-wal`, `${copy}-wal`);
    const sqlite = createRequire(import.meta.url)('node-sqlite3-wasm') as typeof Sqlite;
    database = new sqlite.Database(copy);
    // This build has no shared memory, and only an exclusive lock lets it read a write-ahead log without.
    database.exec('PRAGMA locking_mode=EXCLUSIVE');
    const isLog = source.format === 'log-database';
    for (const row of database.all(isLog ? LOG_ROWS : EDGE_ROWS) as Record<string, unknown>[]) {
      const mark = { file: source.file, at: Number(row.at) };
      source.coverage.records++;
      source.noteTime(mark.at);
      if (isLog) takeLogRow(row, mark, findings);
      else {
        findings.errand(String(row.child), String(row.parent), mark);
        findings.open(String(row.parent), 'name', mark).cwd = asString(row.cwd);
      }
    }
    source.coverage.bytes = source.size;
  } catch (error) {
    // A database that was copied without its -wal can have no tables yet.
    if (!String(error).includes('no such table')) source.coverage.error = describeError(error);
  } finally {
    database?.close();
    if (folder) removeTemporary(folder);
  }
}

function takeLogRow({ target, body }: Record<string, unknown>, mark: Mark, findings: Findings): void {
  if (target !== 'codex_otel.agent_communication') return void findings.namelessRuns.push(mark);
  const [, kind, sender = '', receiver = ''] = MESSAGE.exec(asString(body) ?? '') ?? [];
  if (kind === 'spawn') findings.errand(receiver, sender, mark);
  if (kind === 'result') findings.errand(sender, receiver, mark).mailed ??= mark;
}
