import { joinWithAnd } from '../../model/wording.js';
import { CLAUDE_TOOLS, contractOf, isToolEvent, matches, TOOLS } from '../../parsers/gemini-cli/contracts.js';
import { activeMatcher, missesSubject } from '../common/matchers.js';
import { defineRule } from '../rule.js';

const alternativesOf = (matcher: string): string[] =>
  matcher.split('|').map((part) => part.replace(/^[\s^(]+|[\s$)]+$/g, ''));

export const MATCHER_RULES = [
  defineRule('gemini-cli/matcher-not-a-value', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" is compared as plain text on this event, and equals none of {names}',
    remedy: 'Write one group for each value, or leave the matcher out to take them all.',
    settings(subject) {
      const { declaration, hook } = subject;
      const subjects = contractOf(hook.event)?.subjects;
      if (!subjects?.isComplete || subjects.names.some((name) => matches(declaration, name, hook.event)))
        return undefined;
      return { evidence: [declaration.matcherPlace], values: { names: joinWithAnd(subjects.names) } };
    },
  }),
  defineRule('gemini-cli/claude-tool-name', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" names a tool as Claude Code does',
    remedy: 'Write "{meant}".',
    settings(subject) {
      const { declaration, hook, occasion } = subject;
      const matcher = isToolEvent(hook.event) ? activeMatcher(subject) : undefined;
      if (!matcher) return undefined;
      const written = alternativesOf(matcher);
      const meant = written.map((name) => CLAUDE_TOOLS.get(name) ?? name.replace(/^mcp__(.+?)__/, 'mcp_$1_'));
      if (meant.every((name, index) => name === written[index])) return undefined;
      const corrected = { ...declaration, matcher: [...new Set(meant)].join('|') };
      const isMeant = occasion
        ? matches(corrected, occasion.subject ?? '', hook.event)
        : meant.every((name, index) => name !== written[index]) &&
          !TOOLS.some((tool) => matches(declaration, tool, hook.event));
      const trip = isMeant ? missesSubject(subject) : undefined;
      return trip && { ...trip, values: { meant: corrected.matcher } };
    },
  }),
];
