import { type Occasion, RAISED } from '../../model/activity.js';
import { type Mark, type Step, stepAt } from '../../model/evidence.js';
import type { Due, Scene } from './scene.js';
import type { Call, CallResult, TurnRecord } from './threads.js';

/** Why SessionStart is due in a turn; the source is missing where the files do not tell. */
export interface Opening {
  source?: string;
}

const CALL_FATES: Record<CallResult, [fate: string, story: string]> = {
  returned: [RAISED, 'it returned'],
  blocked: ['tool-blocked', 'a PreToolUse hook blocked the call'],
  denied: ['tool-denied', 'approval was refused'],
  failed: ['tool-failed', 'the tool failed'],
  background: ['still-running', 'the command went on in the background'],
  aborted: ['tool-interrupted', 'the turn was interrupted before it returned'],
  unclear: ['end-unseen', 'nothing shows whether the host took its result'],
};

/** The turn closed with nothing in it, as it does when a hook drops the prompt. */
export function isEmptied({ prompts, lastReply, end, gap }: TurnRecord): boolean {
  return prompts.length === 0 && !lastReply && !gap && end?.how === 'completed';
}

/** `next` is the start of the following turn. */
export function addOccasions(
  scene: Scene,
  opening: Opening | undefined,
  isCompaction: boolean,
  next: Mark | undefined,
): void {
  const { turn } = scene;
  if (opening) addOpening(scene, opening);
  if (!isCompaction) addPrompts(scene);
  for (const call of turn.calls) addCall(scene, call, next);
  addCompactions(scene, isCompaction);
  if (!isCompaction) addEnding(scene, next);
  if (turn.end?.how === 'interrupted') {
    // A shutdown aborts a turn in the same words, and `exec` may be gone before it prints the run.
    const isWatched = scene.capture?.kind === 'app-server' && scene.capture.isWhole;
    addForMainThread(scene, 'Interrupt', stepAt(turn.end, 'the turn was interrupted'), { logsEverySpawn: isWatched });
  }
  if (turn.isExec && turn.end)
    scene.add('SessionEnd', stepAt(turn.end, 'codex exec finished its turn and shut down', true), { subject: 'other' });
  else if (turn.isExec && next) scene.add('SessionEnd', diedBefore(next), { subject: 'other', fate: 'process-exited' });
}

const diedBefore = (next: Mark): Step => stepAt(next, 'the process ended with the turn still open', true);

/** A child thread raises none of the events of a session. */
function addForMainThread(
  scene: Scene,
  event: string,
  step: Step,
  details: Partial<Occasion> = {},
  pause?: Due['pause'],
): void {
  if (!scene.isChild) scene.add(event, step, details, { pause });
  else
    scene.add(event, step, {
      fate: 'in-child',
      isPrivate: true,
      steps: [stepAt(scene.thread.first, 'the thread began as a child'), step],
    });
}

function addOpening(scene: Scene, { source }: Opening): void {
  const { turn, thread } = scene;
  const story = {
    startup: 'the thread began',
    resume: 'the thread was resumed',
    compact: 'a prompt followed a compaction',
  }[source ?? ''];
  const step = stepAt(turn.start, story ?? 'the thread began or was resumed', source !== 'startup');
  const pause: Due['pause'] = turn.prompts[0] && [turn.start, turn.prompts[0]];
  addForMainThread(scene, 'SessionStart', step, { subject: source }, pause);
  if (!scene.isChild) return;
  addForMainThread(scene, 'SessionEnd', stepAt(thread.last, 'its records end'));
  scene.add('SubagentStart', stepAt(turn.start, 'a child thread began'), { subject: thread.agentType });
}

function addPrompts(scene: Scene): void {
  const { turn, isChild } = scene;
  turn.prompts.forEach((prompt, index) => {
    const step = stepAt(prompt, index === 0 ? 'a prompt was submitted' : 'a further prompt steered the turn');
    scene.add(
      'UserPromptSubmit',
      step,
      { isPrivate: isChild },
      { pause: index === 0 ? [turn.start, prompt] : undefined },
    );
  });
  if (turn.prompts.length > 0 || turn.gap) return;
  if (isChild) addForMainThread(scene, 'UserPromptSubmit', stepAt(turn.start, 'it got its task as a message'));
  else if (isEmptied(turn))
    scene.add(
      'UserPromptSubmit',
      stepAt(turn.start, 'a prompt was submitted', true),
      {},
      { pause: [turn.start, turn.end!] },
    );
  else if (!turn.lastReply)
    scene.add('UserPromptSubmit', stepAt(turn.start, 'the turn began, but its prompt was never recorded'), {
      fate: 'end-unseen',
    });
}

function addCall(scene: Scene, call: Call, next: Mark | undefined): void {
  const { turn, capture } = scene;
  const { tool, input: toolInput, start, executed, end } = call;
  const called = stepAt(start, `the model called ${tool ?? 'a tool'}`);
  const details = { subject: tool, tool, toolInput };
  // How the host treats the failures of other tools has not been recorded.
  const isFamiliar = /^(?:Bash|apply_patch)$/.test(tool ?? '') && call.result !== 'failed';
  const add = (event: string, step: Step, more: Partial<Occasion>, pause?: Due['pause']): void => {
    const { occasion } = scene.add(
      event,
      step,
      { ...details, ...more },
      { call, pause: call.isEntangled ? undefined : pause },
    );
    occasion.logsEverySpawn &&= isFamiliar;
  };

  const isAsked =
    capture?.kind === 'app-server' && capture.isWhole
      ? capture.approvals.has(call.id ?? '') ||
        capture.runs.some(({ event, callId }) => event === 'PermissionRequest' && callId === call.id)
      : call.result !== 'blocked' &&
        (call.hasForeignRefusal === true ||
          (turn.mayAskApproval === true && (call.wantsApproval === true || call.result === 'denied')));
  add('PreToolUse', called, {}, executed && !isAsked ? [start, { ...executed, at: executed.from }] : undefined);
  if (isAsked) add('PermissionRequest', stepAt(start, `the ${tool ?? 'tool'} call needed approval`, true), {});

  const result = call.result ?? (turn.end?.how === 'interrupted' && !executed ? 'aborted' : undefined);
  const [fate, story] = CALL_FATES[result ?? 'unclear'];
  const isLost = !result && !executed && scene.isCutOff && next;
  const step = isLost ? diedBefore(next) : stepAt(end ?? turn.end ?? start, story);
  add(
    'PostToolUse',
    step,
    { fate: isLost ? 'process-exited' : fate, steps: [called, step] },
    executed && end && [executed, end],
  );
}

function addCompactions(scene: Scene, isManual: boolean): void {
  const { turn, capture } = scene;
  const subject = isManual ? 'manual' : 'auto';
  const compactions = [...turn.compactions];
  const stopped = capture?.runs.findLast(
    ({ event, status }) => event === 'PreCompact' && (status === 'stopped' || status === 'blocked'),
  );
  if (isManual ? compactions.length === 0 : stopped && turn.end?.how !== 'completed')
    compactions.push({ ...turn.start, isDone: false });

  for (const compaction of compactions) {
    const began = stepAt(
      isManual ? turn.start : compaction,
      `${isManual ? 'a manual' : 'an automatic'} compaction began`,
      true,
    );
    const before = scene.add('PreCompact', began, { subject });
    const after = (fate: string, step: Step): unknown =>
      scene.add('PostCompact', step, { subject, fate, steps: [began, step] });
    const { end } = turn;
    if (compaction.isDone && !isManual && !scene.isChild && (turn.lastReply?.at ?? 0) >= compaction.at)
      scene.add('SessionStart', stepAt(compaction, 'the turn went on after a compaction', true), {
        subject: 'compact',
      });
    if (compaction.isDone) after(RAISED, stepAt(compaction, 'the history was compacted'));
    else if (stopped && end) after('turn-stopped', stepAt(end, 'a PreCompact hook stopped it'));
    else if (end?.how === 'error') after('model-error', stepAt(end, 'the request to the model failed'));
    else if (end?.how !== 'interrupted') after('end-unseen', stepAt(end ?? began, 'nothing shows that it finished'));
    else if (capture?.isWhole || (scene.selected(before).length === 0 && scene.settings.config.unseen.length === 0))
      after('turn-interrupted', stepAt(end, 'it was interrupted'));
    else after('end-unseen', stepAt(end, 'either the user or a PreCompact hook stopped it'));
  }
}

function addEnding(scene: Scene, next: Mark | undefined): void {
  const { turn, thread, isChild } = scene;
  const [fate, step] = endingOf(scene, next);
  const details = { fate, steps: [{ ...stepAt(turn.start, 'the turn began'), isDetail: true }, step] };
  const pause: Due['pause'] = turn.lastReply && turn.end && [turn.lastReply, turn.end];
  addForMainThread(scene, 'Stop', step, details, pause);
  if (isChild) scene.add('SubagentStop', step, { ...details, subject: thread.agentType }, { pause });
}

function endingOf({ turn, capture, isChild, isCutOff }: Scene, next: Mark | undefined): [string, Step] {
  const {
    end,
    continuations: [continuation],
  } = turn;
  if (isEmptied(turn) && !isChild)
    return ['prompt-blocked', stepAt(end!, 'a hook dropped the prompt, and the turn closed empty', true)];
  if (end?.how === 'completed') return [RAISED, stepAt(end, 'the turn completed')];
  // However the turn ended later, its hooks had run once.
  const reached = continuation ?? capture?.runs.find(({ event }) => event.endsWith('Stop'))?.start;
  if (reached) return [RAISED, stepAt(reached, 'the model finished its answer', true)];
  if (end?.how === 'error') return ['model-error', stepAt(end, 'the request to the model failed')];
  if (end && capture?.runs.some(({ event, status }) => event.endsWith('Compact') && status === 'stopped'))
    return ['turn-stopped', stepAt(end, 'a compaction hook aborted the turn')];
  if (end) return ['turn-interrupted', stepAt(end, 'the turn was interrupted')];
  if (isCutOff && next) return ['process-exited', diedBefore(next)];
  return ['end-unseen', stepAt(turn.lastReply ?? turn.start, 'the records stop before the turn closes')];
}
