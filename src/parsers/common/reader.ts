import type { EventKind } from '../../model/events.js';
import type { Config, Declaration } from '../../model/hooks.js';
import type { EventContract } from '../../model/host.js';
import { isFolder } from '../../sources/files.js';
import type { Home } from '../../sources/home.js';
import type { ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import type { DateOrder } from '../../sources/stamps.js';
import type { Zone } from '../../sources/zone.js';
import type { Timeline } from '../../timeline/timeline.js';

/** Where the settings for some logs are to be found. With nothing set, none can be seen. */
export interface SettingsSearch {
  home?: Home;
  /** Stands in for the project folder that the logs name. */
  project?: string;
  /** Stands in for the user's settings file. */
  settings?: string;
}

/** The folder on this machine that stands for the one that the logs name. */
export function projectFolder({ home, project }: SettingsSearch, logged: string | undefined): string | undefined {
  const located = project ?? (logged === undefined ? undefined : home?.locate(logged));
  return located !== undefined && isFolder(located) ? located : undefined;
}

export interface ReadContext extends SettingsSearch, ReadOptions {
  timeline: Timeline;
  /** The zone of stamps that carry none, if the user named one. */
  zone?: Zone;
  dateOrder?: DateOrder;
  /** Some file that may be a log could not be opened, so two that follow each other here may not in fact. */
  hasHoles: boolean;
  /** Reports the zone that was used for such stamps. */
  usedZone(zone: Zone): void;
  warn(message: string): void;
}

/** Everything that turns one host's files into the shared model. */
export interface HostReader {
  id: string;
  name: string;
  events: readonly EventContract[];
  /** Its formats have not been checked against the real program, and each of its events says so. */
  isUnverified?: boolean;
  /** By format: how the host's buffering may hide recent lines, as a sentence. */
  lag?: Record<string, string>;
  /** The host's own folders in a home, whether or not they exist. */
  folders(home: Home): string[];
  /** The names of those folders, by which a path is known to lie in a home. */
  folderNames: readonly string[];
  /** The files and folders under one of them that may hold evidence. */
  evidenceIn(folder: string): string[];
  /** Why a file is not worth opening, judging by its path. */
  skipReason?(path: string): string | undefined;
  /** The name of the format, if the start of this file is in one of the host's. */
  detect(head: string, path: string): string | undefined;
  /** The kinds of event that a source of this format records without fail, so that their absence means something. */
  shows(format: string): readonly EventKind[];
  /** Reads all the sources of one home into the timeline. */
  read(sources: Source[], context: ReadContext): Promise<void>;
  /** The hooks that apply in `search.project` as the files are today, for `doctor`. None if the host is not in use. */
  loadConfigs(search: SettingsSearch): Config[];
  /** Whether the declaration's matcher takes this subject. Asked only for events that have one. */
  matches(declaration: Declaration, subject: string, event: string): boolean;
}
