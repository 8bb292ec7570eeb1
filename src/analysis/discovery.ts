import { homedir } from 'node:os';
import { basename, dirname, resolve } from 'node:path';
import { type Host, HOSTS, WRITERS } from '../hosts.js';
import { InputError } from '../model/errors.js';
import type { SourceReport } from '../model/schemas.js';
import { didYouMean } from '../model/suggest.js';
import { isFolder, listFolder, statOf } from '../sources/files.js';
import { Home } from '../sources/home.js';
import { type Batch, Finder, likePath } from './finder.js';
import type { InputOptions } from './options.js';

export interface Discovery {
  batches: Batch[];
  /** Files that were passed over, or could not be opened. */
  unread: SourceReport[];
  /** The temporary folders into which archives were unpacked, and the archives' names. */
  unpacked: Map<string, string>;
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

export async function discover(options: InputOptions): Promise<Discovery> {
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
  const { paths = [] } = options;
  const folder = givenHome ?? (paths.length === 0 ? homedir() : undefined);
  const finder = new Finder(selectHosts(options.host, WRITERS), folder === undefined ? undefined : openHome(folder));
  await finder.addHome();
  for (const path of paths) await finder.addPath(await unzip(path));

  const { batches, unread, home, hosts } = finder;
  if (batches.length > 0) return { batches, unread, unpacked };
  const problem = unread.find(({ status }) => status === 'unreadable');
  if (problem) throw new InputError(`cannot read ${problem.file}: ${problem.reason}`);
  if (paths.length > 0)
    throw new InputError(
      `no logs found in ${paths.join(', ')}${unread.length > 0 ? `: none of its ${unread.length} files is in a known format` : ''}`,
    );
  const names = hosts.flatMap(({ reader }) => reader.folderNames).join(', ');
  throw new InputError(
    `no logs found under ${options.home ?? home!.folder} (looked in ${names}). Name a log file or folder, or another home with --home.`,
  );
}

/** An archive of a home usually holds the home folder, not its contents. */
function intoWrapper(folder: string, unpacked: Map<string, string>): string {
  const [only, ...others] = unpacked.has(folder) ? listFolder(folder) : [];
  return only && others.length === 0 && isFolder(only) ? only : folder;
}
