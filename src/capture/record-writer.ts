import { appendFileSync, chmodSync, mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { describeError, InputError } from '../model/errors.js';
import type { RunRecord, RunStatus } from '../model/run-schemas.js';
import { walk } from '../sources/files.js';
import { RECORD } from '../sources/run-layout.js';

export type StreamName = 'stdout' | 'stderr';
export const PRIVATE_FILE = { mode: 0o600 };
export const PRIVATE_FOLDER = { mode: 0o700, recursive: true };
const LAST_TRIES = 10;
const RETRY_MS = 200;

const failureOf = (name: string): string => `The record's ${name} could not be written in full`;

/** Writes one run's record. Once it exists, a failure to write is noted and never thrown: the host's work matters more. */
export class RecordWriter {
  readonly folder: string;
  private readonly closedStreams = new Set<StreamName>();
  private notedBytes = 0;

  constructor(
    runs: string,
    readonly status: RunStatus,
  ) {
    this.folder = resolve(runs, status.id);
    // A reader never meets a record without its status.
    const draft = resolve(runs, `.${status.id}`);
    try {
      for (const name of [RECORD.captures, RECORD.files]) mkdirSync(join(draft, name), PRIVATE_FOLDER);
      for (const name of status.isInteractive ? [] : [RECORD.stdout, RECORD.stderr])
        writeFileSync(join(draft, name), '', PRIVATE_FILE);
      writeFileSync(join(draft, RECORD.status), this.statusText, PRIVATE_FILE);
      renameSync(draft, this.folder);
    } catch (error) {
      throw new InputError(
        `cannot keep a record in ${runs}: ${describeError(error)}. HOOKWHY_STATE_DIR names another place.`,
      );
    }
    this.note('created', { formatVersion: status.formatVersion });
  }

  get record(): RunRecord {
    return structuredClone({ ...this.status, folder: this.folder });
  }

  private get statusText(): string {
    return `${JSON.stringify(this.status, undefined, 2)}\n`;
  }

  update(changes: Partial<RunStatus> = {}): boolean {
    const { stdout, stderr } = Object.assign(this.status, changes, { updatedAt: new Date().toISOString() });
    if (stdout.bytes + stderr.bytes > this.notedBytes)
      this.note('output', { stdout: stdout.bytes, stderr: stderr.bytes });
    this.notedBytes = stdout.bytes + stderr.bytes;
    // Each status is whole, so this one makes good any that could not be written.
    this.status.warnings = this.status.warnings.filter((warning) => !warning.startsWith(failureOf(RECORD.status)));
    return this.replace(RECORD.status, this.statusText);
  }

  /** No later status will follow this one, and on Windows a file cannot be replaced while a reader has it open. */
  async conclude(final: Partial<RunStatus>): Promise<void> {
    for (let tries = 1; !this.update(final) && tries < LAST_TRIES; tries++) await sleep(RETRY_MS);
  }

  note(event: string, fields: object = {}): void {
    this.append(RECORD.events, `${JSON.stringify({ at: new Date().toISOString(), event, ...fields })}\n`);
  }

  warn(message: string): void {
    if (!this.status.warnings.includes(message)) this.status.warnings.push(message);
  }

  /** Keeps a stream up to the cap, and counts the rest. */
  keep(name: StreamName, chunk: Buffer): void {
    const counts = this.status[name];
    counts.bytes += chunk.length;
    if (this.closedStreams.has(name)) return;
    const part = chunk.subarray(0, this.status.limits.outputBytes - counts.kept);
    if (this.append(RECORD[name], part)) counts.kept += part.length;
    if (counts.kept === counts.bytes) return;
    this.closedStreams.add(name);
    this.note('capped', { stream: name, kept: counts.kept });
  }

  replace(name: string, text: string): boolean {
    return this.attempt(name, (file) => {
      writeFileSync(`${file}.tmp`, text, PRIVATE_FILE);
      renameSync(`${file}.tmp`, file);
    });
  }

  /** The host made its captures with its own modes. */
  seal(): void {
    this.attempt(RECORD.captures, (folder) => {
      for (const { path, error } of walk(folder, new Set())) if (!error) chmodSync(path, PRIVATE_FILE.mode);
    });
  }

  discard(): void {
    rmSync(this.folder, { recursive: true, force: true });
  }

  private append(name: string, data: string | Buffer): boolean {
    return this.attempt(name, (file) => appendFileSync(file, data, PRIVATE_FILE));
  }

  private attempt(name: string, write: (file: string) => void): boolean {
    try {
      write(join(this.folder, name));
      return true;
    } catch (error) {
      this.warn(`${failureOf(name)}: ${describeError(error)}.`);
      return false;
    }
  }
}
