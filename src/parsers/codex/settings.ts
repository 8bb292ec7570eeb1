import { join } from 'node:path';
import { type Fact, factAt } from '../../model/evidence.js';
import type { Config, Declaration, Hook } from '../../model/hooks.js';
import { asNumber, asString } from '../../sources/json-lines.js';
import { inspectScript } from '../../sources/scripts.js';
import { ConfigBuilder, flawFact } from '../common/config-builder.js';
import { type Handler, readSettingsHooks } from '../common/hook-table.js';
import { matchesEverything } from '../common/patterns.js';
import type { SettingsSearch } from '../common/reader.js';
import { child, NO_ENTRY, readJsonSettings, type SettingsFile, STRICT_JSON } from '../common/settings-tree.js';
import { compileMatcher, EVENT_NAMES, hasSubject, HOST, listedNames, REVIEW_BARS, WAIVER } from './contracts.js';
import { FOLDER_NAME, isSamePath, Places, userFolder } from './places.js';
import { findRejection } from './shape.js';
import { readTomlSettings } from './toml.js';
import { effectiveTimeout, featureSwitch, projectDistrust, reviewOf } from './trust.js';

/** A handler that survives loading, whether or not it is then allowed to run. */
export interface Loadable {
  hook: Hook;
  declaration: Declaration;
  /** The number by which the host reports its runs. None in a project that is not trusted. */
  order?: number;
  isAsync: boolean;
  blocksOnFailure: boolean;
  /** The switches and trust checks that keep it from running today. */
  bars: Fact[];
  /** Why its script cannot start. */
  scriptFault?: Fact;
}

interface Layer {
  scope: string;
  settings: SettingsFile;
  distrust?: Fact;
}

const IGNORED_NAMES = [
  'hooks/hooks.json',
  'hook.json',
  'hooks.toml',
  'hooks.local.json',
  'settings.json',
  'config.json',
];

const isToml = (file: string): boolean => file.endsWith('.toml');
const readSettings = (file: string | undefined): SettingsFile | undefined =>
  file === undefined ? undefined : isToml(file) ? readTomlSettings(file) : readJsonSettings(file, STRICT_JSON);

/** The hooks of a thread that starts in `cwd`, as the files are today. */
export class Settings {
  readonly builder: ConfigBuilder;
  readonly config: Config;
  readonly places: Places;
  /** In the host's display order. */
  readonly handlers: Loadable[] = [];
  private readonly userFolder?: string;
  /** The file that holds all trust. Without it, trust is not judged. */
  private user?: SettingsFile;

  constructor(
    private readonly search: SettingsSearch,
    cwd: string | undefined,
  ) {
    this.builder = new ConfigBuilder(HOST, cwd ?? search.project, EVENT_NAMES);
    this.config = this.builder.config;
    this.places = new Places(search, cwd);
    this.userFolder = search.home && userFolder(search.home);

    const layers = [...this.userLayers(), ...this.projectLayers()];
    const loaded = layers.filter(({ settings, distrust }) => !distrust && isToml(settings.file));
    const off = featureSwitch(loaded.map(({ settings }) => settings));
    for (const layer of layers) this.readLayer(layer, off);
    this.handlers
      .filter(({ bars }) => !bars.some(({ kind }) => kind.startsWith('project-')))
      .forEach((handler, order) => (handler.order = order));
    this.readIgnoredFiles();
  }

  private userLayers(): Layer[] {
    const {
      search: { home, settings: override },
      userFolder: folder,
      config,
    } = this;
    const pathOf = (name: string): string | undefined =>
      override !== undefined && isToml(override) === isToml(name) ? override : folder && join(folder, name);
    const [json, toml] = ['hooks.json', 'config.toml'].map((name) => readSettings(pathOf(name)));
    if (toml) this.user = home && toml.fault?.kind !== 'file-unreadable' ? toml : undefined;
    else if (home?.isWhole) this.user = { file: pathOf('config.toml')!, root: NO_ENTRY };
    else config.unseen.push('the user config.toml');
    for (const plugin of child(toml?.root, 'plugins')?.children ?? [])
      if (child(plugin, 'enabled')?.value !== false) config.unseen.push(`the plugin ${plugin.key}`);
    return [json, toml].flatMap((settings) => (settings ? [{ scope: 'user', settings }] : []));
  }

  private projectLayers(): Layer[] {
    const folders = this.places.projectFolders();
    if (folders.length === 0) this.config.unseen.push('the project settings');
    return folders.flatMap((folder, index) => {
      if (isSamePath(join(folder, FOLDER_NAME), this.userFolder)) return [];
      const distrust = this.user && projectDistrust(folders.slice(0, index + 1), this.user, this.places);
      return ['hooks.json', 'config.toml'].flatMap((name) => {
        const settings = readSettings(join(folder, FOLDER_NAME, name));
        return settings ? [{ scope: 'project', settings, distrust }] : [];
      });
    });
  }

  private readLayer({ scope, settings, distrust }: Layer, off: Fact | undefined): void {
    const {
      config,
      search: { home },
      places,
      user,
    } = this;
    const { file } = settings;
    const fault = settings.fault ?? findRejection(settings, isToml(file));
    config.files.push(file);
    if (fault) config.faults.push(fault);
    if (fault?.kind === 'file-unreadable') config.unseen.push(file);

    const rank = ({ event }: Handler): number => EVENT_NAMES.indexOf(event);
    for (const handler of handlersIn(settings).sort((a, b) => rank(a) - rank(b))) {
      const loss = fault ?? lossOf(handler, file);
      const isLoadable = !loss && rank(handler) >= 0;
      const isStandIn = file === this.search.settings && !isToml(file);
      const review = isLoadable && user && !isStandIn ? reviewOf(handler, file, user, places) : undefined;
      const isWaived = review && REVIEW_BARS.includes(review.kind) && home?.variable(WAIVER);
      const bars = [off, distrust, isWaived ? undefined : review].filter((fact) => fact !== undefined);
      const timeoutMs = effectiveTimeout(handler) * 1000;
      const { hook, declaration } = this.builder.declare(handler, { file, scope, timeoutMs, facts: [loss, ...bars] });
      const { facts, place } = declaration;
      // The host has no "if".
      declaration.condition = undefined;

      const isAsync = handler.fields.async === true;
      const seconds = asNumber(handler.fields.timeout);
      if (isAsync) facts.push(factAt(place, 'async'));
      if (seconds !== undefined) facts.push(factAt(place, 'timeout-written', { seconds }));
      const [scriptFault] =
        home && hook.type === 'command'
          ? inspectScript(hook.command, place, { home, project: places.start, folders: { PWD: places.start } })
          : [];
      if (scriptFault) facts.push(scriptFault);
      if (isLoadable)
        this.handlers.push({
          hook,
          declaration,
          isAsync,
          blocksOnFailure: handler.fields.onFailure === 'block',
          bars,
          scriptFault,
        });
    }
  }

  /** Places where people put hooks that the host never reads. */
  private readIgnoredFiles(): void {
    const projects = this.places.projectFolders();
    const folders = [this.userFolder, ...projects.map((folder) => join(folder, FOLDER_NAME))];
    const seen = [...this.config.files];
    const read = (file: string, rightFile: string, isForeign: boolean): void => {
      const settings = readSettings(file);
      if (!settings || seen.some((known) => isSamePath(known, file))) return;
      seen.push(file);
      for (const handler of handlersIn(settings)) {
        const facts = [factAt({ file, line: handler.line }, 'wrong-location', { rightFile })];
        this.builder.declare(handler, { file, scope: 'ignored', facts, isForeign });
      }
    };
    for (const folder of folders.filter((each) => each !== undefined)) {
      const rightFile = join(folder, 'hooks.json');
      for (const name of IGNORED_NAMES) read(join(folder, name), rightFile, false);
      // A plugin's own hooks.json can sit at the top of a project.
      for (const name of ['hooks.json', '.claude/settings.json', '.claude/settings.local.json'])
        read(join(folder, '..', name), rightFile, true);
    }
  }
}

function handlersIn({ root }: SettingsFile): Handler[] {
  const children = root.children.map((entry) =>
    entry.key === 'hooks' ? { ...entry, children: entry.children.filter(({ key }) => key !== 'state') } : entry,
  );
  // Other tables of config.toml may well have a key such as "stop".
  const relevant = children.filter(({ key = '' }) => /^hook/i.test(key) || EVENT_NAMES.includes(key));
  return readSettingsHooks({ ...root, children: relevant }, EVENT_NAMES).handlers;
}

/** What makes the host drop this one handler while it loads the file. */
function lossOf({ event, flaw, matcher, fields, command, line }: Handler, file: string): Fact | undefined {
  if (flaw) return flawFact(file, flaw);
  const pattern = asString(matcher?.value);
  if (hasSubject(event) && !matchesEverything(pattern) && !listedNames(pattern) && !compileMatcher(pattern))
    return factAt({ file, line: matcher?.line }, 'matcher-invalid');
  if (fields.type === 'prompt' || fields.type === 'agent')
    return factAt({ file, line }, 'handler-skipped', { problem: `it is of type "${fields.type}"` });
  return command.trim() === ''
    ? factAt({ file, line }, 'handler-skipped', { problem: 'its command is empty' })
    : undefined;
}
