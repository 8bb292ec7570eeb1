/** A file that opens from the working directory, and a line counted from 1. */
export interface Place {
  file: string;
  line?: number;
}

/** A place in a log, with its time in epoch milliseconds. */
export interface Mark extends Place {
  at: number;
}

/** One link in a chain of events. */
export interface Step extends Mark {
  /** A lower-case clause in the past tense, so that steps join into a sentence. */
  text: string;
  /** No host logs this step; the place is what it was worked out from. */
  isDerived?: boolean;
  /** Shown in the chain, but left out when the chain is told in one sentence. */
  isDetail?: boolean;
}

export type Values = Readonly<Record<string, string | number | undefined>>;

/** Something a parser noticed. Parsers only note facts; the rules say what they mean. */
export interface Fact extends Place {
  kind: string;
  at?: number;
  values?: Values;
}

/** Just the mark of a record, so that its text can be freed. */
export function markOf({ at, file, line }: Mark): Mark {
  return { at, file, line };
}

export function stepAt({ at, file, line }: Mark, text: string, isDerived = false): Step {
  return { at, file, line, text, isDerived };
}

export function factAt({ file, line, at }: Place & { at?: number }, kind: string, values?: Values): Fact {
  return { kind, file, line, at, values };
}
