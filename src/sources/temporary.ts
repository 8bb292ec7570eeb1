import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';

const folders: string[] = [];

/** A folder that only this user can read, and that is removed when the process exits. */
export function temporaryFolder(): string {
  if (folders.length === 0)
    process.once('exit', () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));
  folders.push(mkdtempSync(join(tmpdir(), 'hookwhy-')));
  return folders.at(-1)!;
}
