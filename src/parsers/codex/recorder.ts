import { type Process, RAISED, rootOf, type Session } from '../../model/activity.js';
import { factAt } from '../../model/evidence.js';
import { appendTo } from '../../model/lists.js';
import type { ReadContext } from '../common/reader.js';
import { EVENT_NAMES, HOST, listedNames, TOOL_EVENTS } from './contracts.js';
import { toDelegation } from './delegations.js';
import { addInferredRuns } from './inferred-runs.js';
import { noteEdits, noteLoading } from './loading.js';
import { addOccasions, type Opening } from './occasions.js';
import { addReportedRuns } from './reported-runs.js';
import { Scene } from './scene.js';
import { Settings } from './settings.js';
import type { Capture, Findings, Thread, TurnRecord } from './threads.js';
import { emitActivity } from './turn-events.js';

interface Lineage {
  session: Session;
  settings: Settings;
  /** The processes of the main thread, in order. */
  processes: Process[];
}

/** Writes the threads that the readers found into the timeline, parents first. */
export class Recorder {
  private readonly settings = new Map<string | undefined, Settings>();
  private readonly children = new Map<string, string[]>();

  constructor(
    private readonly findings: Findings,
    private readonly context: ReadContext,
  ) {}

  recordAll(): void {
    const { threads, errands, edits } = this.findings;
    const isBare = threads.size === 0;
    for (const [childId, { parentId, spawned }] of errands) {
      // A database remembers threads whose files are long gone. They count only if there is a child to show, or nothing else.
      if (!isBare && !threads.has(parentId) && !threads.has(childId)) continue;
      this.findings.open(childId, 'name', spawned);
      this.findings.open(parentId, 'name', spawned).cwd = threads.get(childId)!.cwd;
      appendTo(this.children, parentId, childId);
    }
    for (const edit of edits) this.context.timeline.emit(HOST, 'settings.changed', edit, {}, { path: edit.path });
    const roots = [...threads.values()].filter(({ id }) => !errands.has(id));
    for (const thread of roots.sort((a, b) => a.first.at - b.first.at)) this.record(thread);
    if (roots.length === 0) this.settingsFor(undefined);
  }

  private settingsFor(cwd: string | undefined): Settings {
    let settings = this.settings.get(cwd);
    if (!settings) {
      settings = new Settings(this.context, cwd);
      noteEdits(settings, this.findings.edits);
      this.settings.set(cwd, settings);
      this.context.timeline.configs.push(settings.config);
    }
    return settings;
  }

  private record(thread: Thread, parent?: Lineage): void {
    const { timeline } = this.context;
    const settings = parent && thread.cwd === undefined ? parent.settings : this.settingsFor(thread.cwd);
    const session = timeline.addSession(settings.config, thread.id, thread.first, {
      parent: parent?.session,
      agent: thread.agentType,
    });
    const lineage = { session, settings, processes: parent?.processes ?? [] };
    const unobserved = new Set(
      thread.detail === 'rollout' ? [] : thread.detail === 'stream' ? TOOL_EVENTS : EVENT_NAMES,
    );
    session.last = thread.last;

    const scenes = thread.turns.map((_, index) => this.recordTurn(thread, index, lineage, unobserved));
    if (parent && thread.agentType === undefined) inferAgentType(scenes);
    if (scenes.length === 0 || scenes.some(({ capture }) => !capture?.isWhole))
      unobserved.add('hook.spawned').add('hook.ended');
    if (thread.detail !== 'rollout') unobserved.add('tool.started').add('tool.ended');
    session.unobserved = [...unobserved];

    for (const childId of this.children.get(thread.id) ?? []) {
      const [errand, child] = [this.findings.errands.get(childId)!, this.findings.threads.get(childId)!];
      timeline.delegations.push(toDelegation(errand, thread, child, session, turnAt(session, errand.spawned.at)));
      this.record(child, lineage);
    }
  }

  private recordTurn(thread: Thread, index: number, lineage: Lineage, unobserved: Set<string>): Scene {
    const { timeline } = this.context;
    const { session, settings, processes } = lineage;
    const [previous, turn, next] = [thread.turns[index - 1], thread.turns[index]!, thread.turns[index + 1]];
    const capture = this.findings.captures.get(turn.id);
    const isMain = !session.parent;
    const isNewProcess = isMain ? !previous || this.isResumed(previous, turn) : processes.length === 0;
    if (isNewProcess) processes.push(this.startProcess(thread, turn, settings, capture));
    const process = isMain
      ? processes.at(-1)!
      : (processes.findLast(({ first }) => first.at <= turn.start.at) ?? processes[0]!);
    const last = turn.end ?? turn.lastReply ?? turn.start;
    if (last.at >= process.last.at) process.last = last;

    const isCompaction = isManualCompaction(thread, turn);
    const isPrompted =
      isMain && !isCompaction && (turn.prompts.length > 0 || !turn.lastReply || turn.gap !== undefined);
    if (isPrompted) timeline.addTurn(session, turn.start, turn.prompts[0]?.text, process).gap = turn.gap;
    else if (turn.gap) for (const event of TOOL_EVENTS) unobserved.add(event);
    const owner = {
      session,
      process,
      turn: isMain ? session.turns.length || undefined : turnAt(session, turn.start.at),
    };
    const isCutOff = thread.detail !== 'outline' && !turn.end && next !== undefined;
    const scene = new Scene(timeline, settings, thread, turn, owner, capture, isCutOff);

    const opening = isMain
      ? isCompaction
        ? undefined
        : openingOf(thread, previous, turn, isNewProcess)
      : previous
        ? undefined
        : {};
    addOccasions(scene, opening, isCompaction, next?.start);
    emitActivity(scene, isCompaction);
    addReportedRuns(scene);
    addInferredRuns(scene);
    this.noteNamelessRuns(scene);
    if (isPrompted && turn.end) timeline.emit(HOST, 'turn.ended', turn.end, owner, { reason: turn.end.how });
    if (turn.isExec && turn.end)
      timeline.emit(HOST, 'process.exited', { ...turn.end, isDerived: true }, owner, { reason: 'end of exec' });

    if (capture?.kind === 'app-server' && capture.isWhole) return scene;
    // A rollout notes neither a resume, nor an approval that was granted, nor a compaction that a hook stopped.
    if (isMain && !opening && !isCompaction) unobserved.add('SessionStart');
    if (turn.mayAskApproval && turn.calls.length > 0) unobserved.add('PermissionRequest');
    if (turn.end?.how === 'interrupted' && settings.handlers.some(({ hook }) => hook.event === 'PreCompact'))
      unobserved.add('PreCompact').add('PostCompact');
    return scene;
  }

  private isResumed(previous: TurnRecord, turn: TurnRecord): boolean {
    const [before, now] = [previous, turn].map(({ id }) => this.findings.captures.get(id)?.connection);
    return Boolean(turn.isExec) || Boolean(previous.isExec) || !previous.end || before !== now;
  }

  /** Hooks are loaded by each thread, so the threads of one server count as processes of their own. */
  private startProcess(thread: Thread, turn: TurnRecord, settings: Settings, capture: Capture | undefined): Process {
    const { timeline } = this.context;
    const first = turn === thread.turns[0] ? thread.first : turn.start;
    const process = timeline.addProcess(settings.config, first);
    process.version = thread.version;
    noteLoading(process, settings, thread, capture, this.findings.edits);
    if (turn.isExec) timeline.emit(HOST, 'process.started', { ...first, isDerived: true }, { process }, {});
    return process;
  }

  private noteNamelessRuns({ dues, capture }: Scene): void {
    for (const { occasion, pause } of capture ? [] : dues) {
      const row = pause && this.findings.namelessRuns.find(({ at }) => at >= pause[0].at && at <= pause[1].at);
      if (row && occasion.fate === RAISED) (occasion.facts ??= []).push(factAt(row, 'nameless-run'));
    }
  }
}

function turnAt(session: Session, at: number): number | undefined {
  return rootOf(session).turns.findLast(({ start }) => start.at <= at)?.number;
}

function isManualCompaction(
  { turns }: Thread,
  { prompts, isRequested, compactions, lastReply, gap }: TurnRecord,
): boolean {
  if (prompts.length > 0 || isRequested === true || gap) return false;
  return compactions.length > 0 || (!lastReply && turns.some((turn) => turn.isRequested));
}

function openingOf(
  thread: Thread,
  previous: TurnRecord | undefined,
  turn: TurnRecord,
  isNewProcess: boolean,
): Opening | undefined {
  if (!previous) return { source: thread.isFresh ? 'startup' : undefined };
  if (isNewProcess) return { source: 'resume' };

  if (isManualCompaction(thread, previous) && previous.compactions.some(({ isDone }) => isDone))
    return { source: 'compact' };
  return turn.compactions.length === 0 && turn.contexts.some(({ origins }) => origins[0]?.event === 'SessionStart')
    ? {}
    : undefined;
}

/** A stream does not give a child's type, but a hook that ran with a single name for its matcher does. */
function inferAgentType(scenes: Scene[]): void {
  const occasions = scenes
    .flatMap((scene) => [...scene.of('SubagentStart'), ...scene.of('SubagentStop')])
    .map(({ occasion }) => occasion);
  const [type] =
    occasions
      .flatMap(({ runs }) => runs)
      .map(({ hook: { declarations } }) =>
        declarations.length === 1 ? listedNames(declarations[0]!.matcher ?? '') : undefined,
      )
      .find((names) => names?.length === 1) ?? [];
  for (const occasion of occasions) occasion.subject = type;
}
