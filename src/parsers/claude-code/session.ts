import { lastStep } from '../../model/activity.js';
import { factAt, type Mark, markOf } from '../../model/evidence.js';
import { readTextFile } from '../../sources/files.js';
import { asObject, asString, parseJson } from '../../sources/json-lines.js';
import type { Source } from '../../sources/source.js';
import type { ReadContext } from '../common/reader.js';
import { HOST } from './contracts.js';
import type { DebugLog } from './debug-log.js';
import { mergeEntries, type Transcript } from './entries.js';
import { SessionFold } from './fold.js';
import type { HookIndex } from './hook-index.js';
import { Placement } from './placement.js';
import type { SettingsLoader } from './settings.js';
import { type Dispatch, Stage } from './stage.js';
import type { Lineage } from './subagents.js';
import { readTranscript } from './transcript.js';

/** /clear stamps its command a moment before it opens the new debug log. */
const LOG_OPENING_MS = 200;

/** Reads the sessions of one home, one at a time, so that only one's records are ever held. */
export class SessionReader {
  private readonly projects = new Map<string | undefined, HookIndex>();

  constructor(
    private readonly context: ReadContext,
    private readonly settings: SettingsLoader,
  ) {}

  async read(id: string, sources: Source[], debug: DebugLog | undefined): Promise<void> {
    const { timeline, home } = this.context;
    const lineages = new Map<string, Lineage>();
    const transcripts: Transcript[] = [];
    let main: Transcript | undefined;
    for (const source of sources) {
      const transcript = await readTranscript(source, this.context);
      const agentId = transcript.entries[0]?.agentId;
      if (agentId) lineages.set(agentId, readLineage(source.file));
      else if (main?.entries.length) {
        this.context.warn(`${source.file} repeats session ${id}, and is left out.`);
        continue;
      } else main = transcript;
      transcripts.push(transcript);
    }
    if (!main?.entries.length) main = undefined;
    const isOutline = main === undefined;
    const outline = isOutline && lineages.size === 0 ? (debug?.outline ?? []) : [];
    const entries = mergeEntries([...transcripts.map((each) => each.entries), debug?.entries ?? [], outline]);
    const [first] = entries;
    if (!first) return;
    for (const entry of entries) {
      const lineage = entry.kind === 'result' && entry.childId ? lineages.get(entry.childId) : undefined;
      if (lineage && entry.kind === 'result') lineage.callId ??= entry.callId;
    }

    const index = this.indexFor(
      main?.project ?? debug?.project ?? transcripts[0]?.project,
      isOutline ? debug : undefined,
    );
    const session = timeline.addSession(index.config, id, markOf(first));
    const stage = new Stage(timeline, session, debug, isOutline);
    const ends: Mark[] = [
      first,
      ...transcripts.flatMap(({ last }) => last ?? []),
      ...(debug?.stretches.map(({ last }) => last) ?? []),
    ];
    new SessionFold(stage, main, lineages).fold(entries, markOf(ends.reduce((a, b) => (b.at > a.at ? b : a))));
    new Placement(stage, index).place(
      transcripts.flatMap(({ traces }) => traces),
      debug?.traces ?? [],
      debug?.skips ?? [],
    );

    for (const dispatch of stage.dispatches) dispatch.occasion.logsEverySpawn = logsEverySpawn(dispatch, isOutline);
    if (stage.launches.some(({ stretch }) => !stretch))
      stage.overlook('hook.spawned', 'hook.ended', 'settings.changed');
    if (isOutline) stage.overlook(...TRANSCRIPT_EVENTS);
    for (const change of debug?.changes ?? []) {
      const path = String(change.values?.path);
      index.config.changes.push({ ...change, values: { path, file: home?.locate(path) } });
      const turn = session.turns.findLast(({ start }) => start.at <= change.at!)?.number;
      timeline.emit(HOST, 'settings.changed', { ...change, at: change.at! }, { session, turn }, { path });
    }
    if (debug?.changes.length) index.config.changes.sort((a, b) => a.at! - b.at!);
  }

  /** A launch that ended at the trust dialog had no hook at all, whatever the event, so its settings are its own. */
  private indexFor(project: string | undefined, bare: DebugLog | undefined): HookIndex {
    const declined = bare?.stretches.flatMap(({ facts }) => facts).find(({ kind }) => kind === 'trust-declined');
    const isDeclined = declined !== undefined && bare?.traces.length === 0;
    const known = isDeclined ? undefined : this.projects.get(project);
    if (known) return known;
    const index = this.settings.load(project);
    this.context.timeline.configs.push(index.config);
    if (!isDeclined) this.projects.set(project, index);
    else
      for (const { facts } of index.config.hooks.flatMap(({ declarations }) => declarations))
        facts.push(factAt(declined, 'trust-declined'));
    return index;
  }
}

const TRANSCRIPT_EVENTS =
  'UserPromptSubmit PreToolUse PermissionRequest PostToolUse PostToolUseFailure Stop StopFailure Interrupt SubagentStart SubagentStop PreCompact PostCompact turn.ended tool.started tool.ended task.started task.ended compaction.started'.split(
    ' ',
  );

function readLineage(transcriptFile: string): Lineage {
  const text = transcriptFile.endsWith('.jsonl')
    ? readTextFile(transcriptFile.replace(/\.jsonl$/, '.meta.json'))?.text
    : undefined;
  const meta = asObject(parseJson(text ?? ''));
  return { agentType: asString(meta?.agentType), callId: asString(meta?.toolUseId) };
}

/** A run is logged when it ends, so silence counts only if the log goes on past the dispatch. */
function logsEverySpawn({ occasion, launch: { stretch }, to }: Dispatch, isOutline: boolean): boolean {
  const { event, facts } = occasion;
  // When the host raises Interrupt is not established, and an occasion known by one run may have had another cause.
  if (event === 'Interrupt' || facts?.some(({ kind }) => kind === 'known-by-run')) return false;
  // The transcript lists the hooks of every Stop.
  if (event === 'Stop' && !isOutline && to < Infinity) return true;
  if (!stretch || lastStep(occasion).at < stretch.first.at - LOG_OPENING_MS) return false;
  if (isOutline && event !== 'Stop' && event !== 'SessionStart') return false;
  // StopFailure and SessionEnd have no closing line: a log may be cut while their hooks run.
  return to <= stretch.last.at;
}
