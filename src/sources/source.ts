import { createReadStream } from 'node:fs';

/** How much of a source was read and understood. */
export interface Coverage {
  bytes: number;
  records: number;
  /** Lines that belong to no record, or records of a known kind in an unknown shape. */
  notUnderstood: number;
  /** The line numbers of the first few of those. */
  examples: number[];
  /** Lines that look like records but are only quoted inside another. */
  quoted: number;
  from?: number;
  to?: number;
  endsMidRecord: boolean;
  /** Why reading stopped early. */
  error?: string;
}

const MAX_EXAMPLES = 3;
const CHUNK_BYTES = 1 << 20;

const noCoverage = (): Coverage => ({
  bytes: 0,
  records: 0,
  notUnderstood: 0,
  examples: [],
  quoted: 0,
  endsMidRecord: false,
});

/** One file or stream of evidence. */
export class Source {
  host = '';
  format = '';
  /** It has no lines to quote. */
  isBinary = false;
  /** Its lines hold what the user and the model said. */
  holdsConversation = false;
  coverage = noCoverage();
  /** Line numbers with their byte offsets, one per chunk, so that an excerpt needs no scan from the top. */
  readonly landmarks: { line: number; offset: number }[] = [];

  constructor(
    /** The name that evidence cites. */
    readonly file: string,
    readonly size: number,
    readonly open: (offset: number) => AsyncIterable<Buffer>,
  ) {}

  static fromFile(file: string, size: number, path = file): Source {
    return new Source(file, size, (start) => createReadStream(path, { start, highWaterMark: CHUNK_BYTES }));
  }

  reset(): void {
    this.coverage = noCoverage();
    this.landmarks.length = 0;
  }

  noteNotUnderstood(line: number): void {
    if (this.coverage.notUnderstood++ < MAX_EXAMPLES) this.coverage.examples.push(line);
  }

  noteTime(at: number): void {
    const { coverage } = this;
    if (coverage.from === undefined || at < coverage.from) coverage.from = at;
    if (coverage.to === undefined || at > coverage.to) coverage.to = at;
  }

  /** The first `bytes` bytes as text, for telling the format. */
  async head(bytes: number): Promise<string> {
    const chunks: Buffer[] = [];
    let length = 0;
    for await (const chunk of this.open(0)) {
      chunks.push(chunk);
      if ((length += chunk.length) >= bytes) break;
    }
    return new TextDecoder().decode(Buffer.concat(chunks).subarray(0, bytes));
  }
}
