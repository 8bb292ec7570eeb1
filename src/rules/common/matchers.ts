import type { Declaration } from '../../model/hooks.js';
import { compilePattern, isTooSlow, matchesEverything, type meetsCondition } from '../../parsers/common/patterns.js';
import { type Case, defineRule, findFact, type Rule, type Trip } from '../rule.js';

export type Declared = Case & { declaration: Declaration };

/** The matcher, if the event has a subject and the matcher is choosy. */
export function activeMatcher({ host, hook, declaration: { matcher } }: Declared): string | undefined {
  return !matchesEverything(matcher) && host.events.some(({ name, subject }) => name === hook.event && subject)
    ? matcher
    : undefined;
}

/** Trips when the matcher misses the occasion's subject or, with no occasion, always. */
export function missesSubject({ host, hook, declaration, occasion }: Declared): Trip | undefined {
  const isMiss =
    !occasion || (occasion.subject !== undefined && !host.matches(declaration, occasion.subject, hook.event));
  return isMiss && !isTooSlow(declaration.matcher)
    ? {
        evidence: [
          declaration.matcherPlace,
          findFact(occasion?.process?.facts, 'matcher-rejected', ({ matcher }) => matcher === declaration.matcher),
        ],
      }
    : undefined;
}

export const invalidMatcher = defineRule('common/matcher-invalid', {
  cause: 'matcher-mismatch',
  message: 'its matcher "{matcher}" is not a valid regular expression and never matches',
  remedy:
    'A matcher is a regular expression on a name, such as "Write|Edit". It is not a glob and does not see file paths.',
  settings(subject) {
    const matcher = activeMatcher(subject);
    return matcher && !compilePattern(matcher) ? missesSubject(subject) : undefined;
  },
});

export const unseenMatcher = defineRule('common/matcher-unseen', {
  unknown: 'matcher',
  message:
    'it is never seen to run for {subject}, and without its settings nothing shows whether its matcher takes that',
  remedy: 'Name the home folder with --home, the project with --project, or the file with --settings.',
  log({ hook, declaration, occasion: { subject }, history }) {
    const subjects = declaration || subject === undefined ? undefined : history.subjectsOf(hook);
    return subjects?.size && !subjects.has(subject) ? {} : undefined;
  },
});

export const MATCHER_RULES = [
  unseenMatcher,
  defineRule('common/matcher-is-permission-rule', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" is a permission rule, but a matcher sees only the name of the tool',
    remedy:
      'Keep just the tool name in "matcher". Test the arguments in the script or, where the host has one, in "if".',
    settings: (subject) =>
      /^\w+\([^)|?]*[ /:*][^)]*\)$/.test(activeMatcher(subject) ?? '') ? missesSubject(subject) : undefined,
  }),
  defineRule('common/matcher-case', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" misses {subject} only by letter case',
    remedy: 'Matchers are case-sensitive. Write "{subject}".',
    settings(subject) {
      const name = subject.occasion?.subject?.toLowerCase();
      return name && activeMatcher(subject)?.toLowerCase().split('|').includes(name)
        ? missesSubject(subject)
        : undefined;
    },
  }),
  defineRule('common/matcher-never-matches', {
    cause: 'matcher-mismatch',
    message: 'its matcher "{matcher}" takes none of the values that {event} has',
    remedy: 'Matchers are case-sensitive. {advice}',
    settings(subject) {
      const { host, hook, declaration, occasion } = subject;
      const matcher = activeMatcher(subject);
      const known = host.events.find(({ name }) => name === hook.event)?.subjects;
      if (occasion || !matcher || !known || known.names.some((name) => host.matches(declaration, name, hook.event)))
        return undefined;
      const meant = known.names.find((name) => matcher.toLowerCase().split('|').includes(name.toLowerCase()));
      const advice = meant ? `Write "${meant}".` : `Use one of ${known.names.join(', ')}.`;
      return meant || known.isComplete ? { evidence: [declaration.matcherPlace], values: { advice } } : undefined;
    },
  }),
  defineRule('common/matcher-mismatch', {
    cause: 'matcher-mismatch',
    isExpected: true,
    message: 'its matcher "{matcher}" does not match {subject}',
    remedy: 'If it should run for {subject}, add that to the matcher.',
    settings: (subject) => (subject.occasion && activeMatcher(subject) ? missesSubject(subject) : undefined),
  }),
  defineRule('common/matcher-too-slow', {
    unknown: 'matcher',
    isExpected: false,
    message: 'its matcher "{matcher}" backtracks so badly that it could not be tested, and it may stall the host too',
    remedy: 'Simplify the pattern. A repeated group that itself repeats, such as (a+)+, is the usual cause.',
    settings: ({ declaration: { matcher, matcherPlace } }) =>
      isTooSlow(matcher) ? { evidence: [matcherPlace] } : undefined,
  }),
  defineRule('common/subject-unknown', {
    unknown: 'matcher',
    message: 'the log does not say what its matcher "{matcher}" was tested against',
    remedy: '{capture}',
    settings: (subject) =>
      subject.occasion && subject.occasion.subject === undefined && activeMatcher(subject) ? {} : undefined,
  }),
];

interface Conditions {
  meets: typeof meetsCondition;
  /** A logged skip is known to be about this call, and so outranks `meets`. */
  skipsNameTheCall: boolean;
}

/** For hosts whose handlers can have a permission-style `if`. */
export function conditionRules(owner: string, { meets, skipsNameTheCall }: Conditions): Rule[] {
  const isMet = ({ declaration: { condition }, occasion }: Declared): boolean | undefined =>
    !condition || occasion?.tool === undefined || meets(condition, occasion.tool, occasion.toolInput);
  return [
    defineRule(`${owner}/condition-mismatch`, {
      cause: 'matcher-mismatch',
      isExpected: true,
      message: 'its condition "{condition}" does not match this {tool} call',
      remedy: 'If it should run for such calls, widen or remove "if".',
      settings(subject) {
        const { declaration, occasion } = subject;
        const met = isMet(subject);
        if (!skipsNameTheCall && met) return undefined;
        const skip = findFact(
          occasion?.facts,
          'condition-skipped',
          ({ condition }) => condition === declaration.condition,
        );
        return skip || met === false ? { evidence: [declaration.place, skip] } : undefined;
      },
    }),
    defineRule(`${owner}/condition-unknown`, {
      unknown: 'matcher',
      message: 'the files do not show whether this {tool} call meets its condition "{condition}"',
      remedy: '{capture}',
      settings: (subject) => (isMet(subject) === undefined ? { evidence: [subject.declaration.place] } : undefined),
    }),
  ];
}
