import { type Mark, stepAt } from '../../model/evidence.js';
import { shorten } from '../../model/wording.js';
import {
  asArray,
  asNumber,
  asObject,
  asString,
  type JsonObject,
  parseJson,
  readJsonLines,
} from '../../sources/json-lines.js';
import type { Line, ReadOptions } from '../../sources/lines.js';
import type { Source } from '../../sources/source.js';
import { CallTracker, FAILED_CLOSED, textParts } from './rollout-calls.js';
import {
  type AddedContext,
  addTurn,
  type Findings,
  PROMPT_CHARS,
  type Thread,
  type TurnRecord,
  WAIT_STORIES,
} from './threads.js';

const CLUTTER =
  /"type":"(?:world_state|token_usage_record|token_count|thread_settings_applied|additional_tools|reasoning)"/;
const HEAD_CHARS = 130;
const HOOK_PROMPT = /<hook_prompt hook_run_id="[\w-]+:(\d+):([^"]+)">([^<]*)/g;

const wants = ({ raw, start, end }: Line): boolean =>
  !CLUTTER.test(raw.slice(start, Math.min(end, start + HEAD_CHARS)));

export async function readRollout(source: Source, findings: Findings, options: ReadOptions): Promise<void> {
  source.holdsConversation = true;
  let reader: RolloutReader | undefined;
  let ownFrom = 0;
  await readJsonLines(
    source,
    (record, line) => {
      const payload = asObject(record.payload);
      const mark = { file: source.file, line, at: Date.parse(asString(record.timestamp) ?? '') };
      if (!payload || Number.isNaN(mark.at)) return source.noteNotUnderstood(line);
      source.noteTime(mark.at);
      if (!reader && record.type === 'session_meta' && typeof payload.id === 'string') {
        reader = new RolloutReader(openThread(payload.id, payload, mark, findings), findings);
        // A forked child begins with a copy of its parent's history.
        ownFrom = asNumber(payload.subagent_history_start_ordinal) ?? 0;
      } else if ((asNumber(record.ordinal) ?? Infinity) >= ownFrom) reader?.take(record.type, payload, mark);
    },
    { ...options, wants },
  );
}

function openThread(id: string, meta: JsonObject, mark: Mark, findings: Findings): Thread {
  const thread = findings.open(id, 'rollout', mark);
  const spawn = asObject(asObject(asObject(meta.source)?.subagent)?.thread_spawn);
  const parentId = asString(meta.parent_thread_id ?? spawn?.parent_thread_id);
  thread.cwd = asString(meta.cwd);
  thread.version = asString(meta.cli_version);
  thread.isTerminal = meta.originator === 'codex-tui';
  thread.isFresh = parentId !== undefined || !meta.forked_from_id;
  if (parentId) {
    thread.agentType = asString(meta.agent_role ?? spawn?.agent_role) ?? 'default';
    findings.errand(id, parentId, mark).path ??= asString(meta.agent_path);
  }
  return thread;
}

class RolloutReader {
  private readonly calls = new CallTracker();
  private readonly children = new Set<string>();

  constructor(
    private readonly thread: Thread,
    private readonly findings: Findings,
  ) {}

  take(type: unknown, payload: JsonObject, mark: Mark): void {
    const { thread } = this;
    const turn = thread.turns.findLast(({ id }) => typeof payload.turn_id !== 'string' || id === payload.turn_id);
    thread.last = mark;
    if (type === 'event_msg') this.takeEvent(payload, mark, turn);
    else if (!turn) return;
    else if (type === 'response_item') this.takeResponse(payload, mark, turn);
    else if (type === 'compacted') turn.compactions.push({ ...mark, isDone: true });
    else if (type === 'turn_context') {
      const isConfined = asObject(payload.sandbox_policy)?.type !== 'danger-full-access';
      turn.mayAskApproval =
        payload.approval_policy === 'untrusted' || (isConfined && payload.approval_policy !== 'never');
    }
  }

  private takeEvent(payload: JsonObject, mark: Mark, turn: TurnRecord | undefined): void {
    const item = asObject(payload.item) ?? {};
    const addPrompt = (text = ''): unknown => turn?.prompts.push({ ...mark, text: shorten(text, PROMPT_CHARS) });
    if (payload.type === 'task_started') {
      const attribution = asObject(payload.turn_attribution);
      const started = addTurn(this.thread, asString(payload.turn_id) ?? '', mark);
      started.isRequested = attribution !== undefined;
      started.isExec = attribution?.turn_trigger === 'exec';
      this.calls.beginTurn();
    } else if (payload.type === 'task_complete' && turn)
      turn.end ??= { ...mark, how: payload.error ? 'error' : 'completed' };
    else if (payload.type === 'turn_aborted' && turn) turn.end ??= { ...mark, how: 'interrupted' };
    else if (payload.type === 'user_message') addPrompt(asString(payload.message));
    else if (payload.type !== 'item_completed') return;
    else if (item.type === 'UserMessage') addPrompt(textParts(item.content).join(' '));
    else if (item.type === 'SubAgentActivity') {
      const childId = asString(item.agent_thread_id);
      if (childId) this.children.add(childId);
      this.findings.noteActivity(this.thread.id, childId, item.kind, asString(item.agent_path), mark);
    } else {
      this.calls.execution(payload, item, mark, turn);
      for (const [path, value] of Object.entries((item.status === 'completed' && asObject(item.changes)) || {})) {
        const change = asObject(value);
        this.findings.noteEdit(
          mark,
          path,
          asString(change?.unified_diff ?? change?.content) ?? '',
          change?.type === 'add',
        );
      }
    }
  }

  private takeResponse(payload: JsonObject, mark: Mark, turn: TurnRecord): void {
    switch (payload.type) {
      case 'function_call':
      case 'custom_tool_call':
        turn.lastReply = mark;
        return this.calls.request(turn, payload, mark);
      case 'function_call_output':
      case 'custom_tool_call_output': {
        const call = this.calls.output(payload, mark);
        if (call?.result === 'returned' && /(?:spawn|wait)_agent$/.test(call.tool ?? ''))
          this.takeAgentResult(call.tool!, textParts(payload.output).join(''), mark);
        return;
      }
      case 'agent_message':
        if (textParts(payload.content)[0]?.startsWith('Message Type: FINAL_ANSWER'))
          this.deliver(mark, (id) => this.findings.errands.get(id)?.path === payload.author);
        return;
      case 'message':
        return this.takeMessage(payload, mark, turn);
    }
  }

  private takeMessage(payload: JsonObject, mark: Mark, turn: TurnRecord): void {
    const kinds = asArray(asObject(payload.internal_chat_message_metadata_passthrough)?.content_item_kinds);
    if (payload.role === 'assistant') turn.lastReply = mark;
    else if (payload.role === 'developer') {
      for (const kind of kinds)
        if (kind === 'hooks.additional_context') this.takeContext({ ...mark, origins: [] }, turn);
    } else if (payload.role === 'user' && !kinds.includes('user.text')) {
      const text = textParts(payload.content).join('');
      if (text.startsWith('<subagent_notification>')) this.deliver(mark, (id) => text.includes(id));
      for (const [, order, path, reason] of text.startsWith('<hook_prompt ') ? text.matchAll(HOOK_PROMPT) : [])
        turn.continuations.push({
          ...mark,
          order: Number(order),
          path: path!,
          isFailure: reason!.includes(FAILED_CLOSED),
        });
    }
  }

  private takeContext(context: AddedContext, turn: TurnRecord): void {
    turn.contexts.push(context);
    if (this.calls.claim(context)) return;
    const prompt = turn.prompts.at(-1);
    const isJustAfter =
      prompt && ![turn.lastReply, turn.compactions.at(-1)].some((mark) => mark && mark.line! > prompt.line!);
    if (!prompt) context.origins.push({ event: this.thread.agentType ? 'SubagentStart' : 'SessionStart' });
    else if (isJustAfter) context.origins.push({ event: 'UserPromptSubmit' });
    else if ((turn.compactions.at(-1)?.line ?? 0) > (turn.lastReply?.line ?? 0))
      context.origins.push({ event: 'SessionStart' });
  }

  private takeAgentResult(tool: string, output: string, mark: Mark): void {
    const result = asObject(parseJson(output)) ?? {};
    const childId = asString(result.agent_id);
    if (childId) {
      this.children.add(childId);
      this.findings.errand(childId, this.thread.id, mark);
    }
    if (!tool.endsWith('wait_agent') || typeof result.timed_out !== 'boolean') return;
    const outcome = result.timed_out
      ? 'timeout'
      : asString(result.message)?.includes('new input')
        ? 'steer'
        : 'mailbox';
    this.thread.waits.push({ ...stepAt(mark, WAIT_STORIES[outcome]), outcome });
    // The first version of the tools hands the answer over as the result of the wait.
    this.deliver(mark, (id) => 'completed' in (asObject(asObject(result.status)?.[id]) ?? {}));
  }

  private deliver(mark: Mark, isFrom: (childId: string) => boolean): void {
    for (const id of this.children) {
      const errand = this.findings.errands.get(id);
      if (errand && isFrom(id)) errand.delivered = mark;
    }
  }
}
