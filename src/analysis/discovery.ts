import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { type Host, HOSTS, WRITERS } from '../hosts.js';
import { InputError } from '../model/errors.js';
import type { SourceReport } from '../model/schemas.js';
import { didYouMean } from '../model/suggest.js';
import { isFolder, listFolder, statOf } from '../sources/files.js';
import { Home } from '../sources/home.js';
import { isRunRecord } from '../sources/run-layout.js';
import { type Batch, Finder, likePath } from './finder.js';
import type { InputOptions } from './options.js';
import type { RecordedRun } from './recorded-run.js';

/** Where the evidence is, once archives are unpacked and any run record is found. */
export interface Locations {
  home?: Home;
  run?: RecordedRun;
  paths: string[];
  /** The temporary folders into which archives were unpacked, and the archives' names. */
  unpacked: Map<string, string>;
}

export interface Discovery extends Pick<Locations, 'run' | 'unpacked'> {
  batches: Batch[];
  /** Files that were passed over, or could not be opened. */
  unread: SourceReport[];
}

export function selectHosts(name: string | undefined, among = HOSTS): readonly Host[] {
  if (name === undefined) return among;
  const namesOf = ({ reader, aliases }: Host): string[] => [reader.id, ...aliases];
  const hosts = among.filter((host) => namesOf(host).includes(name.toLowerCase()));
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

/** The record that `typed` names among those of a home. */
export async function openRun(typed: string, home = homedir()): Promise<RecordedRun> {
  return new (await import('./recorded-run.js')).RecordedRun(typed, openHome(home));
}

export async function locateEvidence(options: InputOptions): Promise<Locations> {
  const unpacked = new Map<string, string>();
  const unzip = async (path: string): Promise<string> => {
    if (!/\.zip$/i.test(path) || !statOf(path)?.isFile()) return path;
    const isWanted = (name: string): boolean => !HOSTS.some(({ reader }) => reader.skipReason?.(`/${name}`));
    const folder = await (await import('../sources/zip.js')).unpack(path, isWanted);
    unpacked.set(folder, path);
    return folder;
  };
  const givenHome = options.home === undefined ? undefined : intoWrapper(await unzip(options.home), unpacked);
  checkOverrides({ ...options, home: givenHome });

  const paths: string[] = [];
  const records = options.run === undefined ? [] : [intoWrapper(await unzip(options.run), unpacked)];
  for (const typed of options.paths ?? []) {
    const path = await unzip(typed);
    if (isRunRecord(intoWrapper(path, unpacked))) records.push(intoWrapper(path, unpacked));
    else paths.push(path);
  }
  if (records.length > 1) throw new InputError('name one run at a time: each has its own copy of the settings.');
  if (records.length === 1) {
    const run = await openRun(records[0]!, givenHome);
    return { home: run.home, run, paths, unpacked };
  }
  const folder = givenHome ?? (paths.length === 0 ? homedir() : undefined);
  return { home: folder === undefined ? undefined : openHome(folder), paths, unpacked };
}

/** Gives each file to its host. With `isWanted` the files are being watched, and a named one need not be a log yet. */
export async function findSources(
  { home, run, paths, unpacked }: Locations,
  host: string | undefined,
  isWanted?: Finder['isWanted'],
): Promise<Discovery> {
  const finder = new Finder(selectHosts(host, WRITERS), home, isWanted);
  await finder.addHome();
  if (run) await finder.addRun(run);
  for (const path of paths) {
    if (!isWanted) await finder.addPath(path);
    else if (statOf(path)) await finder.addAllAt(path);
  }
  return { batches: finder.batches, unread: finder.unread, run, unpacked };
}

export async function discover(options: InputOptions): Promise<Discovery> {
  const locations = await locateEvidence(options);
  const discovery = await findSources(locations, options.host);
  const { batches, unread, run } = discovery;
  if (batches.length > 0) return discovery;

  const { paths = [] } = options;
  const problem = unread.find(({ status }) => status === 'unreadable');
  if (run) throw new InputError(`--host: ${run.record.id} is a run of ${run.record.host}.`);
  if (problem) throw new InputError(`cannot read ${problem.file}: ${problem.reason}`);
  if (unread.some(({ file }) => isRunRecord(file)))
    throw new InputError(`${paths.join(', ')} holds run records. Name one of them, or use --run.`);
  if (paths.length > 0)
    throw new InputError(
      `no logs found in ${paths.join(', ')}${unread.length > 0 ? `: none of its ${unread.length} files is in a known format` : ''}`,
    );
  const names = selectHosts(options.host, WRITERS).flatMap(({ reader }) => reader.folderNames);
  throw new InputError(
    `no logs found under ${options.home ?? locations.home!.folder} (looked in ${names.join(', ')}). Name a log file or folder, or another home with --home.`,
  );
}

/** An archive of a home or a record usually holds the folder, not its contents. */
function intoWrapper(folder: string, unpacked: Map<string, string>): string {
  const [only, ...others] = unpacked.has(folder) ? listFolder(folder) : [];
  return only && others.length === 0 && isFolder(only) ? only : folder;
}
