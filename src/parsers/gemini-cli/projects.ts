import { basename, dirname, join } from 'node:path';
import { listFolder, readTextFile, statOf } from '../../sources/files.js';
import type { ConfigBuilder } from '../common/config-builder.js';
import type { ReadContext } from '../common/reader.js';
import { readJsonSettings } from '../common/settings-tree.js';
import { DIALECT } from './contracts.js';
import { loadSettings, rootIn } from './settings.js';
import { Trust } from './trust.js';

/** The `tmp/SLUG` folder that a chat recording or a prompt list lies in. */
export function stateFolderOf(file: string): string | undefined {
  const parent = dirname(file);
  const chats = [parent, dirname(parent)].find((folder) => basename(folder) === 'chats');
  return chats ? dirname(chats) : basename(dirname(parent)) === 'tmp' ? parent : undefined;
}

/** Finds which project a file belongs to, and loads each project's settings once. */
export class Projects {
  private readonly builders = new Map<string | undefined, ConfigBuilder>();
  private readonly slugs = new Map<unknown, string | undefined>();

  constructor(private readonly context: ReadContext) {
    const list = context.home && readJsonSettings(join(rootIn(context.home), 'projects.json'), DIALECT);
    for (const { key, value } of list?.root.children[0]?.children ?? []) this.slugs.set(value, key);
  }

  pathOf(file: string): string | undefined {
    const folder = stateFolderOf(file);
    return folder && (readTextFile(join(folder, '.project_root'))?.text?.trim() || this.slugs.get(basename(folder)));
  }

  /** For a log that names no project: the only one that this home knows of. */
  get only(): string | undefined {
    const { home } = this.context;
    if (!home) return undefined;
    const copied = home.isWhole
      ? []
      : listFolder(home.folder).filter((folder) => statOf(join(folder, '.gemini', 'settings.json')));
    const lists = [
      [...this.slugs.values()],
      copied.map((folder) => `~/${basename(folder)}`),
      new Trust(home, rootIn(home)).folders,
    ];
    const known = lists.find(({ length }) => length > 0);
    return known?.length === 1 ? known[0] : undefined;
  }

  builderFor(logged: string | undefined): ConfigBuilder {
    let builder = this.builders.get(logged);
    if (!builder) {
      this.builders.set(logged, (builder = loadSettings(this.context, logged)));
      this.context.timeline.configs.push(builder.config);
    }
    return builder;
  }
}
