import { factAt, type Mark } from '../../model/evidence.js';
import { contractOf } from './contracts.js';
import { isRejection, noteOutput, splitName, type Trace } from './traces.js';

const RUN =
  /^Hooks: (?<name>[A-Z]\w+(?::.*?)??) \[(?<label>[^]*)\](?: \(plugin (?<plugin>[^)]+)\))? (?<ending>finished with status (?<code>-?\d+)|timed out after (?<limit>\d+)ms|[a-z][\w ]*) \((?<took>\d+)ms\)$/;
/** Events outside the model loop are logged in other words, and without a duration. */
const OUTER_RUN =
  /^(?<name>[A-Z]\w+(?::\S+)?) \[(?<label>[^]*)\](?: \(plugin (?<plugin>[^)]+)\))? (?<ending>completed with status (?<code>-?\d+)|cancelled)$/;
const DETAIL =
  /^Hook (?<name>\S+) \(\w+\) (?<kind>success|error|cancelled):(?: status code (?<code>-?\d+))?(?<rest>[^]*)$/;
/** How long after its run's line a detail can come. */
const DETAIL_MS = 250;

const nameOf = ({ event, subject }: Trace): string => (subject === undefined ? event : `${event}:${subject}`);

/** Joins the lines of a debug log that tell of one run. */
export class DebugRuns {
  readonly traces: Trace[] = [];
  private undetailed: Trace[] = [];
  private background: Trace[] = [];
  /** Background runs of which one failed, with nothing to say which. */
  private readonly suspects = new Set<Trace>();
  private readonly cancellations = new Map<string, number>();
  private registered?: { id: string; timeoutMs: number };
  private answering?: Trace;

  /** Returns the run, if the line is one. */
  takeRun(message: string, mark: Mark, isShuttingDown: boolean): Trace | undefined {
    const groups = (RUN.exec(message) ?? OUTER_RUN.exec(message))?.groups;
    if (!groups) return undefined;
    const { name = '', label, plugin, ending, code, limit, took } = groups;
    const trace: Trace = {
      ...mark,
      ...splitName(name),
      label,
      plugin,
      outcome: 'exited',
      exitCode: code ? Number(code) : undefined,
      durationMs: took ? Number(took) : undefined,
      timeoutMs: limit ? Number(limit) : undefined,
      facts: [],
    };
    if (!took && !contractOf(trace.event)) return undefined;
    this.traces.push(trace);
    if (ending === 'moved to the background') {
      Object.assign(trace, {
        outcome: 'detached',
        asyncId: this.registered?.id ?? '',
        timeoutMs: this.registered?.timeoutMs,
        durationMs: undefined,
      });
      this.registered = undefined;
      this.background.push(trace);
      return trace;
    }
    if (limit || (ending === 'cancelled' && trace.event === 'SessionEnd')) trace.outcome = 'timed-out';
    else if (ending === 'cancelled') this.cancel(trace, mark);
    else if (ending === 'failed to start') trace.facts.push(factAt(mark, 'not-started'));
    else if (!code) trace.outcome = 'unrecorded';
    else if (isShuttingDown && trace.event !== 'SessionEnd' && code === '1') {
      trace.outcome = 'unrecorded';
      trace.facts.push(factAt(mark, 'ended-at-exit'));
    }
    this.undetailed = [...this.undetailed.filter(({ at }) => mark.at - at <= DETAIL_MS), trace];
    return trace;
  }

  takeDetail(message: string, mark: Mark): void {
    const [, id = '', limit] = /^Hooks: Registering async hook (\S+) .* with timeout (\d+)ms/.exec(message) ?? [];
    if (limit) return void (this.registered = { id, timeoutMs: Number(limit) });
    const [, answered, silent] =
      /^Hooks: (?:Found sync response from (\w+):|(\w+) \(\S+\) produced no response payload)/.exec(message) ?? [];
    if (answered ?? silent) {
      const trace = this.background.find(({ asyncId }) => asyncId === (answered ?? silent));
      if (answered) this.answering = trace;
      else if (trace && !this.suspects.has(trace)) this.finish(trace, mark, 0);
      return;
    }
    const groups = DETAIL.exec(message)?.groups;
    if (!groups) return;
    const { name = '', kind, code = '0', rest = '' } = groups;
    const [stdout, stderr] = kind === 'success' ? [rest, ''] : splitStreams(rest);
    const answering = this.answering && nameOf(this.answering) === name ? this.answering : undefined;
    this.answering = undefined;
    const fits = ({ outcome, exitCode }: Trace): boolean =>
      kind === 'cancelled'
        ? outcome !== 'exited'
        : exitCode === undefined
          ? outcome === 'exited'
          : exitCode === Number(code) || isRejection(stderr);
    const own = answering
      ? undefined
      : this.undetailed.findLast((trace) => nameOf(trace) === name && mark.at - trace.at <= DETAIL_MS && fits(trace));
    if (own) {
      this.undetailed = this.undetailed.filter((trace) => trace !== own);
      if (kind === 'cancelled' && own.outcome === 'unrecorded') this.cancel(own, mark);
      return noteOutput(own, mark, stdout, stderr);
    }

    const candidates = answering ? [answering] : this.background.filter((trace) => nameOf(trace) === name);
    if (kind === 'cancelled') return this.cancelAll(name, candidates, mark);
    const [only] = candidates;
    if (only && candidates.length === 1) {
      this.finish(only, mark, Number(code));
      noteOutput(only, mark, stdout, stderr);
    } else if (kind === 'error') for (const trace of candidates) this.suspects.add(trace);
  }

  /** A new process knows nothing of the runs that the last one left behind. */
  forgetRunning(): void {
    this.background = [];
    this.cancellations.clear();
  }

  /** These lines name no run, so they count once there is one for each candidate. */
  private cancelAll(name: string, candidates: Trace[], mark: Mark): void {
    const count = (this.cancellations.get(name) ?? 0) + 1;
    this.cancellations.set(name, count < candidates.length ? count : 0);
    for (const trace of candidates) {
      if (count < candidates.length) this.suspects.add(trace);
      else {
        this.finish(trace, mark, undefined);
        if (mark.at - trace.at >= (trace.timeoutMs ?? Infinity)) trace.outcome = 'timed-out';
        else this.cancel(trace, mark);
      }
    }
  }

  private cancel(trace: Trace, mark: Mark): void {
    trace.outcome = 'signalled';
    trace.facts.push(factAt(mark, 'cancelled'));
  }

  private finish(trace: Trace, end: Mark, exitCode: number | undefined): void {
    Object.assign(trace, { outcome: 'exited', exitCode, end });
    this.background = this.background.filter((other) => other !== trace);
  }
}

function splitStreams(text: string): [stdout: string, stderr: string] {
  const label = '\nstderr:\n';
  const split = text.indexOf(label);
  const stdout = (split < 0 ? text : text.slice(0, split)).replace(/^\nstdout:\n/, '');
  return [stdout, split < 0 ? '' : text.slice(split + label.length)];
}
