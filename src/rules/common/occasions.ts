import { defineRule } from '../rule.js';

// Fates that mean the same on every host, and the answers for a question that no occasion fits.

export const neverOccurred = defineRule('common/never-occurred', {
  fate: 'never-occurred',
  cause: 'event-never-occurred',
  isExpected: true,
  message: 'nothing in these logs called for {event}{forTool}',
  remedy: 'Check that this is the event you meant. It is raised on this occasion: {when}.',
});

export const unobservable = defineRule('common/event-unobservable', {
  fate: 'unobservable',
  unknown: 'event',
  message: 'no run is logged, and these files do not show when {event} is due',
  remedy: '{capture}',
});

export const outOfSight = defineRule('common/out-of-sight', {
  fate: 'out-of-sight',
  unknown: 'event',
  message: '{gap}',
  remedy: '{advice}',
});

export const OCCASION_RULES = [
  neverOccurred,
  unobservable,
  outOfSight,
  defineRule('common/process-exited', {
    fate: 'process-exited',
    cause: 'process-exited',
    message: '{story} before {event} was raised',
    remedy:
      'Find what ends the process. For work that must always happen, wrap the host in a script instead of relying on a hook.',
  }),
  defineRule('common/prompt-blocked', {
    fate: 'prompt-blocked',
    cause: 'blocked-by-earlier-hook',
    isExpected: true,
    message: '{story}',
    remedy: 'If the block was not meant, ask about the hook that blocked.',
  }),
  defineRule('common/tool-blocked', {
    fate: 'tool-blocked',
    events: ['PostToolUse', 'PostToolUseFailure', 'PreToolUse', 'AfterTool'],
    cause: 'blocked-by-earlier-hook',
    isExpected: true,
    message: '{story}',
    remedy: 'If the block was not meant, ask about the hook that blocked.',
  }),
  defineRule('common/tool-denied', {
    fate: 'tool-denied',
    events: ['PostToolUse', 'PostToolUseFailure', 'PreToolUse', 'AfterTool'],
    cause: 'tool-denied',
    isExpected: true,
    message: '{story}',
    remedy: 'To see refused calls too, hang the hook on the event before the call.',
  }),
  defineRule('common/tool-interrupted', {
    fate: 'tool-interrupted',
    events: ['PostToolUse', 'PostToolUseFailure', 'PreToolUse', 'AfterTool'],
    cause: 'turn-interrupted',
    isExpected: true,
    message: '{story}',
    remedy: 'Nothing is wrong with the hook. The call has to return for it to run.',
  }),
];
