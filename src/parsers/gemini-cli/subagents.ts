import type { Delegation } from '../../model/activity.js';
import { stepAt } from '../../model/evidence.js';
import { HOST } from './contracts.js';
import { type Call, callsIn, type Chat } from './records.js';
import { settle, type Thread } from './thread.js';
import { splitTurns } from './turn-entries.js';
import { addTurnOccasions } from './turns.js';

/** Adds a thread's subagents, and the errand of each. */
export function addSubagents(thread: Thread, modelEvents: string[]): void {
  const { timeline, session: parent, children } = thread;
  const errands = new Map<Call, Chat | undefined>(
    callsIn(thread.chat)
      .filter(({ agentId }) => agentId)
      .map((call) => [call, undefined]),
  );
  const unnamed = callsIn(thread.chat).filter(({ tool, agentId }) => tool === 'invoke_agent' && !agentId);
  for (const chat of children) {
    // A call names its subagent only once it has returned.
    const call =
      [...errands.keys()].find(({ agentId }) => agentId === chat.id) ??
      unnamed.find(
        (each) => !errands.has(each) && each.start.at <= chat.first.at && chat.first.at <= (each.end?.at ?? Infinity),
      );
    if (call) errands.set(call, chat);
    const session = timeline.addSession(parent.config, chat.id, chat.first, {
      parent,
      agent: call?.agent,
      process: thread.processAt(chat.first.at),
    });
    session.last = chat.last;
    session.unobserved = [...parent.unobserved!, 'PreCompress', 'Notification'];
    for (const turn of splitTurns(chat.entries, chat.first.at))
      addTurnOccasions(
        thread,
        session,
        { ...turn, until: Math.min(turn.until, call?.end?.at ?? Infinity) },
        modelEvents,
        true,
      );
    for (const event of ['SessionStart', 'BeforeAgent', 'AfterAgent', 'SessionEnd']) {
      const due = thread.expect(
        event,
        stepAt(chat.first, 'a subagent did this work'),
        [chat.first.at, chat.first.at],
        session,
      );
      settle(due, 'subagent-scope');
      due.occasion.isPrivate = due.isRuledOut = true;
    }
  }
  for (const [call, chat] of errands) addDelegation(thread, call, chat);
}

function addDelegation(thread: Thread, call: Call, child: Chat | undefined): void {
  const { timeline, session: parent, chat } = thread;
  const { start, end, agent, termination, status } = call;
  const task = child?.id ?? call.agentId!;
  const finished =
    child && callsIn(child).find((each) => each.tool === 'complete_task' && each.status === 'success')?.end;
  const completion = finished ?? (termination === 'GOAL' ? end : undefined);
  const next = end && chat.entries.find(({ mark }) => mark.at >= end.at);
  const delegation: Delegation = {
    parent,
    childId: task,
    agent,
    turn: thread.turnAt(start.at),
    spawned: stepAt(start, `the model handed work to ${agent ?? 'a subagent'}`),
    showsCompletion: child !== undefined || end !== undefined,
    showsDelivery: true,
  };
  if (completion) delegation.completed = stepAt(completion, 'the subagent finished');
  else if (end) delegation.failed = stepAt(end, `the subagent ended without an answer (${termination ?? status})`);
  if (completion && end && status === 'success') delegation.mailed = stepAt(end, 'the call returned its result');
  if (delegation.mailed && next?.kind === 'results')
    delegation.delivered = stepAt(next.mark, "the result went to the parent's model");
  timeline.delegations.push(delegation);

  const owner = { session: parent, process: thread.processAt(start.at), turn: delegation.turn };
  timeline.emit(HOST, 'task.started', start, owner, { task, type: 'agent', command: agent });
  if (end)
    timeline.emit(HOST, 'task.ended', end, owner, {
      task,
      type: 'agent',
      outcome: completion ? 'completed' : 'failed',
      durationMs: end.at - start.at,
    });
}
