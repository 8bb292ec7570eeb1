import type { Mark } from '../../model/evidence.js';
import type { Line } from '../../sources/lines.js';
import { Openings } from '../../sources/openings.js';
import type { Source } from '../../sources/source.js';
import { OpenCommand, QUOTING_TAGS } from './quotations.js';

// A record is `[STAMP.mmm] [Level] [pid=N] [Context]  [cbc-kw=TOPIC] message`, and runs on until the next one.
// Only the stamp and the level are always there. An error object can stand where the context does.
const PREFIX =
  /\[[^\]\n]+\](?<=\.\d\d\d\]) \[(?:Info|Warning|Error|Debug)\] (?:\[pid=\d+\] )?(?:\[[\w.-]+\] {2})?(?:\[cbc-kw=\w+\] )?/y;
export const RECORD_START = /^\[([^\]\n]{8,160})\.(\d{3})\] \[(?:Info|Warning|Error|Debug)\] (?:\[pid=(\d+)\] )?/;
const ERROR_OBJECT = '[Error';
const ERROR_NAME = /\[\w*Error\b/y;
const SPACE = 32;
const CAPITAL_E = 69;
const OPEN_BRACKET = 91;
const SMALL_R = 114;

/** Messages that end in free text from a hook, a model or the user. Nothing marks where that text stops. */
const FREE_TEXT = [
  'Hook ',
  'PostToolUse hook message',
  'HookBlockedError',
  'Error executing prompt',
  '[Interruption] Catch',
  'Initial session summary',
  'Sent session_info_update',
  'Prompt hook reason',
];

const MAX_MESSAGE_CHARS = 4000;
/** Beyond this many held lines, a quotation is taken never to have been closed. */
const MAX_HELD_RECORDS = 5000;
/** Stamps of one process can be this far out of order. */
export const JITTER_MS = 200;

const digitAt = (text: string, index: number): number => text.charCodeAt(index) - 48;

export interface LogRecord extends Mark {
  line: number;
  /** The engine's process id, in versions that log it. */
  pid?: string;
  /** Which of the needles the message starts with; empty if none. */
  needle: string;
  message: string;
}

export interface RecordOptions {
  needles: string[];
  /** Epoch milliseconds of a stamp without its milliseconds; undefined if it is no stamp. */
  timeOf(stamp: string): number | undefined;
  onWorkspace(path: string): void;
  onRecord(record: LogRecord): void;
}

interface Opening {
  text: string;
  isWanted: boolean;
  mayQuoteCommand: boolean;
  isFreeText: boolean;
}

/** Turns an engine log's lines into the records that start with one of the needles, leaving out quoted look-alikes. */
export class RecordReader {
  private readonly openings: Openings<Opening>;
  private readonly errorObject: Opening;
  /** The latest record, which the following lines may still continue. */
  private open?: LogRecord;
  private command?: OpenCommand;
  /** The time of a record whose quotation or free text may still be running. */
  private quotingSince?: number;
  private hasSeenText = false;
  /** Look-alikes met since then. They are given back if they turn out to be real. */
  private held: LogRecord[] = [];
  private lastStamp = '';
  private lastStampTime?: number;
  private readonly lastLine = { raw: '', start: 0, end: 0 };

  constructor(
    private readonly source: Source,
    private readonly options: RecordOptions,
  ) {
    const describe = (text: string): Opening => ({
      text,
      isWanted: options.needles.includes(text),
      mayQuoteCommand: QUOTING_TAGS.some((tag) => text.startsWith(tag)),
      isFreeText: text === ERROR_OBJECT || FREE_TEXT.some((start) => text.startsWith(start)),
    });
    this.openings = new Openings([...options.needles, ...QUOTING_TAGS, ...FREE_TEXT].map(describe));
    this.errorObject = describe(ERROR_OBJECT);
  }

  readonly visit = (line: Line): void => {
    PREFIX.lastIndex = line.start;
    const isRecordShaped = PREFIX.test(line.raw);
    // A half-written line could pass for a whole one with a shorter command, or for more of the last.
    if (!line.isComplete && (this.source.isGrowing || !isRecordShaped || this.looksUnfinished(line))) return;
    if (this.command) return this.continueCommand(line, isRecordShaped);
    if (!isRecordShaped) return this.continueText(line);
    const messageStart = PREFIX.lastIndex;
    if (this.quotingSince !== undefined && this.isQuotedInText(line, messageStart)) return;

    this.close();
    if (this.source.coverage.records++ === 0) this.timeAt(line);
    this.lastLine.raw = line.raw;
    this.lastLine.start = line.start;
    this.lastLine.end = messageStart;
    const opening = this.openingAt(line, messageStart);
    if (opening) this.begin(line, messageStart, opening);
  };

  finish(): void {
    const { raw, start, end } = this.lastLine;
    const [, stamp, ms] = RECORD_START.exec(Buffer.from(raw.slice(start, end), 'latin1').toString()) ?? [];
    const at = stamp === undefined ? undefined : this.options.timeOf(stamp);
    if (at !== undefined) this.source.noteTime(at + Number(ms));
    if (this.command) this.source.coverage.endsMidRecord = true;
    this.release((record) => this.command !== undefined && record.at >= this.quotingSince! && this.held.length > 20);
  }

  /** An editor may drop the final line feed, so only lines that end in a command or an id are distrusted. */
  private looksUnfinished(line: Line): boolean {
    return line.includes('[HookExecutor] abnormal')
      ? !line.includes(' cmd=')
      : line.includes('[Hook') || /session(?:Id)?=[\w-]{0,35}$/.test(line.text());
  }

  private openingAt({ bytes, raw }: Line, position: number): Opening | undefined {
    const known = this.openings.at(bytes, position);
    if (known || bytes[position] !== OPEN_BRACKET) return known;
    // A regular expression is slow to call, and hardly any logger's name has an "Er" in it.
    let end = position + 1;
    while (bytes[end]! > SPACE && (bytes[end] !== CAPITAL_E || bytes[end + 1] !== SMALL_R)) end++;
    if (bytes[end] !== CAPITAL_E) return undefined;
    ERROR_NAME.lastIndex = position;
    return ERROR_NAME.test(raw) ? this.errorObject : undefined;
  }

  private begin(line: Line, messageStart: number, opening: Opening): void {
    const record = this.toRecord(line, messageStart, opening);
    if (!record) return this.source.noteNotUnderstood(line.number);
    this.open = record;
    const { message } = record;
    if (opening.mayQuoteCommand && message.includes('="')) this.command = OpenCommand.startedBy(message);
    if (!this.command && !opening.isFreeText) return;
    this.quotingSince = record.at;
    this.hasSeenText = message.includes('] [');
  }

  private toRecord(
    line: Line,
    messageStart: number,
    opening = this.openingAt(line, messageStart),
  ): LogRecord | undefined {
    const at = this.timeAt(line);
    if (at === undefined) return undefined;
    const { raw } = line;
    const needle = opening && (opening.isWanted || opening.text === ERROR_OBJECT) ? opening.text : '';
    const afterStamp = line.start + this.lastStamp.length + '[.mmm] ['.length;
    const afterLevel = afterStamp + (raw[afterStamp] === 'I' ? 4 : raw[afterStamp] === 'W' ? 7 : 5) + '] '.length;
    const hasPid = raw[afterLevel + 4] === '=' && raw.startsWith('[pid=', afterLevel);
    const pid = hasPid ? line.text(afterLevel + 5, raw.indexOf(']', afterLevel)) : undefined;
    return { at, file: this.source.file, line: line.number, pid, needle, message: line.text(messageStart) };
  }

  private timeAt(line: Line): number | undefined {
    const { raw, start } = line;
    let dot = start + 1 + this.lastStamp.length;
    if (raw[dot + 4] !== ']' || !line.has(this.lastStamp, start + 1)) {
      dot = raw.indexOf(']', start) - 4;
      this.lastStamp = line.bytes.toString('latin1', start + 1, dot);
      this.lastStampTime = this.options.timeOf(line.text(start + 1, dot));
    }
    if (this.lastStampTime === undefined) return undefined;
    return this.lastStampTime + digitAt(raw, dot + 1) * 100 + digitAt(raw, dot + 2) * 10 + digitAt(raw, dot + 3);
  }

  private continueText(line: Line): void {
    this.hasSeenText = true;
    if (this.open) return this.append(line);
    if (line.raw.startsWith('Workspace Path: ', line.start) && this.source.coverage.records === 0) {
      this.options.onWorkspace(line.text(line.start + 'Workspace Path: '.length).trim());
    } else if (
      line.end > line.start &&
      (this.source.coverage.records === 0 || /^\[.{0,40}\d[:.]\d\d[:.]\d\d/.test(line.text()))
    ) {
      this.source.noteNotUnderstood(line.number);
    }
  }

  /** Past the limit, each new line replaces the last: an error object's own message comes on its final line. */
  private append(line: Line): void {
    const record = this.open!;
    const kept =
      record.message.length > MAX_MESSAGE_CHARS ? record.message.slice(0, MAX_MESSAGE_CHARS) : record.message;
    record.message = `${kept}\n${line.text()}`;
  }

  private continueCommand(line: Line, isRecordShaped: boolean): void {
    const record = isRecordShaped ? this.toRecord(line, PREFIX.lastIndex) : undefined;
    if (record) this.held.push(record);
    this.append(line);
    if (this.command!.isClosedBy(line.text())) this.release(() => false);
    else if (this.held.length > MAX_HELD_RECORDS) this.release(({ at }) => at >= this.quotingSince!);
  }

  /**
   * Whatever free text quotes was logged earlier, so its stamps step back. So do those of another process's block,
   * but these run on without a gap into the present.
   */
  private isQuotedInText(line: Line, messageStart: number): boolean {
    const since = this.quotingSince!;
    const at = this.timeAt(line) ?? -Infinity;
    if (at < since - JITTER_MS && this.held.length < MAX_HELD_RECORDS) {
      const record = this.toRecord(line, messageStart);
      if (record) this.held.push(record);
      if (this.open) this.append(line);
      return true;
    }
    const [first, last] = [this.held[0], this.held.at(-1)];
    const continuesOwnBlock = at >= since - JITTER_MS && at <= since + 1000;
    const isAnotherBlock =
      first !== undefined &&
      since - first.at < 900_000 &&
      (continuesOwnBlock ? at - last!.at < JITTER_MS && !this.hasSeenText : !this.hasSeenText);
    this.release(() => isAnotherBlock);
    return false;
  }

  private release(isReal: (record: LogRecord) => boolean): void {
    const real = this.held.filter(isReal);
    const { coverage } = this.source;
    coverage.quoted += this.held.length - real.length;
    if (this.command && real.length > 0) this.source.noteNotUnderstood(this.open!.line);
    this.held = [];
    this.command = undefined;
    this.quotingSince = undefined;
    this.close();
    for (const record of real) {
      coverage.records++;
      this.open = record;
      this.close();
    }
  }

  private close(): void {
    const record = this.open;
    if (!record) return;
    this.open = undefined;
    this.source.noteTime(record.at);
    if (record.needle === ERROR_OBJECT) {
      record.message = record.message.slice(record.message.lastIndexOf(']  ') + 3).replace(/^\[cbc-kw=\w+\] /, '');
      const opening = this.openings.at(Buffer.from(record.message), 0);
      record.needle = opening?.isWanted ? opening.text : '';
    }
    if (record.needle) this.options.onRecord(record);
  }
}
