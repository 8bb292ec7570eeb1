import type { Session } from '../../model/activity.js';
import { type Step, stepAt } from '../../model/evidence.js';
import type { CallOutcome, CallResult, Entry } from './entries.js';
import type { Dispatch, Raising, Stage } from './stage.js';

export interface Call {
  step: Step;
  tool: string;
  agentType?: string;
  raising: Raising;
  before: Dispatch;
}

/** In an outline, a call is dated by its work alone, and its hooks lie this far to either side. */
const OUTLINE_REACH_MS = 60_000;

const ENDINGS: Record<CallOutcome, { text: string; fate?: string; isEarly?: boolean }> = {
  ok: { text: 'the call succeeded' },
  failed: { text: 'the tool failed', fate: 'tool-failed' },
  invalid: { text: 'the host rejected its input', fate: 'input-invalid', isEarly: true },
  'path-denied': { text: 'a deny rule covered its path', fate: 'path-denied', isEarly: true },
  'rule-denied': { text: 'the permission settings denied it', fate: 'tool-denied' },
  unapproved: { text: 'it needed an approval that nobody gave', fate: 'tool-denied' },
  refused: { text: 'the user refused it', fate: 'tool-denied' },
  blocked: { text: 'a hook blocked it', fate: 'tool-blocked' },
  interrupted: { text: 'the user interrupted it', fate: 'tool-interrupted' },
  unclear: { text: 'it ended in an error of a kind that the files do not give', fate: 'unsettled' },
};

/** The occasions of tool calls, in a session and its subagents. */
export class ToolCalls {
  private readonly open = new Map<string, Call>();

  constructor(private readonly stage: Stage) {}

  find(callId: string | undefined): Call | undefined {
    return callId === undefined ? undefined : this.open.get(callId);
  }

  start(entry: Entry & { kind: 'call' }, session: Session): void {
    const { stage } = this;
    const { callId, tool, input, agentId, agentType } = entry;
    if (this.open.has(callId)) return;
    const step = stepAt(entry, `${agentId ? 'a subagent' : 'the model'} called ${tool}`);
    const raising: Raising = {
      session,
      subject: tool,
      tool,
      toolInput: input,
      callId,
      agentId,
      turn: stage.session.turns.length || undefined,
    };
    const from = stage.isOutline
      ? Math.max(entry.at - OUTLINE_REACH_MS, stage.session.turns.at(-1)?.start.at ?? 0)
      : entry.at;
    const before = stage.raise('PreToolUse', step, { ...raising, from, to: stage.debug?.work.get(callId)?.from });
    this.open.set(callId, { step, tool, agentType, raising, before });
    stage.emit('tool.started', entry, { tool, callId }, session);
  }

  end(entry: Entry & CallResult): void {
    const { stage } = this;
    const { callId, outcome, wasAsked, at } = entry;
    const call = this.open.get(callId);
    if (!call) return;
    this.open.delete(callId);
    const { text, fate, isEarly } = ENDINGS[outcome];
    const step = stepAt(entry, text);
    const { before, tool } = call;
    before.to = Math.min(before.to, at);
    if (isEarly) Object.assign(before.occasion, { fate, steps: [call.step, step] });
    if (wasAsked)
      stage.raise('PermissionRequest', stepAt({ ...entry, at: before.to }, 'it needed approval', true), {
        ...call.raising,
        before: [call.step],
        from: call.step.at,
        to: before.to,
      });
    else if (wasAsked === undefined) stage.overlook('PermissionRequest');

    const after = {
      ...call.raising,
      before: [call.step],
      from: stage.debug?.work.get(callId)?.to ?? call.step.at,
      to: stage.isOutline ? at + OUTLINE_REACH_MS : at,
    };
    stage.raise('PostToolUse', step, { ...after, fate });
    if (fate) stage.raise('PostToolUseFailure', step, { ...after, fate: outcome === 'failed' ? undefined : fate });
    stage.emit('tool.ended', entry, { tool, callId, outcome, durationMs: at - call.step.at }, call.raising.session);
  }

  /** Settles the calls that will get no result now; by default those of subagents too. */
  abandon(step: Step, fate: string, mainOnly = false): void {
    for (const [callId, call] of this.open) {
      if (mainOnly && call.raising.agentId) continue;
      this.open.delete(callId);
      call.before.to = Math.min(call.before.to, step.at);
      this.stage.overlook('PermissionRequest');
      for (const event of ['PostToolUse', 'PostToolUseFailure'])
        this.stage.raise(event, step, { ...call.raising, before: [call.step], fate, from: call.step.at, to: step.at });
    }
  }
}
