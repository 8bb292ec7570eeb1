import { type Mark, type Step, stepAt } from '../../model/evidence.js';
import type { CallOutcome } from './calls.js';
import { type Entry, type Halt, isHalt, isMessage } from './records.js';
import { asDetail, type Thread } from './thread.js';
import type { TurnEntries } from './turn-entries.js';

/** How a turn ended, or why it did not. */
export interface Ending {
  fate: string;
  steps: Step[];
  refusal?: Refusal;
}

/** A hook's answer that kept a prompt or a request from being answered. */
interface Refusal {
  kind: Halt['kind'];
  mark: Mark;
  /** Left out when it could be either of the two model events. */
  event?: string;
  notice?: Halt;
}

const REQUEST_EVENTS = ['BeforeModel', 'AfterModel'];

/** What became of the turn, supposing that its last message was never followed by a final answer. */
export function cutOffOf(thread: Thread, turn: TurnEntries): Ending {
  const { prompt, rest, until } = turn;
  const last = rest.findLast(isMessage) ?? prompt;
  const later = rest.slice(rest.indexOf(last) + 1);
  const isAfter = ({ at }: Mark): boolean => at >= last.mark.at && at < until;
  const notice = (kind: Entry['kind']): Mark | undefined => later.find((entry) => entry.kind === kind)?.mark;
  const cancelled = notice('cancelled');
  if (cancelled) return { fate: 'turn-cancelled', steps: [stepAt(cancelled, 'the user cancelled the turn')] };

  const refusal = last.kind === 'reply' ? undefined : findRefusal(thread, turn, last, later);
  if (refusal) return endingOf(refusal);
  if (prompt.isUnsent)
    return {
      fate: 'unfinished',
      steps: [stepAt(prompt.mark, 'nothing shows that the prompt reached the model', true)],
    };

  const errors = [
    notice('error'),
    thread.sharesLog ? undefined : thread.launchAt(last.mark.at)?.modelErrors.find(isAfter),
    thread.telemetry?.modelErrors.findLast(isAfter),
  ].filter((mark) => mark !== undefined);
  const untimed = until === Infinity ? thread.stderr?.modelErrors.at(-1) : undefined;
  if (untimed) errors.push({ ...untimed, at: (errors[0] ?? last.mark).at });
  const [error, ...echoes] = errors;
  if (error)
    return {
      fate: 'model-error',
      steps: [
        ...echoes.map((echo) => asDetail(stepAt(echo, 'the host reported the error'))),
        stepAt(error, 'the model request failed'),
      ],
    };

  const exit = thread.sharesLog ? undefined : thread.startsOf('SessionEnd').find(isAfter);
  if (exit && !thread.chat.isRebuilt) return { fate: 'process-exited', steps: [stepAt(exit, 'the host shut down')] };
  const withdrawn = notice('withdrawn');
  return {
    fate: 'unfinished',
    steps: [
      withdrawn
        ? stepAt(withdrawn, 'the host withdrew the request, as it does after a model error, a cancellation or a stop')
        : stepAt(last.mark, 'the record of the turn stops', true),
    ],
  };
}

/** The ending of a turn whose last calls, with these outcomes, sent nothing back to the model. */
export function endingAtCalls({ rest }: TurnEntries, outcomes: CallOutcome[], cutOff: Ending): Ending | undefined {
  const reply = rest.findLast((entry) => entry.kind === 'reply');
  if (!reply || outcomes.length === 0) return undefined;
  const end = reply.calls.at(-1)!.end ?? reply.mark;
  if (outcomes.includes('stopped') || outcomes.includes('result-stopped'))
    return { fate: 'prompt-blocked', steps: [stepAt(end, 'a tool hook stopped the agent')] };
  if (!outcomes.every((each) => each === 'declined' || each === 'cancelled')) return undefined;
  return {
    fate: 'turn-cancelled',
    steps: [
      stepAt(end, `the user ${outcomes.includes('declined') ? 'declined' : 'cancelled'} a tool call`),
      ...(cutOff.fate === 'turn-cancelled' ? cutOff.steps.map(asDetail) : []),
    ],
  };
}

function endingOf(refusal: Refusal): Ending {
  const { event, kind, mark } = refusal;
  const text =
    event === 'BeforeAgent'
      ? 'a BeforeAgent hook kept the prompt from the model'
      : `a hook on ${event ?? REQUEST_EVENTS.join(' or ')} ${kind} the request`;
  return { fate: event ? 'prompt-blocked' : 'unfinished', steps: [stepAt(mark, text, true)], refusal };
}

function findRefusal(thread: Thread, turn: TurnEntries, last: Entry, later: Entry[]): Refusal | undefined {
  const { prompt, after, until } = turn;
  const notice = later.find(isHalt);
  const isInTurn = ({ at }: Mark): boolean => at >= last.mark.at && at < until;
  const dispatches = thread.sharesLog ? [] : (thread.launchAt(last.mark.at)?.dispatches ?? []);
  const traced = (events: string[]): Refusal | undefined => {
    const trace = thread.telemetry?.traces.find(
      ({ event, run }) =>
        events.includes(event) && isInTurn(run.start) && (run.didBlock || (prompt.isUnsent && (run.exitCode ?? 0) > 1)),
    );
    return trace && { event: trace.event, kind: trace.isStop ? 'stopped' : 'blocked', mark: trace.run.end!, notice };
  };

  if (prompt.isUnsent) {
    // A hook that has ended with no request after it has refused. One that is still running has done nothing yet.
    const isOver = until < Infinity || thread.isInteractive === false;
    const dispatch = dispatches.find(({ event, mark }) => event === 'BeforeAgent' && isInTurn(mark));
    const mark = notice?.mark ?? traced(['BeforeAgent'])?.mark ?? (isOver ? dispatch?.end : undefined);
    return mark && { event: 'BeforeAgent', kind: 'blocked', mark, notice };
  }

  const stop = dispatches.find(({ event, mark, stop }) => stop && REQUEST_EVENTS.includes(event) && isInTurn(mark));
  const ofRequest =
    traced(REQUEST_EVENTS) ?? (stop && { event: stop.event, kind: 'stopped', mark: stop.stop!, notice });
  if (ofRequest) return ofRequest;

  // The host records a prompt that BeforeAgent stopped, and leaves it. A request that a model hook stopped is withdrawn.
  if (last === prompt && !later.some(({ kind }) => kind === 'withdrawn')) {
    const isJustBefore = ({ at }: Mark): boolean => at > after && at <= prompt.mark.at;
    const mark =
      (notice?.kind === 'stopped' ? notice.mark : undefined) ??
      dispatches.find(({ event, mark }) => event === 'BeforeAgent' && isJustBefore(mark))?.stop ??
      thread.telemetry?.traces.find(
        ({ event, run, isStop }) => event === 'BeforeAgent' && isStop && isJustBefore(run.start),
      )?.run.end;
    if (mark)
      return {
        event: 'BeforeAgent',
        kind: 'stopped',
        mark: { ...mark, at: Math.max(mark.at, prompt.mark.at) },
        notice,
      };
  }
  if (!notice) return undefined;

  const { hooks, unseen } = thread.builder.config;
  const hooked = REQUEST_EVENTS.filter((event) => unseen.length > 0 || hooks.some((hook) => hook.event === event));
  const latest = dispatches.findLast(({ event, mark }) => REQUEST_EVENTS.includes(event) && isInTurn(mark));
  return {
    event: latest?.event ?? (hooked.length === 1 ? hooked[0] : undefined),
    kind: notice.kind,
    mark: notice.mark,
    notice,
  };
}
