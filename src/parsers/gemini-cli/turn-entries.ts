import type { Entry } from './records.js';

/** A prompt and the entries up to the next one. */
export interface TurnEntries {
  prompt: Extract<Entry, { kind: 'prompt' }>;
  rest: Entry[];
  /** The last moment known to precede the prompt, and the next prompt's time. */
  after: number;
  until: number;
}

export function splitTurns(entries: Entry[], began: number): TurnEntries[] {
  const turns: TurnEntries[] = [];
  let after = began;
  for (const entry of entries) {
    const current = turns.at(-1);
    if (entry.kind === 'prompt') {
      if (current) current.until = entry.mark.at;
      turns.push({ prompt: entry, rest: [], after, until: Infinity });
    } else current?.rest.push(entry);
    if (entry.kind !== 'start-context' && entry.kind !== 'reopened') after = entry.mark.at;
  }
  return turns;
}
