import { RAISED, type Session } from '../../model/activity.js';
import { factAt, stepAt } from '../../model/evidence.js';
import { addCall, type CallOutcome } from './calls.js';
import { HOST } from './contracts.js';
import { cutOffOf, type Ending, endingAtCalls } from './endings.js';
import { isHalt, isMessage } from './records.js';
import { asDetail, type Due, noteWentAhead, settle, type Thread } from './thread.js';
import type { TurnEntries } from './turn-entries.js';

export const MODEL_EVENTS = ['PreCompress', 'BeforeModel', 'BeforeToolSelection', 'AfterModel'];

/** Opens the occasions of one turn. `modelEvents` are those of the per-request events that anyone has a hook on. */
export function addTurnOccasions(
  thread: Thread,
  session: Session,
  turn: TurnEntries,
  modelEvents: string[],
  isSubagent: boolean,
): void {
  const { prompt, rest, until } = turn;
  const cutOff = cutOffOf(thread, turn);
  const outcomes: CallOutcome[] = [];
  const callFate =
    { 'turn-cancelled': 'tool-interrupted', 'process-exited': 'process-exited' }[cutOff.fate] ?? 'unfinished';
  for (const entry of rest) {
    if (entry.kind !== 'reply') continue;
    outcomes.length = 0;
    for (const call of entry.calls)
      outcomes.push(addCall(thread, session, call, { fate: callFate, step: cutOff.steps.at(-1)!, until }));
  }
  const atCalls = endingAtCalls(turn, outcomes, cutOff);
  if (!prompt.isUnsent && cutOff.refusal?.event !== 'BeforeAgent')
    addRequests(thread, session, turn, modelEvents, atCalls ? undefined : cutOff);
  if (!isSubagent) addAgentEvents(thread, turn, atCalls ?? cutOff);
}

function addRequests(
  thread: Thread,
  session: Session,
  { prompt, rest, after, until }: TurnEntries,
  events: string[],
  cutOff: Ending | undefined,
): void {
  if (events.length === 0) return;
  const entries = [prompt, ...rest].filter(isMessage);
  entries.forEach(({ kind, mark }, index) => {
    const next = entries[index + 1];
    const reply = next?.kind === 'reply' ? next.mark : undefined;
    if (kind === 'reply' || (!reply && (next || !cutOff))) return;
    const asked = stepAt(mark, 'the host prepared a model request', true);
    const to = reply?.at ?? until;
    for (const event of events) {
      // Compression comes before the request is recorded, and telemetry dates a prompt earlier than that.
      const window: [number, number] =
        event === 'PreCompress' ? [entries[index - 1]?.mark.at ?? after, to] : [mark.at, to];
      const due = thread.expect(event, asked, window, session);
      if (event === 'PreCompress') due.occasion.subject = 'auto';
      if (!reply) settleUnanswered(thread, due, cutOff!);
      else if (event === 'AfterModel') settle(due, RAISED, stepAt(reply, 'the model answered'));
      else if (event === 'BeforeModel') noteWentAhead(due, reply);
    }
  });
}

function settleUnanswered(thread: Thread, due: Due, { fate, steps, refusal }: Ending): void {
  const { occasion } = due;
  if (refusal?.event === occasion.event) {
    if (refusal.notice) thread.effects.push({ ...refusal.notice, kind: 'refusal', occasion });
  } else if (occasion.event === 'AfterModel') settle(due, fate, ...steps);
  // It comes between the two model hooks, and no recording shows whether a refusal by the first skips it.
  else if (occasion.event === 'BeforeToolSelection' && refusal && refusal.event !== 'AfterModel')
    settle(due, 'unfinished', ...steps);
}

function addAgentEvents(thread: Thread, { prompt, rest, after, until }: TurnEntries, cutOff: Ending): void {
  const { session, chat, effects, isInteractive } = thread;
  const submitted = stepAt(prompt.mark, 'the user submitted a prompt');
  const retries = rest.filter((entry) => entry.kind === 'retry');
  const isDatedEarly = prompt.isUnsent || chat.isRebuilt;
  const before = thread.expect(
    'BeforeAgent',
    submitted,
    isDatedEarly ? [prompt.mark.at, until] : [after, (retries.at(-1) ?? prompt).mark.at],
  );
  const { refusal } = cutOff;
  if (!isDatedEarly && refusal?.event !== 'BeforeAgent') noteWentAhead(before, prompt.mark);
  if (prompt.context !== undefined)
    effects.push({ occasion: before.occasion, kind: 'context', mark: prompt.mark, text: prompt.context });
  if (refusal?.event === 'BeforeAgent' && refusal.notice)
    effects.push({ ...refusal.notice, kind: 'refusal', occasion: before.occasion });
  else if (prompt.isUnsent) {
    if (cutOff.fate !== 'prompt-blocked') settle(before, 'unfinished', ...cutOff.steps);
    else if (
      thread.launchAt(prompt.mark.at)?.routings.every((at) => at < prompt.mark.at || at >= until) &&
      (until < Infinity || thread.isInteractive === false)
    )
      before.occasion.facts = [factAt(prompt.mark, 'prompt-withheld')];
  }

  const sent = rest.filter(isMessage);
  const answer = sent.find(
    (entry, index) =>
      entry.kind === 'reply' && entry.calls.length === 0 && entry.hasText && sent[index + 1]?.kind !== 'results',
  );
  const end: Due = thread.expect('AfterAgent', asDetail(submitted), [(answer ?? sent.at(-1) ?? prompt).mark.at, until]);
  if (answer) settle(end, RAISED, stepAt(answer.mark, 'the model gave its final answer'));
  else settle(end, fateOfUnanswered(cutOff, isInteractive), ...cutOff.steps);
  // Coverage was reckoned at the prompt, but what counts is whether the log goes on past the end.
  const ended = end.occasion.steps.at(-1)!;
  end.occasion.logsEverySpawn &&= (thread.launchAt(ended.at)?.last.at ?? Infinity) > ended.at;
  const stop = answer && answer === sent.at(-1) ? rest.slice(rest.indexOf(answer)).find(isHalt) : undefined;
  if (stop) effects.push({ ...stop, kind: 'refusal', occasion: end.occasion });
  else if (answer && retries.length === 0 && !chat.isRebuilt) noteWentAhead(end, answer.mark);
  for (const { mark, text } of retries) effects.push({ occasion: end.occasion, kind: 'refusal', mark, text });

  if (end.occasion.fate === 'unfinished') return;
  const { process, turn } = end.occasion;
  thread.timeline.emit(
    HOST,
    'turn.ended',
    (answer && sent.at(-1)?.mark) ?? ended,
    { session, process, turn },
    { reason: answer ? 'completed' : refusal ? 'prompt-blocked' : cutOff.fate },
  );
}

/** A request that failed or was refused still ends its turn, unless a headless run exits over it. */
function fateOfUnanswered({ fate, refusal }: Ending, isInteractive: boolean | undefined): string {
  const isRequestRefused = refusal !== undefined && refusal.event !== 'BeforeAgent';
  if (fate !== 'model-error' && !isRequestRefused) return fate;
  if (isInteractive || refusal?.kind === 'blocked') return RAISED;
  if (isInteractive === undefined) return 'unfinished';
  return refusal ? 'prompt-blocked' : 'headless-model-error';
}
