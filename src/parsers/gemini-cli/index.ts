import { basename, join } from 'node:path';
import type { Occasion, Run } from '../../model/activity.js';
import type { EventKind } from '../../model/events.js';
import { factAt } from '../../model/evidence.js';
import { isFolder, listFolder } from '../../sources/files.js';
import type { Source } from '../../sources/source.js';
import type { HostReader, ReadContext } from '../common/reader.js';
import { readChat } from './chat.js';
import { EVENTS, HOST, matches } from './contracts.js';
import { applyEffect, concludeRun } from './effects.js';
import { Projects } from './projects.js';
import { readPromptList } from './prompt-list.js';
import type { Launch } from './records.js';
import { RunPlacer } from './runs.js';
import { addSession } from './sessions.js';
import { loadSettings, rootIn } from './settings.js';
import { readTelemetry } from './telemetry.js';
import { DEBUG_RECORD, readDebugLog, readStderr } from './text-logs.js';
import { Thread } from './thread.js';
import { emptyChat, gatherThreads, type Records } from './threads.js';

const DEBUG_SIGNS =
  /^\[[^\]]+\] \[\w+\] (?:Hook registry initialized|Created execution plan for|Experiments loaded|Ignore file not found: .*\.geminiignore)/m;
const STDERR_SIGNS = new RegExp(
  String.raw`^(?:\W\[[\d;]*m)*(?:YOLO mode is enabled\. All tool|Ripgrep is not available\. Falling back to GrepTool|WARNING: The following project-level hooks|Invalid hook event name: |Discarding invalid hook |Hook\(s\) \[.*\] failed for event |Hook execution for \w+: |Error in .*\.gemini[\\/]settings\.json: |Gemini CLI is not running in a trusted|Error when talking to Gemini API|\[WARNING\] Agent execution blocked: |Agent execution stopped: )`,
  'm',
);
const CONVERSATION: EventKind[] = ['session.started', 'turn.started', 'turn.ended', 'tool.started', 'tool.ended'];
const SHOWN: Record<string, EventKind[]> = {
  chat: [...CONVERSATION, 'task.started', 'task.ended'],
  telemetry: [...CONVERSATION, 'hook.spawned', 'hook.ended'],
  'debug-log': ['process.started', 'hook.spawned', 'hook.ended'],
};

function detect(head: string): string | undefined {
  if (/^\{"sessionId":"[^"]+","projectHash":/.test(head)) return 'chat';
  if (/^\[\s+\{\s+"sessionId": "[^"]+",\s+"messageId": /.test(head)) return 'prompt-list';
  if (/^\{\r?\n {2}"/.test(head) && /"service\.name",\s+"gemini-cli"|"event\.name": "gemini_cli\./.test(head))
    return 'telemetry';
  if (DEBUG_SIGNS.test(head) && head.split('\n', 50).some((line) => DEBUG_RECORD.test(line))) return 'debug-log';
  return STDERR_SIGNS.test(head) ? 'stderr' : undefined;
}

async function readRecords(sources: Source[], context: ReadContext): Promise<Records> {
  const records: Records = { chats: [], typed: new Map(), telemetry: new Map(), launches: [], stderrs: [] };
  for (const source of sources) {
    if (source.format === 'prompt-list') await readPromptList(source, records.typed, context);
    else if (source.format === 'telemetry') await readTelemetry(source, records.telemetry, context);
    else if (source.format === 'debug-log') records.launches.push(...(await readDebugLog(source, context)));
    else if (source.format === 'stderr') records.stderrs.push(await readStderr(source, context));
    else {
      const chat = await readChat(source, context);
      if (chat) records.chats.push(chat);
    }
  }
  records.launches.sort((a, b) => a.first.at - b.first.at);
  return records;
}

/** A stderr that fits no one session still shows failures, and why the host refused to start. */
function looseThread(stderr: Launch, projects: Projects, { timeline }: ReadContext): Thread | undefined {
  const builder = projects.builderFor(projects.only ?? stderr.rejectedIn);
  const { config } = builder;
  const refusal = stderr.facts.find(({ kind }) => kind === 'refused-untrusted');
  for (const { facts } of config.hooks.flatMap(({ declarations }) => declarations)) {
    if (refusal) facts.push(factAt(refusal, 'refused-untrusted'));
  }
  if (stderr.dispatches.length === 0) return undefined;
  const thread = new Thread(timeline, builder, emptyChat(`stderr-${basename(stderr.first.file)}`, stderr));
  thread.stderr = stderr;
  return thread;
}

async function read(sources: Source[], context: ReadContext): Promise<void> {
  const { timeline } = context;
  const records = await readRecords(sources, context);
  const projects = new Projects(context);
  const threads = gatherThreads(records, projects, timeline);
  for (const thread of threads) addSession(thread);
  // Only the newest process of a project can still be open, and so be worth restarting for a new hook.
  const processes = threads.flatMap((thread) => thread.processes).sort((a, b) => a.first.at - b.first.at);
  for (const { facts, first } of new Map(processes.map((process) => [process.config, process])).values())
    facts.push(factAt(first, 'latest-start'));

  const placer = new RunPlacer();
  placer.placeAll(threads);
  for (const stderr of records.stderrs) {
    let thread = threads.find((each) => each.stderr === stderr);
    if (!thread) {
      thread = looseThread(stderr, projects, context);
      // The timed logs have told of these failures already.
      if (!thread || placer.runs.size > 0) continue;
      sources.find(({ file }) => file === stderr.first.file)!.isUntimed = true;
      addSession(thread);
      threads.push(thread);
    }
    placer.placeUntimed(stderr, thread);
  }

  const occasions = new Map<Run, Occasion>();
  for (const thread of threads) {
    for (const effect of thread.effects) {
      const run = applyEffect(effect, thread);
      if (!run) continue;
      placer.runs.set(run, thread);
      occasions.set(run, effect.occasion);
    }
    for (const { occasion } of [...thread.dues.values()].flat())
      for (const run of occasion.runs) occasions.set(run, occasion);
  }
  for (const [run, thread] of placer.runs) announce(run, occasions.get(run), thread);
}

function announce(run: Run, occasion: Occasion | undefined, { timeline, session }: Thread): void {
  if (occasion) concludeRun(run, occasion);
  const isDerived = run.inference !== undefined;
  timeline.addRun(HOST, run, occasion ?? { session }, { event: run.hook.event, tool: occasion?.tool, isDerived });
}

export const geminiCliReader: HostReader = {
  id: HOST,
  name: 'Gemini CLI',
  events: EVENTS,
  lag: { telemetry: 'Gemini CLI writes telemetry in batches, so the exit codes of recent hooks may not show yet.' },
  folderNames: ['.gemini'],
  folders: (home) => [rootIn(home)],
  evidenceIn: (folder) =>
    listFolder(join(folder, 'tmp')).flatMap((project) => [join(project, 'chats'), join(project, 'logs.json')]),
  skipReason: (path) =>
    /[\\/]\.gemini[\\/](?:history|tmp[\\/][^\\/]+[\\/](?:tool-outputs|checkpoints))[\\/]/.test(path)
      ? 'a checkpoint or the output of a tool'
      : undefined,
  detect,
  shows: (format) => SHOWN[format] ?? [],
  matches,
  read,
  loadConfigs(search) {
    const folders = [search.home && rootIn(search.home), search.project && join(search.project, '.gemini')];
    return folders.some((folder) => folder && isFolder(folder)) ? [loadSettings(search, undefined).config] : [];
  },
};
