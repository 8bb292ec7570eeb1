import { distance } from 'fastest-levenshtein';

/** Swapping two neighbours is one slip, not two. */
function editsBetween(typed: string, meant: string): number {
  const edits = distance(typed, meant);
  return edits === 2 && [...typed].sort().join('') === [...meant].sort().join('') ? 1 : edits;
}

/** The candidates that `word` could be a slip for, closest first. */
export function suggest(word: string, candidates: Iterable<string>, maxEdits = 3): string[] {
  const typed = word.toLowerCase();
  const tolerance = Math.max(1, Math.min(maxEdits, Math.ceil(typed.length / 3)));
  return [...new Set(candidates)]
    .map((candidate) => ({ candidate, edits: editsBetween(typed, candidate.toLowerCase()) }))
    .filter(({ edits }) => edits <= tolerance)
    .sort((a, b) => a.edits - b.edits)
    .map(({ candidate }) => candidate);
}

/** A sentence to append to an error message, or nothing. */
export function didYouMean(word: string, candidates: Iterable<string>): string {
  const [closest] = suggest(word, candidates);
  return closest ? ` Did you mean "${closest}"?` : '';
}
