import { readFileSync } from 'node:fs';
import { legacyHookDecode } from '@exodus/bytes/encoding-lite.js';
import { describeError, InputError } from '../model/errors.js';

/** A text file that the user named, in whichever encoding its byte-order mark declares. */
export function readUserText(path: string): string {
  try {
    return legacyHookDecode(readFileSync(path));
  } catch (error) {
    throw new InputError(`cannot read ${path}: ${describeError(error)}`);
  }
}
