import { basename, dirname, join, resolve } from 'node:path';
import { type Fact, factAt, type Place } from '../../model/evidence.js';
import { listFolder, walk } from '../../sources/files.js';
import { asArray, asNumber, asString } from '../../sources/json-lines.js';
import { inspectScript } from '../../sources/scripts.js';
import { ConfigBuilder, type Origin } from '../common/config-builder.js';
import { type Handler, readHookTable, readSettingsHooks } from '../common/hook-table.js';
import { projectFolder, type SettingsSearch } from '../common/reader.js';
import { child, readFrontMatter, readJsonSettings, type SettingsFile, STRICT_JSON } from '../common/settings-tree.js';
import { EVENT_NAMES, HOST } from './contracts.js';
import { HookIndex } from './hook-index.js';
import { findPlugins, type Plugin } from './plugins.js';
import { configFolder, findDistrust, FOLDER_NAME, parentsOf, repositoryRoot } from './project.js';
import { fileFault, handlerFault } from './validation.js';

const DEFAULT_TIMEOUTS_S: Record<string, number> = { SessionEnd: 1.5, UserPromptSubmit: 30, MessageDisplay: 10 };
const DEFAULT_TIMEOUT_S = 600;
const SESSION_END_LIMIT_S = 60;
const MANAGED_FILES: Record<string, string> = { linux: '/etc/claude-code/managed-settings.json' };
const STRAY_NAMES = ['hooks.json', 'hooks/hooks.json', 'setting.json', 'settings.jsonc'];

/** Loads the settings of any project of one home. */
export class SettingsLoader {
  readonly root: string | undefined;
  readonly plugins: Plugin[];
  /** `.claude.json`, which holds trust. */
  readonly state: SettingsFile | undefined;

  constructor(readonly search: SettingsSearch) {
    const { home } = search;
    this.root = home && configFolder(home);
    this.plugins = home ? findPlugins(configFolder(home), home) : [];
    this.state =
      home && readJsonSettings(join(home.variable('CLAUDE_CONFIG_DIR') ?? home.folder, '.claude.json'), STRICT_JSON);
  }

  /** `logged` is the launch folder as the logs spell it. */
  load(logged: string | undefined): HookIndex {
    return new ProjectSettings(this, projectFolder(this.search, logged), logged ?? this.search.project).read();
  }
}

class ProjectSettings {
  private readonly index: HookIndex;
  /** The files that the host accepts, from the weakest to the strongest. */
  private readonly scopes: (SettingsFile & { scope: string })[] = [];
  private readonly distrust: Place | undefined;
  private readonly userFile: string | undefined;

  constructor(
    private readonly loader: SettingsLoader,
    private readonly project: string | undefined,
    logged: string | undefined,
  ) {
    const { search, root, state } = loader;
    this.index = new HookIndex(new ConfigBuilder(HOST, logged, EVENT_NAMES));
    this.distrust = search.home && project ? findDistrust(state, search.home, project, logged) : undefined;
    this.userFile = search.settings ?? (root && join(root, 'settings.json'));
  }

  read(): HookIndex {
    this.readScopes();
    this.readPlugins();
    if (this.loader.root) this.readFrontMatter(this.loader.root, undefined);
    if (this.project && resolve(this.project, FOLDER_NAME) !== resolve(this.loader.root ?? ''))
      this.readFrontMatter(join(this.project, FOLDER_NAME), this.distrust);
    this.applySwitches();
    this.readIgnoredFiles();
    return this.index;
  }

  private readScopes(): void {
    const { userFile, project } = this;
    const { home } = this.loader.search;
    const { unseen } = this.index.config;
    if (userFile) this.readScope('user', userFile);
    else unseen.push('the user settings');
    if (project) {
      this.readScope('project', join(project, FOLDER_NAME, 'settings.json'));
      for (const folder of [project, repositoryRoot(project, home)])
        if (folder) this.readScope('local', join(folder, FOLDER_NAME, 'settings.local.json'));
    } else unseen.push('the project settings');
    const managed = MANAGED_FILES[process.platform];
    const located = managed && home?.locate(managed);
    if (located) this.readScope('managed', located);
  }

  private readScope(scope: string, file: string): void {
    const settings = this.readOnce(file);
    if (!settings) return;
    const { config } = this.index;
    const table = readSettingsHooks(settings.root, EVENT_NAMES);
    const fault = fileFault(settings, table);
    config.files.push(file);
    if (fault?.kind === 'file-unreadable') config.unseen.push(file);
    if (fault) config.faults.push(fault);
    else this.scopes.push({ ...settings, scope });
    const untrusted = this.distrust && factAt(this.distrust, 'folder-untrusted');
    for (const handler of table.handlers)
      this.declare(handler, { file, scope, facts: [fault ?? handlerFault(file, handler), untrusted] });
  }

  /** A project in the home folder names the user's file a second time. */
  private readOnce(file: string): SettingsFile | undefined {
    return this.index.config.files.some((known) => resolve(known) === resolve(file))
      ? undefined
      : readJsonSettings(file, STRICT_JSON);
  }

  private readPlugins(): void {
    const { plugins } = this.loader;
    const { config } = this.index;
    const switches = new Map(
      this.scopes.flatMap(({ file, root }) =>
        (child(root, 'enabledPlugins')?.children ?? []).map(
          ({ key = '', line, value }) => [key, { file, line, value }] as const,
        ),
      ),
    );
    for (const [id, { value }] of switches) {
      if (value === true && !id.endsWith('@builtin') && !plugins.some((plugin) => plugin.id === id))
        config.unseen.push(`the plugin ${id}`);
    }
    for (const { id, folder, files } of plugins) {
      const entry = switches.get(id);
      for (const { file, root, fault } of files) {
        const off = entry?.value
          ? undefined
          : factAt(entry ?? { file }, entry ? 'plugin-disabled' : 'plugin-not-installed', { plugin: id });
        if (fault && !off) config.faults.push(fault);
        for (const handler of readSettingsHooks(root, EVENT_NAMES).handlers) {
          const facts = [fault ?? handlerFault(file, handler), off];
          this.declare(handler, { file, scope: 'plugin', owner: id, facts, isForeign: !entry }, folder);
        }
      }
    }
  }

  private readFrontMatter(folder: string, distrust: Place | undefined): void {
    const agents = [...walk(join(folder, 'agents'), new Set())]
      .map(({ path }) => path)
      .filter((path) => path.endsWith('.md'));
    const skills = listFolder(join(folder, 'skills')).map((skill) => join(skill, 'SKILL.md'));
    for (const file of [...agents, ...skills]) {
      const settings = readFrontMatter(file);
      if (!settings) continue;
      const isAgent = agents.includes(file);
      const owner =
        asString(child(settings.root, 'name')?.value) ?? (isAgent ? basename(file, '.md') : basename(dirname(file)));
      const untrusted = isAgent && distrust ? factAt(distrust, 'agent-untrusted') : undefined;
      for (const handler of readHookTable(child(settings.root, 'hooks')?.children ?? []).handlers) {
        // An agent's own Stop is the session's SubagentStop.
        const event = isAgent && handler.event === 'Stop' ? 'SubagentStop' : handler.event;
        this.declare(
          { ...handler, event },
          { file, scope: isAgent ? 'agent' : 'skill', owner, facts: [handlerFault(file, handler), untrusted] },
        );
      }
    }
  }

  private applySwitches(): void {
    const settingsOf = (key: string): (Place & { scope: string; value: unknown })[] =>
      this.scopes.flatMap(({ file, root, scope }) => {
        const entry = child(root, key);
        return entry ? [{ file, line: entry.line, scope, value: entry.value }] : [];
      });
    // A project's `false` does not undo the user's `true`; a local one does.
    const disabled = settingsOf('disableAllHooks').findLast(
      ({ scope, value }) => scope !== 'project' || value === true,
    );
    const managedOnly = settingsOf('allowManagedHooksOnly').find(
      ({ scope, value }) => scope === 'managed' && value === true,
    );
    for (const { scope, facts } of this.index.config.hooks.flatMap(({ declarations }) => declarations)) {
      if (disabled?.value === true && (scope !== 'managed' || disabled.scope === 'managed'))
        facts.push(factAt(disabled, 'all-disabled', { scope: disabled.scope }));
      if (managedOnly && scope !== 'managed') facts.push(factAt(managedOnly, 'managed-only'));
    }
  }

  /** Places where people put hooks that the host never reads. */
  private readIgnoredFiles(): void {
    const { project, userFile } = this;
    const { root, state, search } = this.loader;
    for (const name of root ? [...STRAY_NAMES, 'settings.local.json'] : [])
      this.readIgnored(this.readOnce(join(root!, name)), userFile);
    // The rest of this file is the host's state, in which an event's name means nothing.
    if (state)
      this.readIgnored(
        { ...state, root: { ...state.root, children: state.root.children.filter(({ key }) => key === 'hooks') } },
        userFile,
      );
    if (!project) return;
    const projectFile = join(project, FOLDER_NAME, 'settings.json');
    if (resolve(project, FOLDER_NAME) !== resolve(root ?? ''))
      for (const name of STRAY_NAMES) this.readIgnored(this.readOnce(join(project, FOLDER_NAME, name)), projectFile);
    for (const parent of parentsOf(project, search.home)) {
      for (const name of ['settings.json', 'settings.local.json'])
        this.readIgnored(this.readOnce(join(parent, FOLDER_NAME, name)), projectFile, 'parent-settings');
    }
  }

  private readIgnored(settings: SettingsFile | undefined, rightFile = 'settings.json', kind = 'wrong-location'): void {
    if (!settings) return;
    const { file, root } = settings;
    for (const handler of readSettingsHooks(root, EVENT_NAMES).handlers) {
      const fact: Fact = factAt({ file, line: handler.line }, kind, { rightFile });
      this.declare(handler, { file, scope: 'ignored', facts: [fact] });
    }
  }

  private declare(handler: Handler, origin: Origin, pluginFolder?: string): void {
    const { project } = this;
    const { home } = this.loader.search;
    const { fields, event } = handler;
    const seconds = asNumber(fields.timeout) ?? DEFAULT_TIMEOUTS_S[event] ?? DEFAULT_TIMEOUT_S;
    const timeoutMs = (event === 'SessionEnd' ? Math.min(seconds, SESSION_END_LIMIT_S) : seconds) * 1000;
    const command = [handler.command, ...asArray(fields.args).map(String)].join(' ');
    const { hook, declaration } = this.index.builder.declare({ ...handler, command }, { ...origin, timeoutMs });
    const canRewake = fields.asyncRewake === true;
    if (origin.scope !== 'ignored' || !this.index.traits.has(hook))
      this.index.traits.set(hook, {
        statusMessage: asString(fields.statusMessage),
        isAsync: fields.async === true || canRewake,
        canRewake,
      });
    if (fields.once === true) declaration.facts.push(factAt(declaration.place, 'once'));
    if (hook.type !== 'command' || !home || origin.isForeign) return;
    // With `args` there is no shell, so a space does not end the path.
    const words = Array.isArray(fields.args)
      ? [handler.command, ...fields.args.map(String)].map((word) => `"${word}"`).join(' ')
      : command;
    const folders = {
      CLAUDE_PROJECT_DIR: origin.scope === 'ignored' ? undefined : project,
      CLAUDE_PLUGIN_ROOT: pluginFolder,
    };
    declaration.facts.push(...inspectScript(words, declaration.place, { home, project, folders }));
  }
}
