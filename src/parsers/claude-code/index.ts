import { join } from 'node:path';
import type { EventKind } from '../../model/events.js';
import { appendTo } from '../../model/lists.js';
import { isFolder } from '../../sources/files.js';
import type { Source } from '../../sources/source.js';
import type { HostReader } from '../common/reader.js';
import { EVENTS, HOST, matches } from './contracts.js';
import { DEBUG_LINE, type DebugLog, readDebugLog } from './debug-log.js';
import { configFolder, FOLDER_NAME } from './project.js';
import { SessionReader } from './session.js';
import { SettingsLoader } from './settings.js';
import { joinHandovers } from './stubs.js';

const HEAD_BYTES = 64 * 1024;
const SESSION_IN_PATH = /([\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12})(?:\.jsonl|[\\/]subagents[\\/].*)$/;
const CONVERSATION_RECORD = /^\{(?="parentUuid": ?(?:null|"))[^\n]{0,200}?"isSidechain": ?(?:true|false)/m;
const BOOKKEEPING_RECORD =
  /^\{"type":"(?:queue-operation|api-request-route|permission-mode|last-prompt)",.*"sessionId":"/;
const OWN_DEBUG_MESSAGE =
  /^\S+ \[\w+\] (?:MDM settings load|Hooks: |hooks module |\[(?:engine|STARTUP|Stall|init|uds-messaging|API REQUEST|closeSessionTabGroup)\] |Watching for changes in setting files|Getting matching hook commands|SessionEnd:\w+ \[)/m;

const LAG = 'Claude Code logs a hook only when it ends, so one that is still at work does not show yet.';

const SHOWN: Record<string, readonly EventKind[]> = {
  transcript: [
    'session.started',
    'turn.started',
    'turn.ended',
    'tool.started',
    'tool.ended',
    'task.started',
    'compaction.started',
  ],
  'debug-log': ['process.started', 'process.exited', 'settings.changed', 'hook.spawned', 'hook.ended'],
};

function detect(head: string): string | undefined {
  if (head.startsWith('{') && (CONVERSATION_RECORD.test(head) || BOOKKEEPING_RECORD.test(head))) return 'transcript';
  // An excerpt may begin in the middle of a line.
  return head.split('\n', 2).some((line) => DEBUG_LINE.test(line)) && OWN_DEBUG_MESSAGE.test(head)
    ? 'debug-log'
    : undefined;
}

async function sessionOf(source: Source): Promise<string> {
  const named = SESSION_IN_PATH.exec(source.file)?.[1];
  if (named) return named;
  const head = await source.head(HEAD_BYTES).catch(() => '');
  return structuredClone(/"sessionId": ?"([^"]+)"/.exec(head)?.[1]) ?? source.file;
}

export const claudeCodeReader: HostReader = {
  id: HOST,
  name: 'Claude Code',
  events: EVENTS,
  lag: {
    transcript: LAG,
    'debug-log': LAG,
  },
  folderNames: [FOLDER_NAME],
  folders: (home) => [configFolder(home)],
  evidenceIn: (folder) => ['projects', 'debug'].map((name) => join(folder, name)),
  skipReason(path) {
    if (/[\\/]debug[\\/]latest$/.test(path)) return 'a link to the latest debug log';
    if (/[\\/]subagents[\\/].*\.meta\.json$/.test(path))
      return "a subagent's details, which are read with its transcript";
    if (!/[\\/]\.claude[\\/]projects[\\/]/.test(path)) return undefined;
    if (/[\\/](?:tool-results|model-calls)[\\/]/.test(path)) return 'the output of a tool or a model';
    return /[\\/]memory[\\/][^\\/]+\.md$/.test(path) ? 'a memory note' : undefined;
  },
  detect,
  shows: (format) => SHOWN[format] ?? [],
  matches,
  async read(sources, context) {
    const transcripts = new Map<string, Source[]>();
    const logs: DebugLog[] = [];
    for (const source of sources) {
      if (source.format === 'debug-log') logs.push(await readDebugLog(source, context));
      else {
        const id = await sessionOf(source);
        appendTo(transcripts, id, source);
      }
    }
    const reader = new SessionReader(context, new SettingsLoader(context));
    for (const log of joinHandovers(logs, (id) => transcripts.has(id))) {
      await reader.read(log.session, transcripts.get(log.session) ?? [], log);
      transcripts.delete(log.session);
    }
    for (const [id, files] of transcripts) await reader.read(id, files, undefined);
  },
  loadConfigs(search) {
    const { home, project } = search;
    const isInUse = [home && configFolder(home), project && join(project, FOLDER_NAME)].some(
      (folder) => folder && isFolder(folder),
    );
    return isInUse ? [new SettingsLoader(search).load(undefined).config] : [];
  },
};
