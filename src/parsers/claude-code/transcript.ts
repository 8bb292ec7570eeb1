import type { Mark } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import { asArray, asNumber, asObject, asString, type JsonObject, readJsonLines } from '../../sources/json-lines.js';
import type { Line, ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import type { CallOutcome, Happening, Transcript } from './entries.js';
import { traceOfAttachment, traceOfBlock, tracesOfSummary } from './hook-records.js';
import type { Trace } from './traces.js';

const PROMPT_LIMIT = 200;
/** A longer input is dropped, not cut: an `if` could match the part that is missing. */
const INPUT_LIMIT = 500;
/** Bookkeeping, and attachments that carry prompt text: most of a transcript's bytes. */
const UNWANTED =
  /^\{"type":"(?:api-request|file-history-|call-started|tools-used|last-prompt|atis-latch)|^\{"parentUuid":[^{]*"attachment":\{"type":"(?!hook_|async_hook|max_turns)/;
const HEAD_LENGTH = 240;

const wants = ({ raw, start, end }: Line): boolean =>
  !UNWANTED.test(raw.slice(start, Math.min(end, start + HEAD_LENGTH)));

export async function readTranscript(source: Source, options: ReadOptions): Promise<Transcript> {
  const reader = new TranscriptReader(source);
  source.holdsConversation = true;
  await readJsonLines(source, (record, line) => reader.take(record, line), { afterChunk: options.afterChunk, wants });
  return reader.transcript;
}

class TranscriptReader {
  readonly transcript: Transcript = { entries: [], traces: [], modes: [] };
  private mark: Mark;
  private agentId: string | undefined;

  constructor(private readonly source: Source) {
    this.mark = { at: NaN, file: source.file };
  }

  take(record: JsonObject, line: number): void {
    const { transcript, source } = this;
    if (record.type === 'cost-state') return this.takeCosts(record, line);
    const at = Date.parse(asString(record.timestamp) ?? '');
    if (Number.isNaN(at))
      return record.type === 'user' || record.type === 'assistant' ? source.noteNotUnderstood(line) : undefined;
    source.noteTime(at);
    transcript.last = this.mark = { at, file: source.file, line };
    this.agentId = record.isSidechain === true ? (asString(record.agentId) ?? 'sidechain') : undefined;
    // `cwd` follows the shell's cd, so only the first one is the project.
    transcript.project ??= asString(record.cwd);
    transcript.version = asString(record.version) ?? transcript.version;
    const isInteractive = !asString(record.entrypoint)?.startsWith('sdk');
    if (record.entrypoint && transcript.modes.at(-1)?.isInteractive !== isInteractive)
      transcript.modes.push({ at, isInteractive });

    if (record.type === 'user') this.takeUser(record);
    else if (record.type === 'assistant') this.takeAssistant(record);
    else if (record.type === 'system') this.takeSystem(record);
    else if (record.type === 'attachment') this.takeAttachment(asObject(record.attachment) ?? {});
    else if (record.type === 'queue-operation' && record.operation === 'enqueue')
      this.takeNotice(asString(record.content) ?? '', true);
  }

  private add(happening: Happening): void {
    this.transcript.entries.push({ ...happening, ...this.mark, agentId: this.agentId });
  }

  private addTrace(trace: Trace): void {
    trace.agentId = this.agentId;
    this.transcript.traces.push(trace);
  }

  /** The costs are saved when the host leaves the session. After a resume, their sum falls short of that time. */
  private takeCosts({ startTime, totalDuration }: JsonObject, line: number): void {
    if (!this.transcript.last) return;
    const at = Math.max(this.mark.at, Math.round((asNumber(startTime) ?? 0) + (asNumber(totalDuration) ?? 0)));
    if (Number.isNaN(new Date(at).getTime())) return this.source.noteNotUnderstood(line);
    this.source.noteTime(at);
    this.transcript.last = this.mark = { at, file: this.source.file, line };
    this.agentId = undefined;
    this.add({ kind: 'exit', isShutdown: false });
  }

  private takeUser(record: JsonObject): void {
    const content = asObject(record.message)?.content;
    const results = blocksOf(content, 'tool_result');
    for (const block of results) this.takeResult(record, block);
    if (results.length > 0) return;

    const text = textOf(content);
    const { turnOrigin, rowSource, isMeta, isCompactSummary } = record;
    const isSubmitted = turnOrigin === 'human' || turnOrigin === 'sdk';
    const command = /^<command-(?:name|message)>\/?([^<]{1,80})/.exec(text)?.[1];
    if (command) this.add({ kind: 'command', name: structuredClone(command) });
    else if (isSubmitted) this.addPrompt(text, record);
    else if (turnOrigin !== undefined || text.startsWith('<task-notification>')) this.takeNotice(text, false);
    else if (record.hookFeedback) this.takeFeedback(asString(asObject(record.hookFeedback)?.event), text);
    else if (text.startsWith('[Request interrupted by user') && (rowSource ?? 'harness') === 'harness')
      this.add({ kind: 'interrupt' });
    // A subagent's brief has no origin, nor has any prompt in older versions.
    else if (
      !isMeta &&
      !isCompactSummary &&
      (this.agentId || (rowSource === undefined && !/^<(?:local-command|bash)-/.test(text)))
    )
      this.addPrompt(text, record);
  }

  private addPrompt(text: string, { parentUuid }: JsonObject): void {
    this.add({ kind: 'prompt', text: shorten(text, PROMPT_LIMIT), parent: asString(parentUuid) ?? '' });
  }

  private takeFeedback(event: string | undefined, text: string): void {
    this.add({ kind: 'feedback' });
    // A main session's Stop has a summary that says the same.
    if (this.agentId && event?.endsWith('Stop'))
      this.addTrace(traceOfBlock('SubagentStop', text.slice(text.indexOf('\n') + 1), this.mark));
  }

  private takeNotice(text: string, isQueued: boolean): void {
    const isTask = text.startsWith('<task-notification>');
    const field = (name: string): string | undefined =>
      isTask ? structuredClone(new RegExp(`<${name}>([^<]*)`).exec(text)?.[1]) : undefined;
    if (isTask || !isQueued) this.add({ kind: 'notice', isQueued, taskId: field('task-id'), status: field('status') });
  }

  private takeResult(record: JsonObject, block: JsonObject): void {
    const callId = asString(block.tool_use_id) ?? '';
    const text = block.is_error === true ? textOf(block.content) : '';
    const outcome = block.is_error === true ? classifyError(record, text) : 'ok';
    const { reasonType, reasonCode, source } = asObject(record.permissionDecision) ?? {};
    const { agentId, backgroundTaskId, isAsync } = asObject(record.toolUseResult) ?? {};
    const isAsked =
      outcome === 'unapproved' ||
      outcome === 'refused' ||
      reasonCode === 'hook:PermissionRequest' ||
      source === 'user_temporary';
    const isSettled =
      reasonType === 'rule' || source === 'config' || !['ok', 'failed', 'unclear', 'interrupted'].includes(outcome);
    this.add({
      kind: 'result',
      callId,
      outcome,
      wasAsked: isAsked || (isSettled ? false : undefined),
      childId: asString(agentId),
      taskId: asString(backgroundTaskId),
      isBackground: isAsync === true,
    });
    if (outcome !== 'blocked') return;
    const event = reasonCode === 'hook:PermissionRequest' ? 'PermissionRequest' : 'PreToolUse';
    this.addTrace({ ...traceOfBlock(event, text.replace(/^PreToolUse:\S+ hook error: /, ''), this.mark), callId });
  }

  private takeAssistant(record: JsonObject): void {
    const { content, stop_reason: reason, model } = asObject(record.message) ?? {};
    if (record.isApiErrorMessage === true) return this.add({ kind: 'api-error', error: asString(record.error) });
    // The host writes filler replies of its own, which end no turn.
    if (model === '<synthetic>') return;
    const calls = blocksOf(content, 'tool_use');
    for (const call of calls) {
      const {
        command,
        file_path: path,
        notebook_path: notebook,
        subagent_type: agentType,
      } = asObject(call.input) ?? {};
      const input = asString(command ?? path ?? notebook);
      this.add({
        kind: 'call',
        callId: asString(call.id) ?? '',
        tool: asString(call.name) ?? '',
        input: input && input.length <= INPUT_LIMIT ? input : undefined,
        agentType: asString(agentType),
      });
    }
    if (calls.length === 0) this.add({ kind: 'reply', isFinal: reason === 'end_turn' });
  }

  private takeSystem(record: JsonObject): void {
    if (record.subtype === 'compact_boundary')
      this.add({ kind: 'compaction', trigger: asString(asObject(record.compactMetadata)?.trigger) });
    if (record.subtype === 'stop_hook_summary' && !this.agentId) {
      this.add({ kind: 'stop-summary' });
      for (const trace of tracesOfSummary(record, this.mark)) this.addTrace(trace);
    }
    const ending = asObject(record.promptSubmitEnding);
    if (asObject(ending?.ending)?.kind !== 'blocked_by_hook') return;
    const [notice = '', prompt] = (asString(record.content) ?? '').split('\n\nOriginal prompt: ');
    if (ending?.promptKept === true) this.add({ kind: 'halt' });
    else this.add({ kind: 'prompt', text: prompt && structuredClone(shorten(prompt, PROMPT_LIMIT)), isBlocked: true });
    this.addTrace(traceOfBlock('UserPromptSubmit', notice.slice(notice.indexOf('\n') + 1), this.mark));
  }

  private takeAttachment(attachment: JsonObject): void {
    if (attachment.type === 'max_turns_reached') this.add({ kind: 'turn-limit' });
    if (attachment.type === 'hook_stopped_continuation') this.add({ kind: 'halt' });
    const trace = traceOfAttachment(attachment, this.mark);
    if (!trace) return;
    if (
      trace.event === 'SessionStart' &&
      trace.asyncId === undefined &&
      trace.subject !== undefined &&
      trace.subject !== 'compact'
    )
      this.add({ kind: 'session-hook' });
    this.addTrace(trace);
  }
}

function classifyError(record: JsonObject, text: string): CallOutcome {
  const { decision, source } = asObject(record.permissionDecision) ?? {};
  if (record.toolCallEnded === 'stopped_during_run') return 'interrupted';
  if (record.toolDenialByPerson === true) return 'refused';
  if (decision === 'accept') return 'failed';
  if (decision === 'reject' && source === 'hook') return 'blocked';
  // The same wrapper also tells of a call that was called off because another failed.
  if (/^<tool_use_error>(?!Cancelled|Sibling)/.test(text)) return decision === 'reject' ? 'path-denied' : 'invalid';
  if (decision !== 'reject') return 'unclear';
  return record.toolDenialKind === 'user-rejected' ? 'unapproved' : 'rule-denied';
}

function blocksOf(content: unknown, type: string): JsonObject[] {
  return asArray(content)
    .map(asObject)
    .filter((block): block is JsonObject => block?.type === type);
}

function textOf(content: unknown): string {
  return (
    asString(content) ??
    blocksOf(content, 'text')
      .map(({ text }) => asString(text) ?? '')
      .join('\n')
  );
}
