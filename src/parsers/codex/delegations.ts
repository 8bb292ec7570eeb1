import type { Delegation, Session } from '../../model/activity.js';
import { type Mark, type Step, stepAt } from '../../model/evidence.js';
import type { Errand, Thread } from './threads.js';

const told = (mark: Mark | undefined, text: string): Step | undefined => mark && stepAt(mark, text);

export function toDelegation(
  errand: Errand,
  parent: Thread,
  child: Thread,
  session: Session,
  turn: number | undefined,
): Delegation {
  const { spawned, interrupted } = errand;
  const lastTurn = child.turns.at(-1);
  const end = lastTurn?.end;
  // The child's own records say most, and a later task replaces an earlier one.
  const isToldByChild = lastTurn !== undefined && (end !== undefined || child.turns.length > 1);
  const answered = isToldByChild ? (end?.how === 'completed' ? end : undefined) : errand.completed;
  const failed =
    end?.how === 'error'
      ? stepAt(end, "the child's request to the model failed")
      : told(answered ? undefined : (end ?? interrupted), 'the child was interrupted');
  const sinceLastTask = (mark: Mark | undefined): Mark | undefined =>
    !failed && mark && mark.at >= (lastTurn?.start.at ?? 0) ? mark : undefined;
  const delivered = sinceLastTask(errand.delivered);
  const mailed = sinceLastTask(errand.mailed ?? errand.completed);
  return {
    parent: session,
    childId: child.id,
    agent: child.agentType,
    turn,
    spawned: stepAt(spawned, `the parent spawned ${errand.path ?? 'a child'}`),
    completed: told(answered ?? mailed ?? delivered, 'the child gave its final answer'),
    failed,
    mailed: told(mailed, "the result was posted to the parent's mailbox"),
    wait: parent.waits.findLast(({ at }) => at >= spawned.at),
    parentIdle: told(parent.turns.at(-1)?.end, "the parent's last turn ended"),
    delivered: told(delivered, "the result was put before the parent's model"),
    showsCompletion: child.detail !== 'name' || (parent.detail === 'rollout' && errand.path !== undefined),
    showsDelivery: parent.detail === 'rollout' || errand.isTraced === true,
  };
}
