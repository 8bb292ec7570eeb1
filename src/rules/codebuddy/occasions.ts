import { defineRule } from '../rule.js';

// Each way in which the host fails to raise an event that was due. The parser names the fate.

export const OCCASION_RULES = [
  defineRule('codebuddy/empty-reply', {
    fate: 'empty-reply',
    events: ['Stop', 'FinalStop'],
    cause: 'model-error',
    message:
      'the model sent an empty reply, and the host dropped the turn without raising Stop (it logs "Interrupted by user", though nobody interrupted)',
    remedy: 'Send the prompt again. To hear of such turns too, add a Notification hook with the matcher idle_prompt.',
  }),
  defineRule('codebuddy/awaiting-task', {
    fate: 'awaiting-task',
    events: ['Stop', 'FinalStop'],
    cause: 'background-task-pending',
    isExpected: true,
    message: '{story}',
    remedy: 'The turn has not ended. Wait for the task, or cancel the turn.',
  }),
  defineRule('codebuddy/turn-superseded', {
    fate: 'turn-superseded',
    events: ['Stop', 'FinalStop'],
    cause: 'event-never-occurred',
    isExpected: true,
    message: '{story}',
    remedy: 'Ask about the next turn.',
  }),
  defineRule('codebuddy/cancelled-without-stop', {
    fate: 'cancelled-without-stop',
    events: ['Stop', 'FinalStop'],
    cause: 'turn-interrupted',
    message: 'the turn was cancelled, and the next prompt came before the host had raised {event}',
    remedy: 'Ask about the next turn: a late Stop is counted there.',
  }),
  defineRule('codebuddy/idle-superseded', {
    fate: 'idle-superseded',
    events: ['Notification'],
    cause: 'event-never-occurred',
    isExpected: true,
    message: '{story}',
    remedy: 'idle_prompt needs 60 s of quiet after the last history write. To hear of every turn end, use Stop.',
  }),
  defineRule('codebuddy/idle-process-exited', {
    fate: 'idle-process-exited',
    events: ['Notification'],
    isInferred: true,
    cause: 'process-exited',
    message: '{story}',
    remedy:
      'The idle timer dies with its process, and counts 60 s from the last history write, not from Stop. If the notice must not be lost, hang it on Stop.',
  }),
  defineRule('codebuddy/idle-never-waited', {
    fate: 'idle-never-waited',
    events: ['Notification'],
    cause: 'process-exited',
    isExpected: true,
    message: '{story}',
    remedy: 'idle_prompt needs a process that stays, idle, for 60 s. In print mode, use Stop.',
  }),
  defineRule('codebuddy/session-end-skipped', {
    fate: 'session-end-skipped',
    events: ['SessionEnd'],
    cause: 'process-exited',
    message: '{story} without raising SessionEnd for this session',
    remedy:
      'This host raises SessionEnd only for /clear, /exit and, in ACP mode, SIGHUP. Do work that must not be lost in a Stop hook.',
  }),
  defineRule('codebuddy/hang-up-unclear', {
    fate: 'hang-up-unclear',
    events: ['SessionEnd'],
    unknown: 'dispatch',
    message: 'one of several processes got SIGHUP, and the log does not tie the SessionEnd hooks to a session',
    remedy: '{capture}',
  }),
  defineRule('codebuddy/tool-threw', {
    fate: 'tool-threw',
    events: ['PostToolUse'],
    cause: 'tool-failed',
    isExpected: true,
    message: 'the {tool} call threw an error, for which the host raises PostToolUseFailure instead',
    remedy: 'To see failed calls too, add the hook under PostToolUseFailure.',
  }),
  defineRule('codebuddy/tool-unreported', {
    fate: 'tool-unreported',
    events: ['PostToolUse'],
    unknown: 'dispatch',
    message: 'the log does not say how this call ended',
    remedy: '{capture}',
  }),
  defineRule('codebuddy/compaction-bypassed', {
    fate: 'compaction-bypassed',
    events: ['PreCompact', 'PostCompact'],
    cause: 'event-not-emitted',
    message: '{story}, and the host does not raise {event} on that path',
    remedy:
      'Only the Blocking strategy raises it. After an automatic compaction, SessionStart with the matcher "compact" does run.',
  }),
  defineRule('codebuddy/subagent-only', {
    fate: 'subagent-only',
    events: ['UserPromptSubmit', 'Stop', 'FinalStop'],
    cause: 'subagent-scope',
    isExpected: true,
    message: "this is a subagent's session, and only main sessions raise {event}",
    remedy: 'Use SubagentStart or SubagentStop.',
  }),
  defineRule('codebuddy/subagent-errored', {
    fate: 'subagent-errored',
    events: ['SubagentStop'],
    cause: 'model-error',
    message: '{story} before it could give a final answer',
    remedy: 'SubagentStop needs a final answer. To hear of failed subagents, add a PostToolUseFailure hook.',
  }),
  defineRule('codebuddy/subagent-empty-reply', {
    fate: 'subagent-empty-reply',
    events: ['SubagentStop'],
    cause: 'model-error',
    message: "the subagent's model sent an empty reply, which the host treats as an interruption",
    remedy: 'SubagentStop needs a final answer. A PostToolUse hook with the matcher "Agent" runs in this case too.',
  }),
  defineRule('codebuddy/subagent-interrupted', {
    fate: 'subagent-interrupted',
    events: ['SubagentStop'],
    cause: 'turn-interrupted',
    isExpected: true,
    message: '{story} before it could give a final answer',
    remedy: 'SubagentStop needs a final answer. A PostToolUse hook with the matcher "Agent" runs in this case too.',
  }),
  defineRule('codebuddy/subagent-running', {
    fate: 'subagent-running',
    events: ['SubagentStop'],
    cause: 'background-task-pending',
    isExpected: true,
    message: 'the subagent was still running in the background when the log stops',
    remedy: 'Ask again once it has finished.',
  }),
  defineRule('codebuddy/log-ends', {
    fate: 'log-ends',
    unknown: 'event',
    message: "the process's log stops before {event} was due, and a live process looks the same as one that was killed",
    remedy: 'The host writes its log only after 10 quiet seconds. If it is still running, ask again later.',
  }),
  defineRule('codebuddy/unlogged', {
    fate: 'unlogged',
    unknown: 'dispatch',
    message: 'the transcript shows this turn, but the engine log does not',
    remedy:
      'The host writes its log only after 10 quiet seconds, and loses those lines if it is killed. If it is still running, ask again. It keeps ten days of logs.',
  }),
];
