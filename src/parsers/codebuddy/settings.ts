import { basename, dirname, join, resolve } from 'node:path';
import { type Fact, factAt } from '../../model/evidence.js';
import { isFolder, listFolder } from '../../sources/files.js';
import { asNumber, asString } from '../../sources/json-lines.js';
import { inspectScript } from '../../sources/scripts.js';
import { ConfigBuilder, flawFact, type Origin } from '../common/config-builder.js';
import { type Handler, readHookTable, readSettingsHooks } from '../common/hook-table.js';
import { projectFolder, type SettingsSearch } from '../common/reader.js';
import {
  child,
  type JsonDialect,
  readFrontMatter,
  readJsonSettings,
  type SettingsFile,
} from '../common/settings-tree.js';
import { EVENT_NAMES, HOST } from './contracts.js';
import { folders } from './folders.js';
import { findPlugins, type Plugin } from './plugins.js';

const DIALECT: JsonDialect = { comments: true, trailingCommas: true, byteOrderMark: false };
const DEFAULT_TIMEOUT_S = 60;

/** Loads the settings of any project that uses one edition's folder (`root`). */
export class SettingsLoader {
  private plugins?: Plugin[];

  constructor(
    private readonly search: SettingsSearch,
    private readonly root: string | undefined,
  ) {}

  /** `workspace` is the project folder as the log spells it. */
  load(workspace: string | undefined): ConfigBuilder {
    const { home, project: override } = this.search;
    const reading = new ProjectSettings(
      new ConfigBuilder(HOST, workspace ?? override, EVENT_NAMES),
      this.search,
      this.root,
      projectFolder(this.search, workspace),
    );
    reading.readScopes();
    if (this.root && home) reading.readPlugins((this.plugins ??= findPlugins(this.root, home)));
    reading.readAgents();
    reading.spreadEventFaults();
    reading.readIgnoredFiles();
    return reading.builder;
  }
}

class ProjectSettings {
  private readonly scopes: SettingsFile[] = [];
  /** Malformed groups by event. Each makes the host drop every hook of that event. */
  private readonly eventFaults = new Map<string, Fact>();

  constructor(
    readonly builder: ConfigBuilder,
    private readonly search: SettingsSearch,
    private readonly root: string | undefined,
    private readonly project: string | undefined,
  ) {}

  private get userFile(): string | undefined {
    return this.search.settings ?? (this.root && join(this.root, 'settings.json'));
  }

  readScopes(): void {
    const { userFile, project, builder } = this;
    if (userFile) this.readScope('user', userFile);
    else builder.config.unseen.push('the user settings');
    if (!project) return void builder.config.unseen.push('the project settings');
    this.readScope('project', join(project, '.codebuddy', 'settings.json'));
    this.readScope('local', join(project, '.codebuddy', 'settings.local.json'));
  }

  private readScope(scope: string, file: string): void {
    const settings = this.readOnce(file);
    if (!settings) return;
    const { config } = this.builder;
    const { fault } = settings;
    config.files.push(file);
    if (fault?.kind === 'file-unreadable') config.unseen.push(file);
    if (fault) config.faults.push(fault);
    else this.scopes.push(settings);

    const { handlers, flaws } = readSettingsHooks(settings.root, EVENT_NAMES);
    for (const flaw of fault ? [] : flaws) {
      const dropsEvent = flaw.misshape === 'event-not-list' || flaw.misshape === 'group-without-list';
      if (dropsEvent) this.eventFaults.set(flaw.event, flawFact(file, flaw, 'event-misshapen'));
    }
    for (const handler of handlers)
      this.declare(handler, { file, scope, facts: [fault, handler.flaw && flawFact(file, handler.flaw)] });
  }

  /** A project in the home folder names the user's file a second time. */
  private readOnce(file: string): SettingsFile | undefined {
    return this.builder.config.files.some((known) => resolve(known) === resolve(file))
      ? undefined
      : readJsonSettings(file, DIALECT);
  }

  readPlugins(plugins: Plugin[]): void {
    const switches = new Map(
      this.scopes.flatMap(({ file, root }) =>
        (child(root, 'enabledPlugins')?.children ?? []).map((entry) => [entry.key!, { file, ...entry }] as const),
      ),
    );
    for (const [id, { value }] of switches) {
      if (value === true && !plugins.some((plugin) => plugin.id === id))
        this.builder.config.unseen.push(`the plugin ${id}`);
    }
    for (const { id, folder, tables } of plugins) {
      const entry = switches.get(id);
      for (const { file, handlers, fault } of tables) {
        const isOn = entry?.value === true;
        const off = isOn
          ? undefined
          : factAt(entry ?? { file }, entry ? 'plugin-disabled' : 'plugin-not-installed', { plugin: id });
        if (isOn && fault) this.builder.config.faults.push(fault);
        for (const handler of handlers)
          this.declare(handler, { file, scope: 'plugin', owner: id, facts: [fault, off], isForeign: !entry }, folder);
      }
    }
  }

  readAgents(): void {
    const allowed = this.scopes
      .map(({ root }) => child(root, 'allowUntrustedFrontmatterHooks')?.value)
      .findLast((value) => value !== undefined);
    const agentFolders = [
      this.root && join(this.root, 'agents'),
      this.project && join(this.project, '.codebuddy', 'agents'),
    ];
    for (const file of new Set(agentFolders.flatMap((folder) => (folder ? listFolder(folder) : [])))) {
      const settings = file.endsWith('.md') ? readFrontMatter(file) : undefined;
      if (!settings) continue;
      const owner = asString(child(settings.root, 'name')?.value) ?? basename(file, '.md');
      for (const handler of readHookTable(child(settings.root, 'hooks')?.children ?? []).handlers) {
        const untrusted =
          allowed === true ? undefined : factAt({ file, line: handler.line }, 'agent-untrusted', { agent: owner });
        // The host registers an agent's Stop hooks as SubagentStop.
        const event = handler.event === 'Stop' ? 'SubagentStop' : handler.event;
        this.declare(
          { ...handler, event },
          {
            file,
            scope: 'agent',
            owner,
            facts: [settings.fault, handler.flaw && flawFact(file, handler.flaw), untrusted],
          },
        );
      }
    }
  }

  spreadEventFaults(): void {
    for (const declaration of this.builder.config.hooks.flatMap(({ declarations }) => declarations)) {
      const fault = this.eventFaults.get(declaration.event);
      if (fault) declaration.facts.push(fault);
    }
  }

  /** Places where people put hooks that this edition never reads. */
  readIgnoredFiles(): void {
    const {
      project,
      root,
      search: { home },
    } = this;
    const projectFile = project && join(project, '.codebuddy', 'settings.json');
    const inProject = (...parts: string[]): string | undefined => project && join(project, ...parts);

    for (const name of ['hooks.json', 'hooks/hooks.json', 'setting.json', 'settings.jsonc', 'config.json']) {
      this.readIgnored(inProject('.codebuddy', name), projectFile, false);
      this.readIgnored(root && join(root, name), this.userFile, false);
    }
    this.readIgnored(inProject('.workbuddy', 'settings.json'), projectFile, false);
    this.readIgnored(root && join(root, 'settings.local.json'), this.userFile, false);
    for (const name of ['settings.json', 'settings.local.json'])
      this.readIgnored(inProject('.claude', name), projectFile, true);
    if (!home) return;
    this.readIgnored(join(home.folder, '.claude', 'settings.json'), this.userFile, true);
    for (const edition of folders(home).filter((folder) => folder !== root)) {
      this.readIgnored(join(edition, 'settings.json'), this.userFile, isFolder(join(edition, 'logs')));
    }
    const isInsideHome = (folder: string): boolean => resolve(folder).length > resolve(home.folder).length;
    for (let parent = project && dirname(resolve(project)); parent && isInsideHome(parent); parent = dirname(parent)) {
      this.readIgnored(join(parent, '.codebuddy', 'settings.json'), projectFile, false);
    }
  }

  private readIgnored(file: string | undefined, rightFile: string | undefined, belongsElsewhere: boolean): void {
    const settings = file === undefined ? undefined : this.readOnce(file);
    if (!settings) return;
    const isClaudeFile = basename(dirname(settings.file)) === '.claude';
    for (const handler of readSettingsHooks(settings.root, EVENT_NAMES).handlers) {
      const fact = factAt({ file: settings.file, line: handler.line }, 'wrong-location', {
        rightFile: rightFile ?? 'settings.json',
      });
      const isForeign = belongsElsewhere && !(isClaudeFile && /codebuddy|workbuddy/i.test(handler.command));
      this.declare(handler, { file: settings.file, scope: 'ignored', facts: [fact], isForeign });
    }
  }

  private declare(handler: Handler, origin: Origin, pluginFolder?: string): void {
    const {
      project,
      search: { home },
    } = this;
    const timeoutMs = (asNumber(handler.fields.timeout) || DEFAULT_TIMEOUT_S) * 1000;
    const { hook, declaration } = this.builder.declare(handler, { ...origin, timeoutMs });
    if (handler.fields.once === true) declaration.facts.push(factAt(declaration.place, 'once'));
    if (hook.type !== 'command' || !home || origin.isForeign) return;
    const variables = {
      CODEBUDDY_PROJECT_DIR: project,
      CLAUDE_PROJECT_DIR: project,
      CODEBUDDY_PLUGIN_ROOT: pluginFolder,
      CLAUDE_PLUGIN_ROOT: pluginFolder,
    };
    declaration.facts.push(...inspectScript(hook.command, declaration.place, { home, project, folders: variables }));
  }
}
