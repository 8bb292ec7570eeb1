import { RAISED, type Session } from '../../model/activity.js';
import { factAt, type Mark, type Step, stepAt } from '../../model/evidence.js';
import { addCall, type CallOutcome } from './calls.js';
import { HOST } from './contracts.js';
import type { Entry } from './records.js';
import { asDetail, type Due, noteWentAhead, settle, type Thread } from './thread.js';

export const MODEL_EVENTS = ['PreCompress', 'BeforeModel', 'BeforeToolSelection', 'AfterModel'];

/** A prompt and the entries up to the next one. */
export interface TurnEntries {
  prompt: Extract<Entry, { kind: 'prompt' }>;
  rest: Entry[];
  /** The last moment known to precede the prompt, and the next prompt's time. */
  after: number;
  until: number;
}

/** How a turn ended, or why it did not. */
interface Ending {
  fate: string;
  steps: Step[];
}

/** Opens the occasions of one turn. `modelEvents` are those of the per-request events that anyone has a hook on. */
export function addTurnOccasions(
  thread: Thread,
  session: Session,
  turn: TurnEntries,
  modelEvents: string[],
  isSubagent: boolean,
): void {
  const { prompt, rest, until } = turn;
  const last = rest.findLast(({ kind }) => kind === 'reply' || kind === 'results' || kind === 'retry') ?? prompt;
  let cutOff = cutOffOf(thread, turn, last);
  const outcomes: CallOutcome[] = [];
  const callFate =
    { 'turn-cancelled': 'tool-interrupted', 'process-exited': 'process-exited' }[cutOff.fate] ?? 'unfinished';
  for (const entry of rest) {
    if (entry.kind !== 'reply') continue;
    outcomes.length = 0;
    for (const call of entry.calls)
      outcomes.push(addCall(thread, session, call, { fate: callFate, step: cutOff.steps.at(-1)!, until }));
  }
  const wasHalted =
    outcomes.includes('stopped') ||
    (outcomes.length > 0 && outcomes.every((each) => ['declined', 'cancelled'].includes(each)));
  if (wasHalted) {
    const end = rest.findLast((entry) => entry.kind === 'reply')!.calls.at(-1)!.end ?? last.mark;
    const notice = cutOff.fate === 'turn-cancelled' ? cutOff.steps.map(asDetail) : [];
    cutOff = outcomes.includes('stopped')
      ? { fate: 'prompt-blocked', steps: [stepAt(end, 'a tool hook stopped the agent')] }
      : {
          fate: 'turn-cancelled',
          steps: [
            stepAt(end, `the user ${outcomes.includes('declined') ? 'declined' : 'cancelled'} a tool call`),
            ...notice,
          ],
        };
  }
  if (!prompt.isUnsent) addRequests(thread, session, turn, modelEvents, wasHalted ? undefined : cutOff);
  if (!isSubagent) addAgentEvents(thread, turn, cutOff);
}

/** What became of the turn, supposing that `last` was never followed by a final answer. */
function cutOffOf(thread: Thread, { prompt, rest, until }: TurnEntries, last: Entry): Ending {
  const isAfter = ({ at }: Mark): boolean => at >= last.mark.at && at < until;
  const notice = (kind: Entry['kind']): Mark | undefined =>
    rest.find((entry) => entry.kind === kind && isAfter(entry.mark))?.mark;
  const cancelled = notice('cancelled');
  if (cancelled) return { fate: 'turn-cancelled', steps: [stepAt(cancelled, 'the user cancelled the turn')] };

  if (prompt.isUnsent) {
    // A hook that has ended with no request after it has refused. One that is still running has done nothing yet.
    const traced = thread.telemetry?.traces.find(
      ({ event, run }) => event === 'BeforeAgent' && isAfter(run.start) && (run.didBlock || (run.exitCode ?? 0) > 1),
    );
    const dispatch = thread
      .launchAt(prompt.mark.at)
      ?.dispatches.find(({ event, mark }) => event === 'BeforeAgent' && isAfter(mark));
    const isOver = until < Infinity || thread.isInteractive === false;
    const block =
      notice('blocked') ?? traced?.run.end ?? thread.stderr?.blocks[0]?.mark ?? (isOver ? dispatch?.end : undefined);
    return block
      ? {
          fate: 'prompt-blocked',
          steps: [
            stepAt(
              { ...block, at: isAfter(block) ? block.at : prompt.mark.at },
              'a BeforeAgent hook kept the prompt from the model',
              true,
            ),
          ],
        }
      : { fate: 'unfinished', steps: [stepAt(prompt.mark, 'nothing shows that the prompt reached the model', true)] };
  }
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
        ? stepAt(withdrawn, 'the host withdrew the request, as it does after a model error or a cancellation')
        : stepAt(last.mark, 'the record of the turn stops', true),
    ],
  };
}

function addRequests(
  thread: Thread,
  session: Session,
  { prompt, rest, after, until }: TurnEntries,
  events: string[],
  cutOff: Ending | undefined,
): void {
  if (events.length === 0) return;
  const entries = [prompt, ...rest].filter(({ kind }) => ['prompt', 'retry', 'results', 'reply'].includes(kind));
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
      if (event === 'AfterModel') {
        if (reply) settle(due, RAISED, stepAt(reply, 'the model answered'));
        else settle(due, cutOff!.fate, ...cutOff!.steps);
      }
      if (reply && event === 'BeforeModel') noteWentAhead(due, reply);
    }
  });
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
  if (!isDatedEarly) noteWentAhead(before, prompt.mark);
  if (prompt.context !== undefined)
    effects.push({ occasion: before.occasion, kind: 'context', mark: prompt.mark, text: prompt.context });
  if (prompt.isUnsent) {
    const block = rest.find((entry) => entry.kind === 'blocked') ?? thread.stderr?.blocks[0];
    if (block && 'text' in block)
      effects.push({
        occasion: before.occasion,
        kind: 'refusal',
        mark: { ...block.mark, at: prompt.mark.at },
        text: block.text,
      });
    else if (cutOff.fate !== 'prompt-blocked') settle(before, 'unfinished', ...cutOff.steps);
    else if (
      thread.launchAt(prompt.mark.at)?.routings.every((at) => at < prompt.mark.at || at >= until) &&
      (until < Infinity || thread.isInteractive === false)
    )
      before.occasion.facts = [factAt(prompt.mark, 'prompt-withheld')];
  }

  const sent = rest.filter(({ kind }) => kind === 'reply' || kind === 'results' || kind === 'retry');
  const answer = sent.find(
    (entry, index) =>
      entry.kind === 'reply' && entry.calls.length === 0 && entry.hasText && sent[index + 1]?.kind !== 'results',
  );
  const end: Due = thread.expect('AfterAgent', asDetail(submitted), [(answer ?? sent.at(-1) ?? prompt).mark.at, until]);
  if (answer) settle(end, RAISED, stepAt(answer.mark, 'the model gave its final answer'));
  else if (cutOff.fate !== 'model-error') settle(end, cutOff.fate, ...cutOff.steps);
  else
    settle(
      end,
      isInteractive ? RAISED : isInteractive === false ? 'headless-model-error' : 'unfinished',
      ...cutOff.steps,
    );
  // Coverage was reckoned at the prompt, but what counts is whether the log goes on past the end.
  const ended = end.occasion.steps.at(-1)!;
  end.occasion.logsEverySpawn &&= (thread.launchAt(ended.at)?.last.at ?? Infinity) > ended.at;
  if (answer && retries.length === 0 && !chat.isRebuilt) noteWentAhead(end, answer.mark);
  for (const { mark, text } of retries) effects.push({ occasion: end.occasion, kind: 'refusal', mark, text });

  if (end.occasion.fate === 'unfinished') return;
  const { process, turn } = end.occasion;
  thread.timeline.emit(
    HOST,
    'turn.ended',
    (answer && sent.at(-1)?.mark) ?? ended,
    { session, process, turn },
    { reason: answer ? 'completed' : cutOff.fate },
  );
}

export function splitTurns(entries: Entry[], began: number): TurnEntries[] {
  const turns: TurnEntries[] = [];
  let after = began;
  for (const entry of entries) {
    const current = turns.at(-1);
    if (entry.kind === 'prompt') {
      if (current) current.until = entry.mark.at;
      turns.push({ prompt: entry, rest: [], after, until: Infinity });
    } else current?.rest.push(entry);
    if (entry.kind !== 'start-context') after = entry.mark.at;
  }
  return turns;
}
