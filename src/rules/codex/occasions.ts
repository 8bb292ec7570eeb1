import { defineRule } from '../rule.js';

export const OCCASION_RULES = [
  defineRule('codex/model-error', {
    fate: 'model-error',
    cause: 'model-error',
    message: '{story}',
    remedy: 'Codex raises no {event} after a provider error. To hear of failed requests, use a PostModelRequest hook.',
  }),
  defineRule('codex/turn-interrupted', {
    fate: 'turn-interrupted',
    cause: 'turn-interrupted',
    isExpected: true,
    message: '{story}',
    remedy: 'An aborted turn raises Interrupt instead, and only in a main thread. Hang the hook on that event too.',
  }),
  defineRule('codex/turn-stopped', {
    fate: 'turn-stopped',
    cause: 'blocked-by-earlier-hook',
    isExpected: true,
    message: '{story}',
    remedy: 'If that was not meant, ask about the hook that stopped it.',
  }),
  defineRule('codex/tool-failed', {
    fate: 'tool-failed',
    cause: 'tool-failed',
    isExpected: true,
    message: '{story}',
    remedy: 'Codex has no event for a failed tool. To see every attempt, use PreToolUse.',
  }),
  defineRule('codex/command-still-running', {
    fate: 'still-running',
    cause: 'background-task-pending',
    message: '{story}, where no poll saw it end',
    remedy:
      'PostToolUse comes only when the model polls the command to its end. Put checks that must always run in a Stop hook.',
  }),
  defineRule('codex/in-child', {
    fate: 'in-child',
    cause: 'subagent-scope',
    isExpected: true,
    message: 'this is a child thread, which raises no {event}',
    remedy: 'Use SubagentStart and SubagentStop for child threads.',
  }),
  defineRule('codex/end-unseen', {
    fate: 'end-unseen',
    unknown: 'dispatch',
    message: '{story}',
    remedy: 'If the host is still at work, ask again later. {capture}',
  }),
];
