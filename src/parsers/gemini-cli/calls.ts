import { RAISED, type Session } from '../../model/activity.js';
import { type Mark, type Step, stepAt } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { HOST } from './contracts.js';
import type { Call } from './records.js';
import { asDetail, type Due, noteWentAhead, settle, type Thread } from './thread.js';

export type CallOutcome =
  | 'ran'
  | 'rejected'
  | 'blocked'
  | 'result-blocked'
  | 'stopped'
  | 'result-stopped'
  | 'denied'
  | 'declined'
  | 'cancelled'
  | 'failed'
  | 'unfinished';

const HOOK_ERROR = /^(?:Tool execution blocked|Agent execution stopped by hook): /;
const BY_ERROR: [RegExp, CallOutcome][] = [
  [/^Tool execution blocked: /, 'blocked'],
  [/^Agent execution stopped by hook: /, 'stopped'],
  [/^Tool execution denied by policy/, 'denied'],
  [/^\[Operation Cancelled\].*User denied/, 'declined'],
  [/^params\b.* must |^Tool ".*" not found/, 'rejected'],
  [/^File not found: /, 'ran'],
];

function outcomeOf(thread: Thread, call: Call): CallOutcome {
  const { start, end, status, error = '', display = '', errorType, tool } = call;
  if (!end) return 'unfinished';
  if (status === 'success') return 'ran';
  // A BeforeTool hook's reason gets the host's words in front of it, and an AfterTool hook's becomes the error as it is.
  if (display.startsWith('Tool result blocked: ')) return 'result-blocked';
  const isStopped = errorType === 'stop_execution' || display.startsWith('Agent execution stopped by hook: ');
  if (isStopped && !HOOK_ERROR.test(error)) return 'result-stopped';
  const known = BY_ERROR.find(([pattern]) => pattern.test(error))?.[1];
  if (known) return known;
  if (status === 'cancelled') return 'cancelled';
  if (errorType === 'invalid_tool_params' || errorType === 'tool_not_registered') return 'rejected';
  if (errorType) return errorType === 'policy_violation' ? 'denied' : 'ran';
  // An error in free text may come from the argument check or from the tool. Only the latter follows a policy check.
  const launch = thread.launchAt(start.at);
  if (!launch || thread.sharesLog || launch.last.at < end.at) return 'failed';
  return launch.policyChecks.some(({ mark, text }) => text === tool && mark.at >= start.at && mark.at <= end.at)
    ? 'ran'
    : 'rejected';
}

function addTelemetry({ telemetry }: Thread, call: Call): void {
  const { start, end, tool, status, error } = call;
  if (!end || status === 'success') return;
  const twin = telemetry?.calls.find(
    (other) => other.tool === tool && other.error === error && other.end!.at >= start.at && other.end!.at <= end.at,
  );
  if (!twin || twin === call) return;
  call.errorType = twin.errorType;
  call.echoes.push(twin.end!);
}

/** Opens the occasions of one tool call. `cutOff` is the fate of a call that has no recorded end. */
export function addCall(
  thread: Thread,
  session: Session,
  call: Call,
  cutOff: { fate: string; step: Step; until: number },
): CallOutcome {
  const { tool, start, end, id: callId } = call;
  addTelemetry(thread, call);
  const outcome = outcomeOf(thread, call);
  const open = (event: string, step: Step): Due => {
    const due = thread.expect(event, step, [start.at, end?.at ?? cutOff.until], session);
    Object.assign(due.occasion, { tool, toolInput: call.input, subject: event === 'Notification' ? undefined : tool });
    return due;
  };
  const called = stepAt(start, `the model called ${tool}`);
  const before = open('BeforeTool', called);
  const after = open('AfterTool', called);
  const owner = { session, process: before.occasion.process, turn: before.occasion.turn };
  thread.timeline.emit(HOST, 'tool.started', start, owner, { tool, callId });
  if (!end) {
    settle(after, cutOff.fate, cutOff.step);
    return outcome;
  }
  thread.timeline.emit(HOST, 'tool.ended', end, owner, {
    tool,
    callId,
    outcome: outcome === 'ran' ? call.status : outcome,
    durationMs: end.at - start.at,
  });

  const reason = (call.error ?? '').replace(HOOK_ERROR, '');
  const quoted = reason && ` ("${shorten(reason.split('\n')[0]!, 100)}")`;
  const close = (due: Due, fate: string, text: string, isRuledOut = true): void => {
    settle(
      due,
      fate,
      ...call.echoes.map((echo: Mark) => asDetail(stepAt(echo, 'telemetry recorded how the call ended'))),
      stepAt(end, text),
    );
    due.isRuledOut = isRuledOut;
  };
  const refusal = { kind: 'refusal', mark: end, text: reason } as const;
  if (['ran', 'result-blocked', 'result-stopped', 'denied', 'declined'].includes(outcome)) noteWentAhead(before, end);
  switch (outcome) {
    case 'ran':
      close(after, RAISED, `${tool} returned`, false);
      noteWentAhead(after, end);
      if (call.context !== undefined)
        thread.effects.push({ occasion: after.occasion, kind: 'context', mark: end, text: call.context });
      break;
    case 'result-blocked':
    case 'result-stopped':
      close(after, RAISED, `${tool} returned`, false);
      thread.effects.push({ ...refusal, occasion: after.occasion });
      break;
    case 'blocked':
    case 'stopped':
      close(after, 'tool-blocked', `a BeforeTool hook ${outcome} the call${quoted}`);
      thread.effects.push({ ...refusal, occasion: before.occasion });
      break;
    case 'rejected':
      for (const due of [before, after]) close(due, 'call-rejected', `the host rejected the call${quoted}`);
      break;
    case 'denied':
      close(after, 'tool-denied', 'a policy rule denied the call');
      break;
    case 'declined':
      close(after, 'tool-denied', 'the user declined the call');
      open('Notification', stepAt(start, `the host asked to confirm ${tool}`, true));
      break;
    case 'cancelled':
      close(after, 'tool-interrupted', 'the call was cancelled', false);
      break;
    default:
      for (const due of [before, after]) close(due, 'call-unclear', `the call failed${quoted}`, false);
  }
  return outcome;
}
