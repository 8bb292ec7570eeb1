import { constants } from 'node:os';
import { describeError, errorCode } from '../model/errors.js';
import { EXIT } from './shared.js';

const ENDING = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;

function exitOnSignal(signal: NodeJS.Signals): void {
  process.exit(128 + constants.signals[signal]);
}

function exitOnOutputError(error: Error): void {
  // The reader has seen enough, as with `| head`.
  if (errorCode(error) === 'EPIPE') process.exit();
  process.stderr.write(`hookwhy: cannot write the output: ${describeError(error)}\n`);
  process.exit(EXIT.badInput);
}

/** Exiting, rather than dying of a signal, lets temporary files be removed. */
export function exitOnSignals(): void {
  for (const signal of ENDING) process.on(signal, exitOnSignal);
  process.stdout.on('error', exitOnOutputError);
}

export function stopExitingOnSignals(): void {
  for (const signal of ENDING) process.off(signal, exitOnSignal);
  process.stdout.off('error', exitOnOutputError);
}

/** For work that must be wound up first: until `release`, a signal only aborts, and a closed output is ignored. */
export function takeOverSignals(): { signal: AbortSignal; release: () => void } {
  const controller = new AbortController();
  const abort = (): void => controller.abort();
  for (const stream of [process.stdout, process.stderr]) stream.on('error', () => undefined);
  for (const signal of ENDING) process.on(signal, abort);
  stopExitingOnSignals();
  return {
    signal: controller.signal,
    release() {
      exitOnSignals();
      for (const signal of ENDING) process.off(signal, abort);
    },
  };
}
