import { type Occasion, RAISED } from '../../model/activity.js';
import { factAt, type Mark, markOf, type Step, stepAt } from '../../model/evidence.js';
import { preferring } from '../../model/lists.js';
import { abandonDispatch, closeDispatch, openDispatch, raise } from './dispatches.js';
import type { Batch, Call, Ending, LiveRun, SessionState } from './state.js';

/** Tools whose PreToolUse hooks can start after TOOL_STARTED. */
const CHECKED_LATE = new Set(['Bash', 'PowerShell', 'Agent', 'Task']);

export function openBatch(session: SessionState, mark: Mark): Batch {
  if (session.batch) return session.batch;
  const batch: Batch = {
    calls: [],
    requests: [],
    permissions: [],
    hookBlocks: [],
    endedCount: 0,
    dispatch: openDispatch(session.process, 'PreToolUse', mark, session, {
      acceptsUntil: Infinity,
      findOccasions: (live) => findCallsOf(live, batch),
    }),
  };
  return (session.batch = batch);
}

function findCallsOf({ run, debug, isListed }: LiveRun, { calls, dispatch }: Batch): Occasion[] {
  // A single call raises PreToolUse once. If a rule then denies it, a further lone spawn is PermissionDenied, which has no line.
  const [only] = calls;
  const isFurther = !isListed && run.hook.declarations.length === 0 && dispatch.runs[0]!.run !== run;
  if (isFurther && calls.length === 1 && only!.outcome === 'denied' && only!.started) {
    return [addToolOccasion(only!, 'PermissionDenied', stepAt(run.start, 'a permission rule denied the call'))];
  }
  let candidates = preferring(calls, ({ runsFromLine = Infinity }) => run.start.line! < runsFromLine);
  if (debug?.callId) candidates = preferring(candidates, ({ callId }) => callId === debug.callId);
  if (run.didBlock) candidates = preferring(candidates, ({ outcome }) => outcome === 'blocked');
  return candidates.map(({ pre }) => pre!);
}

export function addCall(session: SessionState, mark: Mark, tool: string): Call {
  const call: Call = {
    session,
    tool,
    callId: undefined,
    input: undefined,
    named: markOf(mark),
    started: undefined,
    runsFromLine: undefined,
    outcome: undefined,
    afterwards: [],
  };
  openBatch(session, mark).calls.push(call);
  return call;
}

export function identifyCall(call: Call, callId: string): void {
  call.callId = callId;
  call.session.process.workspace.calls.set(callId, call);
  if (call.startEvent) call.startEvent.fields.callId = callId;
}

/** The permission check of a call is over, one way or the other. */
export function passCheck(batch: Batch, mark: Mark): void {
  for (const live of batch.dispatch.runs) live.movedOn ??= mark;
  for (const dispatch of batch.permissions.splice(0)) closeDispatch(dispatch, mark);
  batch.dispatch.isWeak = batch.calls.every(({ started, runsFromLine }) => !started || runsFromLine !== undefined);
}

export function startCall(session: SessionState, mark: Mark, tool: string): void {
  const waiting = session.batch?.calls.find((call) => call.tool === tool && !call.started && !call.outcome);
  const call = waiting ?? addCall(session, mark, tool);
  call.started = markOf(mark);
  call.startEvent = session.process.emit('tool.started', mark, { tool, callId: call.callId }, session);
  if (CHECKED_LATE.has(tool)) passCheck(session.batch!, mark);
  else beginRunning(call, mark);
}

/** Without ToolManager lines, nothing marks the tool's return, so a spawn from here on can be PostToolUse. */
export function beginRunning(call: Call, mark: Mark): void {
  const { session } = call;
  if (call.runsFromLine !== undefined) return;
  call.runsFromLine = mark.line;
  if (session.batch) passCheck(session.batch, mark);
  if (call.callId) return;
  const open = (event: string, isWeak: boolean, findOccasions: () => Occasion[]): unknown =>
    call.afterwards.push(
      openDispatch(session.process, event, mark, session, {
        subject: call.tool,
        acceptsUntil: Infinity,
        isWeak,
        findOccasions,
      }),
    );
  open('PostToolUse', false, () => [call.post ?? notePost(call, RAISED, stepAt(mark, 'the tool ran'))]);
  open('PostToolUseFailure', true, () => [addToolOccasion(call, 'PostToolUseFailure', stepAt(mark, 'the tool ran'))]);
}

export function finishCall(call: Call, mark: Mark, hasThrown: boolean, durationMs: number): void {
  const { session } = call;
  beginRunning(call, mark);
  call.outcome = hasThrown ? 'threw' : 'returned';
  if (call.delegation?.completed)
    call.delegation.delivered = stepAt(mark, "the Agent call returned the subagent's result");
  emitEnd(call, mark, durationMs);
  const step = stepAt(mark, hasThrown ? 'the tool threw an error' : 'the tool returned');
  const post = notePost(call, hasThrown ? 'tool-threw' : RAISED, step);
  call.afterwards.push(
    raise(session.process, hasThrown ? addToolOccasion(call, 'PostToolUseFailure', step) : post, mark, session),
  );
}

/** The host logs the same line for a hook's block and for a permission rule; only the hook's own line tells them apart. */
export function refuseCall(call: Call, mark: Mark, block?: Step): void {
  beginRunning(call, mark);
  call.outcome = block ? 'blocked' : 'denied';
  if (call.started) emitEnd(call, mark);
  const post = notePost(
    call,
    block ? 'tool-blocked' : 'tool-denied',
    stepAt(mark, block ? 'the call was not run' : 'permission for the call was denied'),
  );
  if (block) post.steps.unshift(block);
}

/** TOOL_ENDED names no call, so the dispatches close together, once every finished call has had its line. */
export function endCall(session: SessionState, mark: Mark): void {
  const { batch } = session;
  const calls = batch?.calls.filter(({ started }) => started) ?? [];
  const finished = calls.filter(({ outcome }) => outcome);
  if (batch && ++batch.endedCount > finished.length) {
    const unreported = calls.find(({ outcome, callId }) => !outcome && !callId);
    if (!unreported) return;
    unreported.outcome = 'returned';
    emitEnd(unreported, mark);
    notePost(unreported, RAISED, stepAt(mark, 'the tool ended')).logsEverySpawn = false;
    finished.push(unreported);
  }
  if (batch && batch.endedCount < finished.length) return;
  const stale = batch
    ? []
    : session.process.dispatches.filter(
        (dispatch) => dispatch.session === session && dispatch.event.startsWith('PostToolUse'),
      );
  for (const { afterwards } of finished) for (const dispatch of afterwards) closeDispatch(dispatch, mark);
  for (const dispatch of stale) closeDispatch(dispatch, mark);
}

function emitEnd({ session, tool, callId, outcome }: Call, mark: Mark, durationMs?: number): void {
  session.process.emit('tool.ended', mark, { tool, callId, outcome, durationMs }, session);
}

function addToolOccasion(call: Call, event: string, step: Step): Occasion {
  const { session, tool, callId } = call;
  const { side } = session.process.workspace;
  const occasion = session.process.addOccasion(event, step, session);
  occasion.tool = occasion.subject = tool || undefined;
  if (!session.process.workspace.hasConditions) return occasion;
  occasion.toolInput =
    call.input ?? side.transcripts.get(session.model.id)?.calls.find((each) => each.callId === callId)?.input;
  const skips = side.debugFiles
    .get((session.process.main ?? session).model.id)
    ?.skips.filter((skip) => skip.tool === tool);
  if (skips?.length)
    occasion.facts = skips.map((skip) => factAt(skip, 'condition-skipped', { condition: skip.condition }));
  return occasion;
}

function notePost(call: Call, fate: string, step: Step): Occasion {
  call.post ??= addToolOccasion(call, 'PostToolUse', step);
  call.post.fate = fate;
  call.post.steps = [step];
  return call.post;
}

/** The model is asked again, the turn ends, or (with `ending`) the process does. */
export function closeBatch(session: SessionState, mark: Mark, ending?: Ending): void {
  const { batch } = session;
  if (!batch) return;
  const { calls, requests, dispatch } = batch;
  const request = requests[calls.length];
  if (request || (calls.length === 0 && dispatch.runs.length > 0)) {
    const inTranscript =
      session.process.workspace.side.transcripts
        .get(session.model.id)
        ?.calls.filter(({ itemId }) => itemId === request?.itemId) ?? [];
    addCall(
      session,
      request ?? dispatch.runs[0]!.run.start,
      inTranscript.length === 1 ? inTranscript[0]!.tool : '',
    ).isUnchecked = true;
  }
  session.batch = undefined;

  for (const call of calls) {
    call.pre = addToolOccasion(call, 'PreToolUse', stepAt(call.named, 'the model called a tool'));
    const isStraggler = requests.length === 0 && session.process.isVerbose;
    if (call.isUnchecked || isStraggler || (ending && call.started && call.runsFromLine === undefined))
      call.pre.logsEverySpawn = false;
    if (!call.outcome) settleUnfinished(call, mark, ending);
    else if (call.callId) session.process.workspace.calls.delete(call.callId);
  }
  const dispatches = [dispatch, ...batch.permissions];
  for (const { afterwards } of calls) dispatches.push(...afterwards);
  for (const each of dispatches) {
    if (ending) abandonDispatch(each, ending);
    // A cancelled call can return, and raise its hooks, after the turn has ended.
    else if (!each.occasion || !session.turn?.isCancelled || each.isSpent) closeDispatch(each, mark);
  }
  for (const { pre, wasUnprompted } of calls) {
    if (!batch.sandboxed || !wasUnprompted) continue;
    for (const run of pre!.runs)
      (run.facts ??= []).push(factAt(batch.sandboxed, 'sandbox-path'), factAt(wasUnprompted, 'not-prompted'));
  }
}

function settleUnfinished(call: Call, mark: Mark, ending: Ending | undefined): void {
  const { session } = call;
  const isCancelled = (session.process.main ?? session).turn?.isCancelled;
  if (ending?.kind === 'exited' && !isCancelled) notePost(call, 'process-exited', ending.step);
  else if (ending && ending.kind !== 'exited') notePost(call, 'log-ends', ending.step).asOf = ending.step.at;
  else if (isCancelled)
    notePost(call, 'tool-interrupted', stepAt(mark, 'the turn was cancelled before the tool returned'));
  else if (!call.started && !call.isUnchecked)
    notePost(call, 'tool-denied', stepAt(mark, 'the call was never approved'));
  else notePost(call, 'tool-unreported', stepAt(mark, 'the host went on'));
  call.post!.steps.unshift(stepAt(call.named, call.started ? 'the tool started' : 'the model called a tool'));
}
