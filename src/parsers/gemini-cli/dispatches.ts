import { factAt } from '../../model/evidence.js';
import type { Config } from '../../model/hooks.js';
import { canBlock } from './contracts.js';
import { hasLabel, hooksCalled } from './hook-lookup.js';
import { readOutput } from './output.js';
import { type Dispatch, excerpt, type Trace } from './records.js';

/** A dispatch has one result line for all its hooks. This shares it out, and leaves `unrecorded` what it cannot. */
export function tracesOf(dispatch: Dispatch, config: Config): Trace[] {
  const { event, end, failures, failedNames, project, mark } = dispatch;
  const names = failures > 1 ? failedNames.split(', ') : failures === 1 ? [failedNames] : [];
  const starts = dispatch.starts.length > 0 ? dispatch.starts : names.map((text) => ({ mark, text }));
  const traces = starts.map(({ mark: start, text: label }): Trace => ({
    event,
    label,
    project,
    run: {
      start,
      end,
      outcome: end ? 'exited' : 'pending',
      durationMs: end && dispatch.starts.length === 1 ? end.at - start.at : undefined,
      facts: [],
    },
  }));
  // A headless run that is stopped may exit before it logs the result.
  if (dispatch.stop && dispatch.size === 1 && traces[0] && canBlock(event)) {
    Object.assign(traces[0].run, { outcome: 'exited', end: end ?? dispatch.stop, didBlock: true });
    return traces;
  }
  if (!end) return traces;

  const isNamed = ({ label }: Trace): boolean =>
    `, ${failedNames}, `.includes(`, ${label}, `) ||
    hooksCalled(config, event, label).some((hook) => names.some((name) => hasLabel(hook, name)));
  const failed = failures >= traces.length ? traces : traces.filter(isNamed);
  const others = traces.filter((trace) => !failed.includes(trace));
  if (failed.length > failures) leaveOpen(failed);
  else shareFailures(failed, dispatch, config);
  if (failed.length < failures && dispatch.starts.length > 0) leaveOpen(others);
  else for (const { run } of others) run.exitCode = 0;

  const { message } = dispatch;
  const lost =
    message && !message.text.startsWith('Warning: ') ? readOutput(message.text, event, message.mark).facts : [];
  if (lost.length > 0 && others.length === 1) others[0]!.run.facts!.push(...lost);
  else if (lost.length > 0) leaveOpen(others);
  return traces;
}

function leaveOpen(traces: Trace[]): void {
  for (const { run } of traces) Object.assign(run, { outcome: 'unrecorded', exitCode: undefined });
}

function shareFailures(failed: Trace[], { event, end, timeouts, message, wentAhead }: Dispatch, config: Config): void {
  const limitOf = ({ label }: Trace): number | undefined =>
    hooksCalled(config, event, label)[0]?.declarations[0]?.timeoutMs;
  let rest = failed;
  for (const ms of new Set(timeouts.map((timeout) => timeout.ms))) {
    // The line names no hook, only the limit.
    const lines = timeouts.filter((timeout) => timeout.ms === ms);
    const withLimit = rest.filter((trace) => limitOf(trace) === ms);
    const suspects = withLimit.length > 0 ? withLimit : rest;
    if (suspects.length > lines.length) leaveOpen(suspects);
    else
      for (const { run } of suspects)
        Object.assign(run, { outcome: 'timed-out', timeoutMs: ms, stderrPlace: lines[0]!.mark });
    rest = rest.filter((trace) => !suspects.includes(trace));
  }
  // The host puts "Warning:" before the text of a hook that exits with status 1, and of no other.
  const warning = rest.length === 1 && message?.text.startsWith('Warning: ') ? message : undefined;
  for (const { run } of rest) {
    if (warning)
      Object.assign(run, {
        exitCode: 1,
        stderr: excerpt(warning.text.slice('Warning: '.length)),
        stderrPlace: warning.mark,
      });
    else run.facts!.push(factAt(end!, 'failure-logged', { wentAhead: wentAhead ? 1 : undefined }));
  }
}
