import { homedir } from 'node:os';
import { basename, dirname, isAbsolute, relative, resolve } from 'node:path';
import { type Host, HOSTS } from '../hosts.js';
import { describeError, InputError } from '../model/errors.js';
import type { SourceReport } from '../model/schemas.js';
import { didYouMean } from '../model/suggest.js';
import { type FoundFile, isFolder, statOf, walk } from '../sources/files.js';
import { Home } from '../sources/home.js';
import { Source } from '../sources/source.js';
import { spool } from '../sources/stdin.js';
import type { InputOptions } from './options.js';

const HEAD_BYTES = 64 * 1024;

/** The sources of one host that share a home, and so share their settings. */
export interface Batch {
  host: Host;
  home?: Home;
  sources: Source[];
}

export interface Discovery {
  batches: Batch[];
  /** Files that were passed over, or could not be opened. */
  unread: SourceReport[];
}

export function selectHosts(name: string | undefined): readonly Host[] {
  if (name === undefined) return HOSTS;
  const namesOf = ({ reader, aliases }: Host): string[] => [reader.id, ...aliases];
  const hosts = HOSTS.filter((host) => namesOf(host).includes(name.toLowerCase()));
  if (hosts.length > 0) return hosts;
  throw new InputError(
    `"${name}" is not a known host.${didYouMean(name, HOSTS.flatMap(namesOf))} The hosts are ${HOSTS.map(({ reader }) => reader.id).join(', ')}.`,
  );
}

export function checkOverrides({ home, project, settings }: InputOptions): void {
  if (home !== undefined && !isFolder(home)) throw new InputError(`--home: there is no folder ${home}`);
  if (project !== undefined && !isFolder(project)) throw new InputError(`--project: there is no folder ${project}`);
  if (settings !== undefined && !statOf(settings)?.isFile())
    throw new InputError(`--settings: there is no file ${settings}`);
}

/** People pass `--home ~/.codebuddy` as readily as `--home ~`. */
export function openHome(folder: string): Home {
  const isHostFolder = HOSTS.some(({ reader }) => reader.folderNames.includes(basename(resolve(folder))));
  return new Home(isHostFolder ? likePath(folder, dirname(resolve(folder))) : folder);
}

export async function discover(options: InputOptions): Promise<Discovery> {
  checkOverrides(options);
  const { paths = [] } = options;
  const folder = options.home ?? (paths.length === 0 ? homedir() : undefined);
  const finder = new Finder(selectHosts(options.host), folder === undefined ? undefined : openHome(folder));
  await finder.addHome();
  for (const path of paths) await finder.addPath(path);

  const { batches, unread, home, hosts } = finder;
  if (batches.length > 0) return { batches, unread };
  const problem = unread.find(({ status }) => status === 'unreadable');
  if (problem) throw new InputError(`cannot read ${problem.file}: ${problem.reason}`);
  if (paths.length > 0)
    throw new InputError(
      `no logs found in ${paths.join(', ')}${unread.length > 0 ? `: none of its ${unread.length} files is in a known format` : ''}`,
    );
  const names = hosts.flatMap(({ reader }) => reader.folderNames).join(', ');
  throw new InputError(
    `no logs found under ${home!.folder} (looked in ${names}). Name a log file or folder, or another home with --home.`,
  );
}

class Finder {
  readonly batches: Batch[] = [];
  readonly unread: SourceReport[] = [];
  private readonly seen = new Set<string>();

  constructor(
    readonly hosts: readonly Host[],
    readonly home: Home | undefined,
  ) {}

  async addHome(): Promise<void> {
    for (const host of this.home ? this.hosts : []) {
      const places = host.reader.folders(this.home!).flatMap((folder) => host.reader.evidenceIn(folder));
      for (const place of places.filter(statOf))
        for (const file of walk(place, this.seen)) await this.addFile(file, [host]);
    }
  }

  async addPath(path: string): Promise<void> {
    const stats = path === '-' ? undefined : statOf(path);
    if (stats?.isDirectory()) {
      for (const file of walk(path, this.seen)) await this.addFile(file, this.hosts);
      return;
    }
    const isPipe = path === '-' || (stats !== undefined && !stats.isFile());
    const [file] = isPipe ? [] : walk(path, this.seen);
    if (!isPipe && !file) return;
    if (file?.error) throw new InputError(`cannot read ${path}: ${file.error}`);
    const source = file ? Source.fromFile(path, file.size) : await spool(path);
    const problem = await this.addSource(source, this.hosts);
    if (problem)
      throw new InputError(
        problem.status === 'unreadable'
          ? `cannot read ${source.file}: ${problem.reason}`
          : `${source.file} is ${problem.reason}`,
      );
  }

  private async addFile({ path, size, error }: FoundFile, hosts: readonly Host[]): Promise<void> {
    const reason = error ?? hosts.map(({ reader }) => reader.skipReason?.(path)).find(Boolean);
    const problem = reason
      ? ({ status: error ? 'unreadable' : 'skipped', reason } as const)
      : await this.addSource(Source.fromFile(path, size), hosts);
    if (problem) this.unread.push({ file: path, bytes: size, ...problem });
  }

  private async addSource(
    source: Source,
    hosts: readonly Host[],
  ): Promise<Pick<SourceReport, 'status' | 'reason'> | undefined> {
    let head: string;
    try {
      head = await source.head(HEAD_BYTES);
    } catch (error) {
      return { status: 'unreadable', reason: describeError(error) };
    }
    if (head.trim() === '') return { status: 'skipped', reason: 'empty' };
    for (const host of hosts) {
      const format = host.reader.detect(head, source.file);
      if (!format) continue;
      Object.assign(source, { host: host.reader.id, format });
      const home = this.home ?? enclosingHome(source.file, host);
      const batch = this.batches.find((other) => other.host === host && other.home?.folder === home?.folder);
      if (batch) batch.sources.push(source);
      else this.batches.push({ host, home, sources: [source] });
      return undefined;
    }
    return { status: 'skipped', reason: 'not in a known log format' };
  }
}

/** A log that lies in a host's folder takes its settings from that folder's home. A loose log gets none. */
function enclosingHome(file: string, { reader }: Host): Home | undefined {
  for (let folder = dirname(resolve(file)); basename(folder); folder = dirname(folder)) {
    if (reader.folderNames.includes(basename(folder))) return new Home(likePath(file, dirname(folder)));
  }
  return undefined;
}

/** Keeps a path relative if the user's was. */
function likePath(typed: string, absolute: string): string {
  return isAbsolute(typed) ? absolute : relative('.', absolute) || '.';
}
