import { type Bytes, declaredEncoding, fileBytes, firstBytes, gunzip, isGzip, toUtf8 } from './bytes.js';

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
  /** Lines that were skipped for their size. */
  oversized: number;
  from?: number;
  to?: number;
  endsMidRecord: boolean;
  /** Why reading stopped early. */
  error?: string;
}

const MAX_EXAMPLES = 3;

const noCoverage = (): Coverage => ({
  bytes: 0,
  records: 0,
  notUnderstood: 0,
  examples: [],
  quoted: 0,
  oversized: 0,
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
  /** It has no stamps, so the times of its events say nothing. */
  isUntimed = false;
  /** It is being written, so a last line without its line feed is not whole, however it looks. */
  isGrowing = false;
  isSeekable = true;
  coverage = noCoverage();
  /** Line numbers with their byte offsets, one per chunk, so that an excerpt needs no scan from the top. */
  readonly landmarks: { line: number; offset: number }[] = [];

  constructor(
    /** The name that evidence cites. */
    readonly file: string,
    readonly size: number,
    /** Its text as UTF-8, from an offset on if it `isSeekable`. A caller that keeps no chunk can let it reuse their memory. */
    public open: (offset: number, reusesMemory?: boolean) => Bytes,
  ) {}

  static fromFile(file: string, size: number, path = file): Source {
    return new Source(file, size, (start, reusesMemory) => fileBytes(path, start, reusesMemory));
  }

  /** The same source, with a coverage of its own. */
  clone(): Source {
    return Object.assign(new Source(this.file, this.size, this.open), this, { coverage: noCoverage(), landmarks: [] });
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

  /** Looks through compression and encoding, so that all that follows sees UTF-8. Returns the start, as `head` does. */
  async unwrap(bytes: number): Promise<string> {
    const wrap = (layer: (inner: Bytes) => Bytes): Promise<Buffer> => {
      const { open } = this;
      this.open = () => layer(open(0));
      this.isSeekable = false;
      return firstBytes(this.open(0), bytes);
    };
    let start = await firstBytes(this.open(0), bytes);
    if (isGzip(start)) start = await wrap(gunzip);
    const encoding = await declaredEncoding(start);
    if (encoding !== 'utf-8') start = await wrap((inner) => toUtf8(inner, encoding));
    return new TextDecoder().decode(start);
  }

  /** The first `bytes` bytes as text, for telling the format. */
  async head(bytes: number): Promise<string> {
    return new TextDecoder().decode(await firstBytes(this.open(0), bytes));
  }
}
