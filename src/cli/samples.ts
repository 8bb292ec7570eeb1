import { relative } from 'node:path';
import { rules } from '../index.js';
import { isFolder } from '../sources/files.js';
import { ownFile } from '../sources/own-files.js';

export function sampleOf(host: string): { home: string; paths: string[] } {
  const sample = ownFile(`samples/${rules({ host }).hosts[0]!.id}`);
  const home = [relative('.', sample), sample].find((path) => path && !path.startsWith('..'))!;
  return { home, paths: [`${home}/captures`].filter(isFolder) };
}
