import { createReadStream, createWriteStream, mkdtempSync, rmSync, statSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { pipeline } from 'node:stream/promises';
import { Source } from './source.js';

/** A pipe can be read only once, and excerpts need a second look, so it is kept in a private file until exit. */
export async function spool(pipe: string): Promise<Source> {
  const folder = mkdtempSync(join(tmpdir(), 'hookwhy-'));
  process.once('exit', () => rmSync(folder, { recursive: true, force: true }));
  const path = join(folder, 'input');
  await pipeline(pipe === '-' ? process.stdin : createReadStream(pipe), createWriteStream(path, { mode: 0o600 }));
  return Source.fromFile(pipe === '-' ? '(standard input)' : pipe, statSync(path).size, path);
}
