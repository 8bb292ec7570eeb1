import { basename } from 'node:path';
import { type Fact, factAt, type Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asString, parseJson } from '../../sources/json-lines.js';
import { type Line, readLines, type ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { DebugRuns } from './debug-runs.js';
import type { Entry, Happening } from './entries.js';
import type { Trace } from './traces.js';

export const DEBUG_LINE = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{3}Z \[(?:VERBOSE|DEBUG|INFO|WARN|ERROR)\] /;
const STAMP_LENGTH = 24;
/** A process that is told to end as it starts goes on starting for a moment, and no new one is up this soon. */
const RELAUNCH_MS = 100;
const HEAD_LENGTH = 90;
const WANTED =
  /^"?(?:Hook|[A-Z]\w+(?::\S+)? \[|MDM |Invalid |Skipping |Detected |Watching for changes in setting|Broken symlink|Artifacts MCP|Read hooks\.json|Waiting for back|attribution |session\.start|prompt\.submit: dropped|\[(?:engine\] turn|Stall|onCancel|uds-messaging))/;

/** The part of a debug log that one process wrote. */
export interface Stretch {
  first: Mark;
  last: Mark;
  /** It begins with the launch itself, not after /clear, a resume or /debug. */
  hasLaunch: boolean;
  hasStarted: boolean;
  turns: number;
  shutdown?: Mark;
  version?: string;
  facts: Fact[];
}

export interface DebugLog {
  session: string;
  project?: string;
  stretches: Stretch[];
  /** What transcripts do not show. */
  entries: Entry[];
  /** An outline of the turns and calls, which stands in for a missing transcript. */
  outline: Entry[];
  traces: Trace[];
  /** When each call began and ended its own work, between its two rounds of hooks. */
  work: Map<string, { from?: number; to?: number }>;
  skips: Fact[];
  changes: Fact[];
}

const PROCESS_FACTS: [kind: string, pattern: RegExp][] = [
  ['reduced-mode', /^Artifacts MCP server not added: safe_or_bare_mode|^Skipping plugin hooks - safe mode/],
  ['switched-off', /^Skipping plugin hooks - allowManagedHooksOnly/],
  ['trust-declined', /^Skipping \S+ hook execution - workspace trust not accepted/],
  ['agent-skipped', /^Skipping frontmatter hooks for agent '(?<agent>[^']+)': .*not trusted/],
  ['plugin-off', /^Read hooks\.json for plugin (?<plugin>\S+) \(enabled=false/],
  ['matcher-rejected', /^Invalid regex pattern in hook matcher: (?<matcher>.*)/],
  ['file-malformed', /^Invalid setting skipped[^:]*: (?<path>.+?\.json): : Invalid or malformed JSON/],
  ['file-voided', /^Invalid setting skipped[^:]*: (?<path>.+?\.json): hooks\..*nothing it sits in is applied/],
];

export async function readDebugLog(source: Source, options: ReadOptions): Promise<DebugLog> {
  const reader = new DebugReader(source);
  // Refused prompts and the output of hooks are copied into it.
  source.holdsConversation = true;
  await readLines(source, (line) => reader.take(line), options);
  return reader.log;
}

class DebugReader {
  private readonly runs = new DebugRuns();
  readonly log: DebugLog;
  private stretch?: Stretch;
  private mark: Mark;
  private isInTurn = false;
  /** A background subagent has finished, so the next turn is its notice and not a prompt. */
  private awaitsNotice = false;
  private readonly agentCalls = new Set<string>();

  constructor(private readonly source: Source) {
    const session = basename(source.file).replace(/\.\w+$/, '');
    this.log = {
      session,
      stretches: [],
      entries: [],
      outline: [],
      traces: this.runs.traces,
      work: new Map(),
      skips: [],
      changes: [],
    };
    this.mark = { at: NaN, file: source.file };
  }

  take(line: Line): void {
    const { source } = this;
    if (!line.isComplete || line.end === line.start) return;
    const head = line.raw.slice(line.start, Math.min(line.end, line.start + HEAD_LENGTH));
    const prefix = DEBUG_LINE.exec(head)?.[0];
    const at = prefix ? Date.parse(head.slice(0, STAMP_LENGTH)) : NaN;
    if (!prefix || Number.isNaN(at)) return source.noteNotUnderstood(line.number);
    source.coverage.records++;
    source.noteTime(at);
    this.mark = { at, file: source.file, line: line.number };
    const text = WANTED.test(head.slice(prefix.length)) ? line.text(line.start + prefix.length) : '';
    // A message with line breaks is written as a JSON string.
    const message = text.startsWith('"') ? (asString(parseJson(text)) ?? '') : text;
    const stretch = this.stretchFor(message);
    // A resumed process writes a few lines before one that gives it away. They must not lengthen the last one's life.
    if (message || !stretch.shutdown) stretch.last = this.mark;
    if (message) this.takeMessage(message, stretch);
  }

  private stretchFor(message: string): Stretch {
    const { stretch, mark } = this;
    const hasLaunch = message.startsWith('MDM settings load completed');
    const isStart = message.startsWith('session.start: raised');
    const isNew =
      !stretch ||
      (hasLaunch && (stretch.hasLaunch || stretch.turns > 0)) ||
      (isStart && (stretch.hasStarted || stretch.turns > 0)) ||
      (stretch.turns > 0 && /^\[engine\] turn 1 start|^Hooks: SessionStart:resume /.test(message)) ||
      (stretch.shutdown !== undefined &&
        mark.at - stretch.shutdown.at > RELAUNCH_MS &&
        (isStart ||
          /^(?:Hooks: (?:SessionStart|UserPromptSubmit)|Watching |Broken |Invalid s|Artifacts |Skipping plugin|\[engine\] turn \d+ start)/.test(
            message,
          )));
    if (isNew) {
      this.stretch = { first: mark, last: mark, hasLaunch, hasStarted: false, turns: 0, facts: [] };
      this.log.stretches.push(this.stretch);
      this.add(this.log.entries, { kind: 'launch', stretch: this.stretch });
      this.runs.forgetRunning();
      this.isInTurn = this.awaitsNotice = false;
    }
    this.stretch!.hasStarted ||= isStart;
    return this.stretch!;
  }

  private add(list: Entry[], happening: Happening): void {
    list.push({ ...happening, ...this.mark });
  }

  private takeMessage(message: string, stretch: Stretch): void {
    const { log, mark } = this;
    const run = this.runs.takeRun(message, mark, stretch.shutdown !== undefined);
    if (run)
      return run.event === 'SessionEnd' && !stretch.shutdown
        ? this.add(log.entries, { kind: 'exit', isShutdown: false })
        : undefined;
    if (message.startsWith('Hook')) return this.runs.takeDetail(message, mark);
    if (message.startsWith('[')) return this.takeProgress(message, stretch);
    if (message.startsWith('Waiting for background work')) return this.add(log.entries, { kind: 'waiting' });
    if (message.startsWith('prompt.submit: dropped')) return this.add(log.outline, { kind: 'prompt', isBlocked: true });

    stretch.version ??= /^attribution .*cc_version=(\d+\.\d+\.\d+)/.exec(message)?.[1];
    log.project ??= projectIn(message);
    const condition = /^Skipping hook due to if condition "(.*)" not matching/.exec(message)?.[1];
    if (condition) log.skips.push(factAt(mark, 'condition-skipped', { condition }));
    const path = /^Detected change to (.+\.json)$/.exec(message)?.[1];
    if (path) log.changes.push(factAt(mark, 'settings-changed', { path }));
    for (const [kind, pattern] of PROCESS_FACTS) {
      const match = pattern.exec(message);
      if (match) stretch.facts.push(factAt(mark, kind, { ...match.groups }));
    }
  }

  private takeProgress(message: string, stretch: Stretch): void {
    const { entries, outline } = this.log;
    if (message.startsWith('[uds-messaging] Shutting down')) {
      stretch.shutdown = this.mark;
      this.add(entries, { kind: 'exit', isShutdown: true });
    } else if (message.startsWith('[onCancel]')) this.add(entries, { kind: 'cancel' });
    else if (/^\[engine\] turn \d+ start/.test(message)) {
      stretch.turns++;
      this.add(outline, this.awaitsNotice ? { kind: 'notice', isQueued: false } : { kind: 'prompt' });
      this.isInTurn = true;
      this.awaitsNotice = false;
    } else if (/^\[engine\] turn \d+ end/.test(message)) this.takeTurnEnd(message);
    else if (message.startsWith('[Stall] agent_completion')) this.awaitsNotice ||= this.agentCalls.size === 0;
    else this.takeDispatch(message);
  }

  private takeTurnEnd(message: string): void {
    const { outline } = this.log;
    // A turn without a model call was a slash command.
    if (this.isInTurn && message.includes('(turns=0 ') && outline.at(-1)?.kind === 'prompt') outline.pop();
    else if (message.includes(' stop=end_turn ')) this.add(outline, { kind: 'stop-summary' });
    this.isInTurn = false;
  }

  private takeDispatch(message: string): void {
    const { outline, work } = this.log;
    const [, phase, name = '', id = '', outcome] =
      /^\[Stall\] tool_dispatch_(start|end) tool=(\S+) toolUseId=(\S+)(?: outcome=(\w+))?/.exec(message) ?? [];
    if (!phase) return;
    const callId = structuredClone(id);
    work.set(callId, { ...work.get(callId), [phase === 'start' ? 'from' : 'to']: this.mark.at });
    if (name === 'Agent') this.agentCalls[phase === 'start' ? 'add' : 'delete'](callId);
    // MCP tools go unnamed here.
    if (name === 'mcp_tool') return;
    this.add(
      outline,
      phase === 'start'
        ? { kind: 'call', callId, tool: shorten(structuredClone(name), 80) }
        : { kind: 'result', callId, outcome: outcome === 'ok' ? 'ok' : 'unclear' },
    );
  }
}

/** The host names the project's settings when it misses one of them, and when it starts to watch them. */
function projectIn(message: string): string | undefined {
  const missing = /^Broken symlink or missing file .* at path: (.+)[\\/]\.claude[\\/]settings\.local\.json$/.exec(
    message,
  )?.[1];
  return (
    missing ?? /^Watching for changes in setting files .*, (.+?)[\\/]\.claude[\\/]settings\.json/.exec(message)?.[1]
  );
}
