import { createRequire } from 'node:module';
import { join } from 'node:path';

/** A file that comes with hookwhy. The package finds itself by name, as its code runs from several depths. */
export function ownFile(path: string): string {
  return join(createRequire(import.meta.url).resolve('hookwhy/package.json'), '..', path);
}

export function ownVersion(): string {
  return (createRequire(import.meta.url)('hookwhy/package.json') as { version: string }).version;
}
