import type { Delegation, Session } from '../../model/activity.js';
import { markOf, type Step, stepAt } from '../../model/evidence.js';
import type { CallResult, Entry } from './entries.js';
import type { Dispatch, Stage } from './stage.js';
import type { Call, ToolCalls } from './tool-calls.js';

/** From the `.meta.json` beside a subagent's transcript, or from the result of the call that started it. */
export interface Lineage {
  agentType?: string;
  callId?: string;
}

interface Child {
  /** Missing when its transcript is. */
  session?: Session;
  delegation: Delegation;
  isRunning: boolean;
  start?: Dispatch;
  stop?: Dispatch;
}

const CHILD_EVENTS = [
  'PreToolUse',
  'PostToolUse',
  'PostToolUseFailure',
  'PermissionRequest',
  'SubagentStart',
  'SubagentStop',
  'tool.started',
  'tool.ended',
];

/** A session's subagents and background commands. */
export class Subagents {
  private readonly children = new Map<string, Child>();
  private readonly commands = new Map<string, number>();

  constructor(
    private readonly stage: Stage,
    private readonly calls: ToolCalls,
    /** Has an item for each subagent whose transcript is at hand. */
    private readonly lineages: Map<string, Lineage>,
  ) {}

  /** Takes an entry of a subagent's own transcript. */
  take(entry: Entry, agentId: string): void {
    const { stage, calls } = this;
    const child =
      this.children.get(agentId) ?? this.spawn(agentId, entry, calls.find(this.lineages.get(agentId)?.callId));
    const session = (child.session ??= this.openSession(child, agentId, entry));
    session.last = markOf(entry);
    if (child.start && entry.kind !== 'prompt') child.start.to = Math.min(child.start.to, entry.at);
    if (child.stop && ['call', 'prompt', 'feedback'].includes(entry.kind)) {
      child.stop.to = Math.min(child.stop.to, entry.at);
      child.isRunning = true;
      child.delegation.completed = undefined;
      if (entry.kind === 'prompt') child.stop = undefined;
    }
    if (entry.kind === 'call') calls.start(entry, session);
    else if (entry.kind === 'result') this.takeResult(entry);
    else if (entry.kind === 'reply' && entry.isFinal)
      this.complete(child, stepAt(entry, 'the subagent gave its final answer'));
    else if (entry.kind === 'interrupt') this.fail(child, stepAt(entry, 'the user interrupted it'), 'turn-interrupted');
    else if (entry.kind === 'api-error') this.fail(child, stepAt(entry, 'an API error ended it'), 'unsettled');
    else if (entry.kind === 'turn-limit' || entry.kind === 'halt')
      this.fail(child, stepAt(entry, 'it was stopped before a final answer'), 'unsettled');
    else if (entry.kind === 'compaction') stage.overlook('PreCompact', 'PostCompact');
  }

  /** Ends a call, and notes the subagent or background command that it started. */
  takeResult(entry: Entry & CallResult): void {
    const { childId, taskId, isBackground, callId, outcome } = entry;
    const call = this.calls.find(callId);
    this.calls.end(entry);
    if (taskId) {
      this.commands.set(taskId, entry.at);
      this.stage.emit('task.started', entry, { task: taskId, type: 'shell', command: call?.raising.toolInput });
    }
    if (call?.tool !== 'Agent' && call?.tool !== 'Task') return;
    const id = childId ?? [...this.lineages].find(([, lineage]) => lineage.callId === callId)?.[0];
    if (id === undefined)
      return ['ok', 'failed', 'interrupted', 'unclear'].includes(outcome)
        ? this.stage.overlook(...CHILD_EVENTS)
        : undefined;
    const child = this.children.get(id) ?? this.spawn(id, entry, call);
    if (isBackground) return;
    if (outcome === 'interrupted')
      return this.fail(child, stepAt(entry, 'the user interrupted it'), 'turn-interrupted');
    if (outcome !== 'ok') return this.fail(child, stepAt(entry, 'its call ended in an error'), 'unsettled');
    if (!child.delegation.failed) this.complete(child, stepAt(entry, 'the subagent finished'), child.session?.last.at);
    if (child.stop) child.stop.to = entry.at;
    child.delegation.delivered = stepAt(entry, 'the result of the call gave the parent its answer');
  }

  takeNotice(entry: Entry & { kind: 'notice' }): void {
    const { taskId = '', status, isQueued } = entry;
    const startedAt = this.commands.get(taskId);
    if (startedAt !== undefined) {
      this.commands.delete(taskId);
      this.stage.emit('task.ended', entry, {
        task: taskId,
        type: 'shell',
        outcome: status,
        durationMs: entry.at - startedAt,
      });
    }
    const child = this.children.get(taskId);
    if (!child) return;
    if (status === 'completed' && !child.delegation.failed)
      this.complete(child, stepAt(entry, 'the subagent finished'), child.session?.last.at);
    else this.fail(child, stepAt(entry, `it ended as ${status ?? 'unknown'}`), 'unsettled');
    if (child.stop) child.stop.to = Math.min(child.stop.to, entry.at);
    if (isQueued) child.delegation.mailed = stepAt(entry, "its notice entered the parent's queue");
    else child.delegation.delivered = stepAt(entry, 'its notice started a turn of the parent');
  }

  /** The parent's model spoke. A notice that was waiting may have reached it within the turn, in no known record. */
  noteParentActivity(idle: Step | undefined): void {
    for (const { delegation } of this.children.values()) {
      if (delegation.delivered) continue;
      delegation.parentIdle = idle;
      if (delegation.mailed) delegation.showsDelivery = false;
    }
  }

  /** The process is gone, or the files stop. */
  abandon(step: Step, fate: string): void {
    for (const child of this.children.values()) {
      if (fate === 'process-exited') this.fail(child, step, fate);
      else if (child.isRunning) this.raiseStop(child, step, fate);
      child.isRunning = false;
    }
  }

  private spawn(childId: string, entry: Entry, call: Call | undefined): Child {
    const { stage } = this;
    const lineage = this.lineages.get(childId);
    const agent = lineage?.agentType ?? call?.agentType ?? (call && 'general-purpose');
    const spawned = stepAt(call?.step ?? entry, `the model started ${agent ? `the ${agent}` : 'a'} subagent`);
    const turn = stage.session.turns.at(-1);
    const parent = call?.raising.session ?? stage.session;
    const delegation: Delegation = {
      parent,
      childId,
      agent,
      turn: turn?.number,
      spawned,
      showsCompletion: lineage !== undefined,
      showsDelivery: call !== undefined,
    };
    const child: Child = { delegation, isRunning: true };
    stage.timeline.delegations.push(delegation);
    stage.emit('task.started', spawned, { task: childId, type: 'agent', command: agent });
    child.start = stage.raise('SubagentStart', spawned, { subject: agent, to: lineage ? Infinity : entry.at });
    if (!lineage) {
      stage.overlook(...CHILD_EVENTS);
      if (turn) turn.gap ??= spawned;
    }
    this.children.set(childId, child);
    return child;
  }

  private openSession({ delegation: { parent, agent }, start }: Child, agentId: string, entry: Entry): Session {
    const session = this.stage.timeline.addSession(parent.config, agentId, markOf(entry), {
      parent,
      agent,
      process: this.stage.launch.process,
    });
    if (start) start.occasion.session = session;
    return session;
  }

  private complete(child: Child, step: Step, from = child.session ? step.at : child.delegation.spawned.at): void {
    if (!child.isRunning) return;
    child.delegation.completed = step;
    child.delegation.failed = undefined;
    if (child.stop) child.stop = this.stage.repeat(child.stop, from);
    else Object.assign(this.raiseStop(child, step), { from });
    this.end(child, step, 'completed');
  }

  private fail(child: Child, step: Step, fate: string): void {
    if (!child.isRunning) return;
    // Without its transcript, it may have finished unseen.
    if (child.session) child.delegation.failed = step;
    this.raiseStop(child, step, child.session || fate !== 'process-exited' ? fate : 'unsettled');
    this.end(child, step, 'failed');
  }

  private raiseStop(child: Child, step: Step, fate?: string): Dispatch {
    const {
      session,
      delegation: { agent, spawned, childId },
    } = child;
    return (child.stop = this.stage.raise('SubagentStop', step, {
      session,
      subject: agent,
      before: [spawned],
      fate,
      agentId: childId,
      from: fate ? session?.last.at : undefined,
    }));
  }

  private end(child: Child, step: Step, outcome: string): void {
    const { childId, spawned } = child.delegation;
    child.isRunning = false;
    this.stage.emit('task.ended', step, { task: childId, type: 'agent', outcome, durationMs: step.at - spawned.at });
  }
}
