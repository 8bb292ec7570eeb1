import { basename, dirname, resolve } from 'node:path';
import { readLines } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { StampReader } from '../../sources/stamps.js';
import { Zone } from '../../sources/zone.js';
import type { ReadContext } from '../common/reader.js';
import { finishWorkspace, foldRecord, NEEDLES } from './fold.js';
import { RECORD_START, RecordReader } from './records.js';
import type { SettingsLoader } from './settings.js';
import { type SideEvidence, Workspace } from './state.js';

const CLUE_BYTES = 512 * 1024;
/** A history line with the id of a transcript item, or a file name with the time at which it was made. */
const ZONE_CLUE =
  /\[addHistory\] START sessionId=([\w-]+).*type: message, id: ([\w-]+)\}|Shell snapshot ready\. .*snapshot-\w+-(\d{13})-/g;

/** Reads the engine logs of one edition, oldest first. A process can run on from one day's file into the next. */
export class EngineLogs {
  readonly workspaces = new Map<string, Workspace>();
  private revealedZone?: Zone;

  constructor(
    private readonly context: ReadContext,
    private readonly settings: SettingsLoader,
    private readonly side: SideEvidence,
  ) {}

  workspaceFor(path: string | undefined, key = path ?? ''): Workspace {
    let workspace = this.workspaces.get(key);
    if (!workspace) {
      workspace = new Workspace(this.context.timeline, this.settings.load(path), this.side);
      this.context.timeline.configs.push(workspace.builder.config);
      this.workspaces.set(key, workspace);
    }
    return workspace;
  }

  async readAll(sources: Source[]): Promise<void> {
    const openings = new Map<Source, { at: number; zone?: Zone }>();
    for (const source of sources) openings.set(source, await this.readOpening(source));
    // Names are no guide to order once files have left their date folders.
    const inOrder = sources.toSorted((a, b) => openings.get(a)!.at - openings.get(b)!.at);
    // A file without a clue of its own, such as a standby's, takes the zone of the nearest one that has.
    this.revealedZone = inOrder.map((source) => openings.get(source)!.zone).find(Boolean);
    for (const source of inOrder) {
      this.revealedZone = openings.get(source)!.zone ?? this.revealedZone;
      await this.read(source);
      // Across a hole, the next line of a process is not the one that followed its last.
      if (this.context.hasHoles || source.coverage.error)
        for (const workspace of this.workspaces.values()) finishWorkspace(workspace);
    }
    for (const workspace of this.workspaces.values()) finishWorkspace(workspace);
  }

  private async read(source: Source): Promise<void> {
    const { context } = this;
    const stamps = this.stampsOf(source);
    const zone = context.zone ?? this.revealedZone ?? Zone.local();
    context.usedZone(zone);

    let path: string | undefined;
    let workspace: Workspace | undefined;
    let previous: number | undefined;
    const reader = new RecordReader(source, {
      needles: NEEDLES,
      timeOf(stamp) {
        const wall = stamps.read(stamp);
        return wall === undefined ? undefined : (previous = zone.toUtc(wall, previous));
      },
      onWorkspace: (logged) => (path = logged),
      onRecord: (record) => {
        if (!workspace) {
          workspace = this.workspaceFor(path, path ?? source.file);
          workspace.transcriptShiftMs = zone.offsetAt(record.at) - (this.revealedZone ?? zone).offsetAt(record.at);
        }
        if (!foldRecord(workspace, record)) source.noteNotUnderstood(record.line);
      },
    });
    await readLines(source, reader.visit, context);
    reader.finish();
    if (path !== undefined) this.workspaceFor(path);
    if (stamps.doubt) {
      const reading = stamps.doubt.order === 'mdy' ? 'month first' : 'day first';
      context.warn(
        `${source.file}: "${stamps.doubt.stamp}" could be day first or month first, and was read ${reading}. Settle it with --date-order dmy or mdy.`,
      );
    }
  }

  private stampsOf({ file }: Source): StampReader {
    // The folder is named after the UTC date, which is within a day of any stamp in it.
    const folderDate = /^\d{4}-\d\d-\d\d$/.exec(basename(dirname(resolve(file))))?.[0];
    return new StampReader({ order: this.context.dateOrder, near: folderDate ? Date.parse(folderDate) : undefined });
  }

  /** The wall time of the first record, and the zone if an early line reveals it. */
  private async readOpening(source: Source): Promise<{ at: number; zone?: Zone }> {
    const stamps = this.stampsOf(source);
    const wallOf = (line: string): number | undefined => stamps.read(RECORD_START.exec(line)?.[1] ?? '');
    const head = await source.head(CLUE_BYTES).catch(() => '');
    const at = wallOf(head.split('\n', 200).find((line) => RECORD_START.test(line)) ?? '') ?? 0;
    for (const { 1: session = '', 2: item = '', 3: madeAt, index } of head.matchAll(ZONE_CLUE)) {
      const trueTime = madeAt ? Number(madeAt) : this.side.transcripts.get(session)?.times.get(item);
      const wall = trueTime === undefined ? undefined : wallOf(head.slice(head.lastIndexOf('\n', index) + 1, index));
      const zone = wall === undefined ? undefined : Zone.revealedBy(wall, trueTime!);
      if (zone) return { at, zone };
    }
    return { at };
  }
}
