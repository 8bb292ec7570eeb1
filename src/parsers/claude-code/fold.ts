import { factAt, type Mark, markOf, stepAt } from '../../model/evidence.js';
import type { Stretch } from './debug-log.js';
import type { Entry, Transcript } from './entries.js';
import type { Stage } from './stage.js';
import { type Lineage, Subagents } from './subagents.js';
import { ToolCalls } from './tool-calls.js';
import { Turns } from './turns.js';

/** How soon after a resumed launch's first record its debug log is recognised. */
const ADOPTION_MS = 1000;

/** Folds the entries of one session, in time order, into launches and occasions. */
export class SessionFold {
  private readonly calls: ToolCalls;
  private readonly turns: Turns;
  private readonly subagents: Subagents;

  constructor(
    private readonly stage: Stage,
    private readonly main: Transcript | undefined,
    lineages: Map<string, Lineage>,
  ) {
    this.calls = new ToolCalls(stage);
    this.turns = new Turns(stage);
    this.subagents = new Subagents(stage, this.calls, lineages);
  }

  fold(entries: Entry[], last: Mark): void {
    const { stage } = this;
    const opening = entries.find(({ kind }) => kind === 'prompt' || kind === 'command');
    const isCleared = opening?.kind === 'command' && opening.name === 'clear';
    const isSeenFromStart = this.main !== undefined || stage.debug?.stretches[0]?.hasLaunch;
    this.openLaunch(stage.session.first, isCleared ? 'clear' : isSeenFromStart ? 'startup' : undefined);
    for (const entry of entries) {
      if (this.beginsLaunch(entry)) {
        this.closeLaunch();
        this.openLaunch(markOf(entry), 'resume');
      }
      if (entry.agentId) this.subagents.take(entry, entry.agentId);
      else this.take(entry);
      if (entry.at >= stage.launch.process.last.at) stage.launch.process.last = markOf(entry);
    }
    stage.session.last = stage.launch.process.last = last;
    this.closeLaunch();
  }

  private beginsLaunch(entry: Entry): boolean {
    const { exit, stretch, hasWorked, process } = this.stage.launch;
    if (entry.kind === 'launch') {
      if (stretch || exit) return true;
      return (
        hasWorked && (entry.stretch.hasLaunch || entry.stretch.hasStarted) && entry.at - process.first.at > ADOPTION_MS
      );
    }
    if (entry.agentId || !['prompt', 'compaction', 'session-hook'].includes(entry.kind)) return false;
    if (stretch && entry.at <= stretch.last.at && !(stretch.shutdown && entry.at > stretch.shutdown.at)) return false;
    const hasChangedMode = this.isInteractiveAt(entry.at) !== this.isInteractiveAt(process.last.at);
    return exit !== undefined || (hasWorked && (entry.kind === 'session-hook' || hasChangedMode));
  }

  private isInteractiveAt(at: number): boolean | undefined {
    const modes = this.main?.modes ?? [];
    return (modes.findLast((mode) => mode.at <= at) ?? modes[0])?.isInteractive;
  }

  private take(entry: Entry): void {
    const { stage, turns, calls, subagents } = this;
    switch (entry.kind) {
      case 'launch':
        return this.adopt(entry.stretch);
      case 'exit':
        if (entry.isShutdown || !stage.launch.exit) stage.launch.exit = markOf(entry);
        return;
      case 'waiting':
        return void (stage.launch.waiting = markOf(entry));
      case 'prompt':
        stage.launch.hasWorked = true;
        stage.launch.exit = stage.launch.waiting = undefined;
        calls.abandon(stepAt(entry, 'the next prompt came with no record of its result'), 'unsettled', true);
        return turns.prompt(entry);
      case 'notice':
        subagents.takeNotice(entry);
        return entry.isQueued ? undefined : turns.notice(entry);
      case 'call':
        // An outline does not tell a background subagent's calls from the main thread's.
        if (!stage.isOutline) turns.work(entry);
        subagents.noteParentActivity(undefined);
        return calls.start(entry, stage.session);
      case 'result':
        return subagents.takeResult(entry);
      case 'reply':
        subagents.noteParentActivity(entry.isFinal ? stepAt(entry, 'the parent ended its turn') : undefined);
        return entry.isFinal ? turns.finalReply(entry) : turns.work(entry);
      case 'feedback':
        return turns.feedback(entry);
      case 'stop-summary':
        return turns.summary(entry);
      case 'api-error':
        return turns.apiError(entry);
      case 'cancel':
        return turns.noteCancel(entry);
      case 'interrupt':
        return turns.interrupt(stepAt(entry, 'the user interrupted the turn'));
      case 'halt':
        return turns.end(stepAt(entry, 'a hook ended the turn'), 'turn-halted');
      case 'turn-limit':
        return turns.end(stepAt(entry, 'the turn reached --max-turns'), 'turn-limit');
      case 'compaction':
        return this.compact(entry, entry.trigger);
      case 'command':
        // A compaction that is blocked or fails leaves no boundary.
        return entry.name === 'compact' ? stage.overlook('PreCompact', 'SubagentStop') : undefined;
      case 'session-hook':
        return;
    }
  }

  private compact(mark: Mark, trigger: string | undefined): void {
    const { stage, turns } = this;
    const step = stepAt(mark, 'the conversation was compacted');
    const from = Math.max(turns.quietSince, stage.launch.process.first.at);
    stage.emit('compaction.started', { ...markOf(mark), isDerived: true }, { trigger });
    stage.raise('PreCompact', step, { subject: trigger, from, to: mark.at });
    turns.closeWithActivity(stage.raise('PostCompact', step, { subject: trigger, from }));
    turns.closeWithActivity(stage.raise('SessionStart', step, { subject: 'compact', from }));
    // The summariser counts as a subagent, and has no transcript.
    stage.overlook('SubagentStop');
  }

  private adopt(stretch: Stretch): void {
    const { launch } = this.stage;
    launch.stretch = stretch;
    launch.process.facts.push(factAt(stretch.first, 'debugged'), ...stretch.facts);
    launch.process.version = stretch.version ?? launch.process.version;
  }

  private openLaunch(first: Mark, source: string | undefined): void {
    const { stage } = this;
    const process = stage.timeline.addProcess(stage.session.config, first);
    process.version = this.main?.version;
    stage.launches.push({ process, hasWorked: false });
    if (source !== 'clear') stage.emit('process.started', { ...first, isDerived: true }, {});
    const text =
      source === 'resume'
        ? 'the session was resumed'
        : source === 'clear'
          ? '/clear began the session'
          : 'the session began';
    const start = stage.raise('SessionStart', stepAt(first, text), {
      subject: source,
      turn: stage.session.turns.length + 1,
    });
    this.turns.closeWithActivity(start);
  }

  private closeLaunch(): void {
    const { stage } = this;
    const { exit, waiting, process, stretch } = stage.launch;
    if (stretch && stretch.last.at > process.last.at) process.last = stretch.last;
    const isInteractive = this.isInteractiveAt(process.last.at);
    const step = exit
      ? stepAt({ ...exit, at: Math.max(exit.at, this.turns.quietSince) }, 'the host left the session')
      : stepAt(process.last, 'the files stop');
    const fate = exit ? 'process-exited' : 'unsettled';
    const from = this.turns.quietSince;
    this.calls.abandon(step, fate);
    this.turns.abandon(step, fate, isInteractive);
    // /clear leaves the session too, and background work outlives that.
    this.subagents.abandon(step, isInteractive && !stretch?.shutdown ? 'unsettled' : fate);

    const subject = isInteractive === false ? 'other' : undefined;
    if (exit) {
      stage.raise('SessionEnd', step, { subject, from: Math.min(from, step.at) });
      this.turns.moveOn(Math.max(step.at, process.last.at));
      if (stretch?.shutdown || isInteractive === false)
        stage.emit('process.exited', { ...step, isDerived: !stretch?.shutdown }, {});
      else stage.overlook('process.exited');
      return;
    }
    const end = waiting ? stepAt(waiting, 'the host began to wait for background work') : step;
    stage.raise('SessionEnd', end, { subject, fate: waiting ? 'awaiting-background' : 'unsettled' }).occasion.asOf =
      process.last.at;
  }
}
