import type { Declaration } from '../../model/hooks.js';
import type { EventContract } from '../../model/host.js';
import { matchesEverything } from '../common/patterns.js';

export const HOST = 'codex';

const TOOL = {
  subject: 'the tool name',
  subjects: {
    names: [
      'Bash',
      'apply_patch',
      'Edit',
      'Write',
      'spawn_agent',
      'Agent',
      'collaborationspawn_agent',
      'collaborationwait_agent',
    ],
    isComplete: false,
  },
};
const TRIGGER = { subject: 'the trigger', subjects: { names: ['manual', 'auto'], isComplete: true } };
const AGENT = { subject: 'the agent type', subjects: { names: ['default'], isComplete: false } };

/** In the order in which the host numbers the handlers of one file. */
export const EVENTS: readonly EventContract[] = [
  { name: 'PreModelRequest', when: 'a request is about to go to the model', isObservable: false },
  { name: 'PostModelRequest', when: 'a request to the model has ended', isObservable: false },
  {
    name: 'PreToolUse',
    when: 'a tool is about to run',
    ...TOOL,
    isObservable: true,
    mayBlock: 'the call, with "deny", decision "block" or exit status 2',
    mayChange: 'the input, with "allow" and updatedInput; adds context as JSON',
  },
  {
    name: 'PermissionRequest',
    when: 'a call needs approval',
    ...TOOL,
    isObservable: true,
    mayBlock: 'the call, with decision.behavior "deny" or exit status 2',
  },
  {
    name: 'PostToolUse',
    when: 'a tool has returned, even a command with a non-zero status',
    ...TOOL,
    isObservable: true,
    mayBlock: 'the result, with decision "block" or exit status 2',
    mayChange: 'adds context as JSON',
  },
  {
    name: 'PreCompact',
    when: 'the history is about to be compacted',
    ...TRIGGER,
    isObservable: true,
    mayBlock: 'the turn, with continue: false',
  },
  {
    name: 'PostCompact',
    when: 'the history has been compacted',
    ...TRIGGER,
    isObservable: true,
    mayBlock: 'the turn, with continue: false',
  },
  {
    name: 'SessionStart',
    when: 'the model is next asked after a start, a resume or a compaction',
    subject: 'the source',
    subjects: { names: ['startup', 'resume', 'compact'], isComplete: false },
    isObservable: true,
    mayBlock: 'the turn, with continue: false',
    mayChange: 'adds context as JSON or plain text',
  },
  {
    name: 'SessionEnd',
    when: 'a main thread shuts down',
    subject: 'the reason',
    subjects: { names: ['other'], isComplete: false },
    isObservable: false,
  },
  {
    name: 'UserPromptSubmit',
    when: 'the user submits a prompt',
    isObservable: true,
    mayBlock: 'the prompt, with decision "block", continue: false or exit status 2',
    mayChange: 'adds context as JSON or plain text',
  },
  {
    name: 'SubagentStart',
    when: 'a child thread begins its first turn',
    ...AGENT,
    isObservable: true,
    mayChange: 'adds context as JSON or plain text',
  },
  {
    name: 'SubagentStop',
    when: 'a child thread completes a turn',
    ...AGENT,
    isObservable: true,
    mayBlock: 'the end of the turn, with decision "block" or exit status 2',
  },
  {
    name: 'Stop',
    when: 'a main thread completes a turn',
    isObservable: true,
    mayBlock: 'the end of the turn, with decision "block" or exit status 2',
  },
  { name: 'Interrupt', when: 'a turn of a main thread is aborted', isObservable: true },
];

export const EVENT_NAMES = EVENTS.map(({ name }) => name);
export const TOOL_EVENTS = ['PreToolUse', 'PermissionRequest', 'PostToolUse'];
export const CONTEXT_EVENTS = ['SessionStart', 'UserPromptSubmit', 'PreToolUse', 'PostToolUse', 'SubagentStart'];
/** Their hooks get one second by default, and three at most. */
export const HURRIED_EVENTS = ['SessionEnd', 'Interrupt'];

const ALIASES = new Map([
  ['apply_patch', ['Edit', 'Write']],
  ['spawn_agent', ['Agent']],
]);

export function hasSubject(event: string): boolean {
  return EVENTS.some(({ name, subject }) => name === event && subject);
}

/** The name under which hooks see a call that the model made. */
export function hookedName(name: string, namespace = ''): string {
  if (['exec_command', 'shell', 'shell_command'].includes(name)) return 'Bash';
  return namespace === 'multi_agent_v1' && name === 'spawn_agent' ? name : namespace + name;
}

/** The names of a matcher that is a plain list, which the host compares exactly. */
export function listedNames(matcher: string): string[] | undefined {
  return /^[\w|]+$/.test(matcher) ? matcher.split('|') : undefined;
}

/** A Rust regular expression as a JavaScript one; undefined if the host would refuse it. */
export function compileMatcher(matcher: string): RegExp | undefined {
  if (/\(\?<?[=!]|\\[1-9]|^\{/.test(matcher.replace(/\\[^1-9]/g, '_'))) return undefined;
  const source = matcher
    .replace(/\(\?[imsxuU-]+\)/g, '')
    .replace(/\(\?[imsxuU-]+:/g, '(?:')
    .replaceAll('(?P<', '(?<')
    .replace(/\\[Az]|\\.|([*+?])[*+]+/g, (all, repeat?: string) => repeat ?? { '\\A': '^', '\\z': '$' }[all] ?? all);
  const flags = /\(\?[msxuU]*i/.test(matcher) ? 'i' : '';
  for (const mode of ['u', '']) {
    try {
      return new RegExp(source, flags + mode);
    } catch {
      // Rust allows escapes that only the lenient mode takes.
    }
  }
  return undefined;
}

export function matches({ matcher }: Declaration, subject: string): boolean {
  if (matchesEverything(matcher)) return true;
  const listed = listedNames(matcher);
  const pattern = listed ? undefined : compileMatcher(matcher);
  return [subject, ...(ALIASES.get(subject) ?? [])].some((name) => listed?.includes(name) ?? pattern?.test(name));
}

/** The flag that lets hooks run without a review. A run record keeps it among its variables. */
export const WAIVER = '--dangerously-bypass-hook-trust';
export const REVIEW_BARS = ['unreviewed', 'changed-since-review', 'moved-since-review'];
