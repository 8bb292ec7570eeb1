import { basename, dirname, join, resolve } from 'node:path';
import { type Fact, factAt, type Place } from '../../model/evidence.js';
import type { Declaration } from '../../model/hooks.js';
import { listFolder } from '../../sources/files.js';
import type { Home } from '../../sources/home.js';
import { asNumber, asString } from '../../sources/json-lines.js';
import { inspectScript } from '../../sources/scripts.js';
import { ConfigBuilder, flawFact, type Origin } from '../common/config-builder.js';
import { type Handler, readSettingsHooks } from '../common/hook-table.js';
import { projectFolder, type SettingsSearch } from '../common/reader.js';
import { child, type Entry, readJsonSettings, type SettingsFile } from '../common/settings-tree.js';
import { CLAUDE_EVENTS, DIALECT, EVENT_NAMES, HOST } from './contracts.js';
import { findDisabling } from './extensions.js';
import { isSameCommand } from './hook-lookup.js';
import { findClaudeRefusal } from './script-text.js';
import { type Folder, Trust } from './trust.js';

const DEFAULT_TIMEOUT_MS = 60_000;
const SYSTEM_FOLDER = '/etc/gemini-cli';
/** Keys that people put under "hooks" and that belong under "hooksConfig". */
const SWITCHES = ['enabled', 'disabled', 'notifications'];

export const rootIn = (home: Home): string => join(home.variable('GEMINI_CLI_HOME') ?? home.folder, '.gemini');

/** The hooks of the project that the logs call `logged`. */
export function loadSettings(search: SettingsSearch, logged: string | undefined): ConfigBuilder {
  const settings = new ProjectSettings(search, { logged, local: projectFolder(search, logged) });
  settings.readScopes();
  settings.readExtensions();
  settings.readIgnoredFiles();
  return settings.builder;
}

class ProjectSettings {
  readonly builder: ConfigBuilder;
  private readonly root?: string;
  private readonly trust?: Trust;
  private readonly userFile?: string;
  private readonly projectFile?: string;
  /** Weakest first. */
  private readonly scopes: (SettingsFile & { scope: string })[] = [];
  private readonly opened = new Set<string>();
  /** What bears on every hook that the host reads. */
  private shared: (Fact | undefined)[] = [];

  constructor(
    private readonly search: SettingsSearch,
    private readonly project: Folder,
  ) {
    const { home } = search;
    this.builder = new ConfigBuilder(HOST, project.logged ?? search.project, EVENT_NAMES);
    this.root = home && rootIn(home);
    this.trust = home && new Trust(home, rootIn(home));
    this.userFile = search.settings ?? (this.root && join(this.root, 'settings.json'));
    this.projectFile = project.local && join(project.local, '.gemini', 'settings.json');
  }

  readScopes(): void {
    const { config } = this.builder;
    const system = (name: string): string | undefined => this.search.home?.locate(`${SYSTEM_FOLDER}/${name}`);
    if (!this.userFile) config.unseen.push('the user settings');
    if (!this.projectFile) config.unseen.push('the project settings');
    const files = [
      ['system', system('system-defaults.json')],
      ['user', this.userFile],
      ['project', this.projectFile],
      ['system', system('settings.json')],
    ] as const;
    for (const [scope, file] of files) {
      const settings = this.readOnce(file);
      if (!settings) continue;
      this.scopes.push({ ...settings, scope });
      config.files.push(settings.file);
      if (settings.fault) config.faults.push(settings.fault);
      if (settings.fault?.kind === 'file-unreadable') config.unseen.push(settings.file);
    }

    const enabled = this.entries('hooksConfig', 'enabled').at(-1);
    const checksTrust = this.entries('security', 'folderTrust', 'enabled').at(-1)?.value !== false;
    this.shared = [
      // One file that does not parse stops the host, and so the hooks of every other file.
      config.faults.find(({ kind }) => kind !== 'file-unreadable'),
      enabled?.value === false ? factAt(enabled, 'hooks-off') : undefined,
    ];
    const facts = [...this.shared, checksTrust ? this.trust?.distrust(this.project) : undefined];
    for (const { file, root, scope } of this.scopes)
      for (const handler of handlersIn(root)) this.declare(handler, { file, scope, facts });
  }

  /** These run in a folder that is not trusted, too. */
  readExtensions(): void {
    const { home } = this.search;
    if (!home) return;
    for (const folder of listFolder(join(rootIn(home), 'extensions'))) {
      const settings = this.readOnce(join(folder, 'hooks', 'hooks.json'));
      if (!settings) continue;
      const facts = [...this.shared, findDisabling(folder, home, this.project)];
      for (const handler of handlersIn(settings.root))
        this.declare(handler, { file: settings.file, scope: 'extension', owner: basename(folder), facts }, folder);
    }
  }

  /** Places where people put hooks that the host never reads. */
  readIgnoredFiles(): void {
    const { home } = this.search;
    const { local } = this.project;
    for (const [base, rightFile] of [
      [local, this.projectFile],
      [this.root && dirname(this.root), this.userFile],
    ]) {
      if (base === undefined) continue;
      for (const name of ['settings.local.json', 'hooks.json', 'hooks/hooks.json'])
        this.readIgnored(join(base, '.gemini', name), rightFile, false);
      for (const name of ['settings.json', 'settings.local.json'])
        this.readIgnored(join(base, '.claude', name), rightFile, true);
    }
    if (!home || !local) return;
    for (let parent = dirname(resolve(local)); parent.length > resolve(home.folder).length; parent = dirname(parent))
      this.readIgnored(join(parent, '.gemini', 'settings.json'), this.projectFile, false);
  }

  /** A project in the home folder names the user's files a second time. */
  private readOnce(file: string | undefined): SettingsFile | undefined {
    if (file === undefined || this.opened.has(resolve(file))) return undefined;
    this.opened.add(resolve(file));
    return readJsonSettings(file, DIALECT);
  }

  private entries(...keys: string[]): (Entry & { file: string })[] {
    return this.scopes.flatMap(({ file, root }) => {
      const entry = child(root, ...keys);
      return entry ? [{ ...entry, file }] : [];
    });
  }

  private listing(parent: string, item: string): Place | undefined {
    return this.entries(parent, 'disabled').flatMap(({ file, children }) =>
      children.filter(({ value }) => value === item).map(({ line }) => ({ file, line })),
    )[0];
  }

  private readIgnored(file: string, rightFile: string | undefined, isForeign: boolean): void {
    const settings = this.readOnce(file);
    for (const handler of settings ? handlersIn(settings.root) : []) {
      const fact = factAt({ file, line: handler.line }, 'wrong-location', {
        rightFile: rightFile ?? '.gemini/settings.json',
      });
      this.declare(handler, { file, scope: 'ignored', facts: [fact], isForeign });
    }
  }

  private declare(handler: Handler, origin: Origin, extensionPath?: string): void {
    const { event: written, command, fields } = handler;
    const name = asString(fields.name) || undefined;
    const meant = CLAUDE_EVENTS.get(written);
    // Another host's own hook keeps its event, so that it is never taken for one of ours.
    const event = origin.isForeign ? written : (meant ?? written);
    const { declaration } = this.builder.declare(
      { ...handler, event },
      {
        ...origin,
        timeoutMs: asNumber(fields.timeout) ?? DEFAULT_TIMEOUT_MS,
        // The host compares commands after it has put in each extension's folder.
        mergeGroup: `${name ?? ''}${origin.isForeign ? '\0foreign' : ''}${command.includes('${extensionPath}') ? (extensionPath ?? '') : ''}`,
      },
    );
    Object.assign(declaration, { name, event: written, condition: undefined });
    if (origin.scope === 'ignored') {
      declaration.facts = declaration.facts.filter(({ kind }) => kind === 'wrong-location');
      return;
    }
    if (CLAUDE_EVENTS.has(written)) {
      declaration.facts = declaration.facts.filter(({ kind }) => !kind.startsWith('event-'));
      declaration.facts.push(
        factAt({ file: origin.file, line: handler.eventLine }, meant ? 'claude-event' : 'claude-only-event', {
          written,
          meant,
        }),
      );
    }
    const facts = [
      shapeFault(handler, origin.file),
      ...this.switches(command, name),
      this.absenceAtStart(command, declaration),
    ];
    declaration.facts.push(...facts.filter((fact) => fact !== undefined));

    const { home } = this.search;
    const project = this.project.local;
    if (!home || fields.type !== 'command') return;
    const refusal = findClaudeRefusal(command, home, project);
    if (refusal) declaration.facts.push(refusal);
    declaration.facts.push(
      ...inspectScript(command.replaceAll('${/}', '/'), declaration.place, {
        home,
        project,
        folders: { GEMINI_PROJECT_DIR: project, CLAUDE_PROJECT_DIR: project, extensionPath },
      }),
    );
  }

  private switches(command: string, name: string | undefined): (Fact | undefined)[] {
    const key = name ?? command;
    const listed = this.listing('hooksConfig', key);
    if (listed) return [factAt(listed, 'listed-as-disabled', { key })];
    const byCommand = this.listing('hooksConfig', command);
    const misplaced =
      this.listing('hooks', key) ?? this.entries('hooks', 'enabled').find(({ value }) => value === false);
    return [
      byCommand && factAt(byCommand, 'disabled-by-command', { key }),
      misplaced && factAt(misplaced, 'switch-misplaced'),
    ];
  }

  private absenceAtStart(command: string, { scope }: Declaration): Fact | undefined {
    const seen = scope === 'project' ? this.trust?.seenHooks(this.project) : undefined;
    const isKnown = ({ value }: Entry): boolean => {
      const key = String(value);
      return key.endsWith(`:${command}`) || isSameCommand(command, key.slice(key.indexOf(':') + 1));
    };
    return seen && !seen.children.some(isKnown) ? factAt(seen, 'never-seen-at-start') : undefined;
  }
}

function handlersIn(root: Entry): Handler[] {
  return readSettingsHooks(root, EVENT_NAMES).handlers.filter(({ event }) => !SWITCHES.includes(event));
}

function shapeFault({ flaw, fields: { type }, event, line }: Handler, file: string): Fact | undefined {
  if (flaw) return flawFact(file, flaw);
  if (type === 'command') return undefined;
  const problem =
    type === undefined ? 'has a handler without a "type"' : `has a handler of type ${JSON.stringify(type)}`;
  return factAt({ file, line }, 'misshapen', { written: event, problem });
}
