import { contractOf, exactNames, isToolEvent, joinsRules, meetsIf } from '../../parsers/claude-code/contracts.js';
import {
  activeMatcher,
  conditionRules,
  type Declared,
  invalidMatcher,
  MATCHER_RULES as COMMON_RULES,
  missesSubject,
} from '../common/matchers.js';
import { defineRule, type Trip } from '../rule.js';

/** Trips when the matcher is a list of names and `correct` finds fault with each; its answer is what was meant. */
function everyName(
  subject: Declared,
  correct: (name: string, known: readonly string[]) => string | undefined,
): Trip | undefined {
  const { event } = subject.hook;
  const matcher = activeMatcher(subject);
  const meant = (matcher ? exactNames(matcher, event) : undefined)?.map((name) =>
    correct(name, contractOf(event)?.subjects?.names ?? []),
  );
  const trip = meant?.length && meant.every(Boolean) ? missesSubject(subject) : undefined;
  return trip && { ...trip, values: { meant: [...new Set(meant)].join('|') } };
}

export const MATCHER_RULES = [
  defineRule('claude-code/condition-without-tool', {
    cause: 'matcher-mismatch',
    message: 'it has the condition "{condition}", which can never hold because {event} has no tool call',
    remedy: 'Remove "if" from this hook.',
    settings: ({ hook: { event }, declaration }) =>
      declaration.condition && contractOf(event) && !isToolEvent(event) ? { evidence: [declaration.place] } : undefined,
  }),
  defineRule('claude-code/matcher-case', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" is in the wrong letter case and never matches',
    remedy: 'Matchers are case-sensitive. Write "{meant}".',
    settings: (subject) =>
      everyName(subject, (name, known) =>
        known.find((each) => each !== name && each.toLowerCase() === name.toLowerCase()),
      ),
  }),
  defineRule('claude-code/matcher-spaces', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" is read as one name, as a space separates nothing',
    remedy: 'Write "{meant}".',
    settings: (subject) =>
      everyName(subject, (name, known) =>
        known.length > 0 && name.includes(' ') ? name.split(/ +/).join('|') : undefined,
      ),
  }),
  defineRule('claude-code/matcher-mcp-server', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" is read as the exact name of a tool, but names only an MCP server',
    remedy: 'Write "{meant}".',
    settings: (subject) =>
      everyName(subject, (name) =>
        isToolEvent(subject.hook.event) && /^mcp__(?:(?!__).)+(?:__)?$/.test(name)
          ? `${name.replace(/__$/, '')}__.*`
          : undefined,
      ),
  }),
  defineRule('claude-code/matcher-impossible', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" names nothing that {event} is raised for',
    remedy: 'Choose from "{meant}", or remove the matcher.',
    settings: (subject) =>
      contractOf(subject.hook.event)?.subjects?.isComplete
        ? everyName(subject, (name, known) => (known.includes(name) ? undefined : known.join('|')))
        : undefined,
  }),
  invalidMatcher,
  ...COMMON_RULES,
  defineRule('claude-code/condition-joined', {
    cause: 'matcher-mismatch',
    message: 'its condition "{condition}" joins several rules, and so matches nothing',
    remedy: '"if" holds one permission rule. Declare the hook once for each.',
    settings: ({ declaration: { condition, place } }) =>
      condition && joinsRules(condition) ? { evidence: [place] } : undefined,
  }),
  ...conditionRules('claude-code', { meets: meetsIf, skipsNameTheCall: true }),
];
