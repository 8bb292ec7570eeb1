import { setTimeout as sleep } from 'node:timers/promises';
import { InputError, run, type RunRecord } from '../../index.js';
import { allowedRun } from './run-switch.js';

/** The run that this server has going. There is one at a time, and it ends with the server. */
export class OwnRuns {
  private current?: { id?: string; controller: AbortController; ending: Promise<RunRecord> };

  constructor(private readonly home: string | undefined) {}

  /** The prompt goes to the host's standard input, so that it can never be taken for a flag. */
  start(prompt: string | undefined): Promise<RunRecord> {
    const allowed = allowedRun(process.env, this.home);
    if (this.current) throw new InputError(`Run ${this.current.id} is still going. Wait for it, or cancel it.`);
    return new Promise((resolve, reject) => {
      const controller = new AbortController();
      const onStart = (record: RunRecord): void => {
        this.current!.id = record.id;
        resolve(record);
      };
      const ending = run({ ...allowed, input: prompt, signal: controller.signal, onStart }).finally(
        () => (this.current = undefined),
      );
      this.current = { controller, ending };
      ending.catch(reject);
    });
  }

  /** Returns when the run has ended, or the time is up. Rejects if its host could not start. */
  async wait(ms: number, signal: AbortSignal): Promise<void> {
    if (this.current) await Promise.race([this.current.ending, sleep(ms, undefined, { signal, ref: false })]);
  }

  isCurrent(id: string): boolean {
    return this.current?.id === id;
  }

  async cancel(): Promise<void> {
    this.current?.controller.abort();
    await this.current?.ending.catch(() => undefined);
  }
}
