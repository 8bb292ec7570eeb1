import { basename, join } from 'node:path';
import { EVENT_KINDS } from '../../model/events.js';
import { isFolder } from '../../sources/files.js';
import type { Source } from '../../sources/source.js';
import type { HostReader, ReadContext } from '../common/reader.js';
import { EVENTS, HOST, matches } from './contracts.js';
import { readDaemonLog } from './daemon-log.js';
import { readDebugFile } from './debug-file.js';
import { EngineLogs } from './engine-logs.js';
import { FOLDER_NAMES, folderOf, folders } from './folders.js';
import { RECORD_START } from './records.js';
import { SettingsLoader } from './settings.js';
import type { SideEvidence } from './state.js';
import { readTranscript } from './transcript.js';
import { addUnloggedTurns } from './unlogged-turns.js';

function detect(head: string, path: string): string | undefined {
  if (/^Workspace Path: /.test(head) || head.split('\n').some((line) => RECORD_START.test(line))) return 'engine-log';
  if (head.startsWith('[DEBUG] ') && /^\[DEBUG\] (?:hooks: |Debug mode is enabled)/m.test(head)) return 'debug-file';
  if (
    /"timestamp": ?\d{13}\b/.test(head) &&
    /^\{.*"type": ?"(?:message|function_call|file-history-snapshot)"/m.test(head)
  )
    return 'transcript';
  const isDesktopLog = /^\{"timestamp":"[^"]+","level":/.test(head);
  return isDesktopLog && (/^daemon\b/.test(basename(path)) || head.includes('[CliPrewarmPool]'))
    ? 'daemon-log'
    : undefined;
}

async function readEdition(sources: Source[], root: string | undefined, context: ReadContext): Promise<void> {
  const { timeline } = context;
  const inFormat = (format: string): Source[] => sources.filter((source) => source.format === format);
  const side: SideEvidence = { transcripts: new Map(), debugFiles: new Map(), poolExits: [] };
  for (const source of inFormat('transcript')) {
    const transcript = await readTranscript(source, context);
    side.transcripts.set(transcript.session, transcript);
  }
  for (const source of inFormat('debug-file')) {
    const debug = await readDebugFile(source, context);
    side.debugFiles.set(debug.session, debug);
  }
  for (const source of inFormat('daemon-log')) side.poolExits.push(...(await readDaemonLog(source, context)));

  const logs = new EngineLogs(context, new SettingsLoader(context, root), side);
  await logs.readAll(inFormat('engine-log'));

  // The host keeps ten days of logs and transcripts for ever. Sessions that ended before the logs begin are history.
  const logsFrom = Math.min(...inFormat('engine-log').map(({ coverage }) => coverage.from ?? Infinity));
  for (const transcript of side.transcripts.values()) {
    const [first] = transcript.messages;
    if (transcript.isSubagent || !first) continue;
    const known = timeline.findSession(HOST, transcript.session);
    if (!known && logsFrom < Infinity && transcript.last!.at < logsFrom) continue;
    const session =
      known ?? timeline.addSession(logs.workspaceFor(transcript.workspace).builder.config, transcript.session, first);
    addUnloggedTurns(timeline, session, transcript, Infinity);
  }
}

export const codebuddyReader: HostReader = {
  id: HOST,
  name: 'CodeBuddy',
  events: EVENTS,
  lag: { 'engine-log': 'CodeBuddy writes its log only after 10 quiet seconds, so whole turns may not show yet.' },
  folderNames: FOLDER_NAMES,
  folders,
  evidenceIn: (folder) => ['logs', 'projects', 'debug'].map((name) => join(folder, name)),
  skipReason(path) {
    if (/[\\/]sdk[\\/]conversations(?:[\\/]|\.zip$)/.test(path))
      return 'a conversation log, which holds no hook evidence';
    return /[\\/]tool-results[\\/]/.test(path) ? 'the output of a tool' : undefined;
  },
  detect,
  shows(format) {
    if (format === 'engine-log') return EVENT_KINDS.filter((kind) => kind !== 'prewarm.spawned');
    return format === 'daemon-log' ? ['prewarm.spawned'] : [];
  },
  matches,
  async read(sources, context) {
    const roots = sources.map(({ file }) => context.home && folderOf(file, context.home));
    for (const root of new Set(roots))
      await readEdition(
        sources.filter((_, index) => roots[index] === root),
        root,
        context,
      );
  },
  loadConfigs(search) {
    const roots = search.home ? folders(search.home).filter(isFolder) : [];
    return roots.map((root) => new SettingsLoader(search, root).load(undefined).config);
  },
};
