import { existsSync, readFileSync } from 'node:fs';
import { basename, join } from 'node:path';
import { homeOf, put, scratch } from '../support/cases.js';

export const folderOf = (name) => join(homeOf(`mcp/${name}`), '..');

/** The files of a recorded run. Each edit changes a copy of one, and `null` leaves it out. */
export function runOf(name, edits = {}) {
  const find = (...names) => names.map((each) => join(folderOf(name), each)).find(existsSync);
  const files = {
    frames: find('frames.jsonl'),
    report: find('client.json', 'client.jsonl'),
    stderr: find('stderr.txt'),
  };
  const folder = scratch();
  for (const [key, edit] of Object.entries(edits))
    files[key] = edit ? put(join(folder, basename(files[key])), edit(readFileSync(files[key], 'utf8'))) : undefined;
  return files;
}
