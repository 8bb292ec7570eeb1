import { HOST } from './contracts.js';
import type { Scene } from './scene.js';
import type { CallResult } from './threads.js';

const TOOL_OUTCOMES: Record<CallResult, string> = {
  returned: 'returned',
  background: 'returned',
  unclear: 'returned',
  failed: 'threw',
  blocked: 'blocked',
  denied: 'denied',
  aborted: 'interrupted',
};

/** Puts what the host did in a turn on the timeline. Runs are announced as they are found. */
export function emitActivity({ timeline, owner, turn }: Scene, isManualCompaction: boolean): void {
  for (const { id: callId, tool, input, start, end, result, detached } of turn.calls) {
    const returned = detached ?? end;
    timeline.emit(HOST, 'tool.started', start, owner, { tool, callId });
    if (returned && result)
      timeline.emit(HOST, 'tool.ended', returned, owner, {
        tool,
        callId,
        outcome: TOOL_OUTCOMES[result],
        durationMs: returned.at - start.at,
      });
    if (!detached) continue;
    const task = { task: callId, type: 'command' };
    timeline.emit(HOST, 'task.started', detached, owner, { ...task, command: input });
    if (end && result === 'returned')
      timeline.emit(HOST, 'task.ended', end, owner, {
        ...task,
        outcome: 'completed',
        durationMs: end.at - detached.at,
      });
  }
  for (const mark of isManualCompaction ? [turn.start] : turn.compactions)
    timeline.emit(HOST, 'compaction.started', { ...mark, isDerived: true }, owner, {
      trigger: isManualCompaction ? 'manual' : 'auto',
    });
}
