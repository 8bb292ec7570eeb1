import { defineRule } from '../rule.js';

export const OCCASION_RULES = [
  defineRule('claude-code/unsettled', {
    fate: 'unsettled',
    unknown: 'dispatch',
    message: '{story}, which does not show whether {event} was raised',
    remedy:
      'If the host is still running, ask again later. A killed process leaves no record of its end, and runs no hook. {capture}',
  }),
  defineRule('claude-code/turn-interrupted', {
    fate: 'turn-interrupted',
    cause: 'turn-interrupted',
    message: '{story}',
    remedy: 'The host raises no {event} after an interruption. To hear of those too, add the hook under Interrupt.',
  }),
  defineRule('claude-code/model-error', {
    fate: 'model-error',
    cause: 'model-error',
    message: '{story}',
    remedy: 'After an API error the host raises StopFailure in place of Stop. Add the hook there too.',
  }),
  defineRule('claude-code/turn-halted', {
    fate: 'turn-halted',
    cause: 'blocked-by-earlier-hook',
    isExpected: true,
    message: '{story}',
    remedy: 'A hook that answers "continue": false ends the turn without Stop. Let that hook do the closing work too.',
  }),
  defineRule('claude-code/turn-limit', {
    fate: 'turn-limit',
    cause: 'process-exited',
    message: '{story}',
    remedy: 'Raise --max-turns, or move the work to SessionEnd.',
  }),
  defineRule('claude-code/awaiting-background', {
    fate: 'awaiting-background',
    cause: 'background-task-pending',
    message: '{story}',
    remedy:
      'With -p, the host exits only when its background commands have ended. Stop them, or use Stop for this hook.',
  }),
  defineRule('claude-code/tool-failed', {
    fate: 'tool-failed',
    cause: 'tool-failed',
    isExpected: true,
    message: '{story}',
    remedy: 'A failed call raises PostToolUseFailure in place of PostToolUse. Add the hook there too.',
  }),
  defineRule('claude-code/input-invalid', {
    fate: 'input-invalid',
    cause: 'tool-failed',
    isExpected: true,
    message: '{story}',
    remedy: 'Nothing is wrong with the hook. Input is checked before any hook, so no event tells of such a call.',
  }),
  defineRule('claude-code/path-denied', {
    fate: 'path-denied',
    cause: 'tool-denied',
    isExpected: true,
    message: '{story}',
    remedy: 'Deny rules on paths apply before any hook. To see such calls, move the rule into a PreToolUse hook.',
  }),
  defineRule('claude-code/agent-scope', {
    cause: 'subagent-scope',
    isExpected: true,
    message: 'it belongs to the agent {owner}, and this happened outside that agent',
    remedy: 'To run it everywhere, move it from the front matter to the settings.',
    settings({ declaration: { scope, owner, place }, occasion }) {
      if (scope !== 'agent' || !occasion) return undefined;
      const { session, event, subject, steps } = occasion;
      const agent = event.startsWith('Subagent') ? subject : session?.agent;
      // Without a transcript, or the type of a subagent, nothing says whose the occasion was.
      const isKnown =
        agent !== undefined ||
        (!session?.parent && !session?.unobserved?.includes('Stop') && !event.startsWith('Subagent'));
      return isKnown && agent !== owner ? { evidence: [place, ...steps] } : undefined;
    },
  }),
  defineRule('claude-code/skill-scope', {
    unknown: 'dispatch',
    message: 'it belongs to the skill {owner}, and the files do not show whether that was in use',
    remedy: 'To run it everywhere, move it from the front matter to the settings.',
    settings: ({ declaration: { scope, place }, occasion }) =>
      scope === 'skill' && occasion ? { evidence: [place] } : undefined,
  }),
];
