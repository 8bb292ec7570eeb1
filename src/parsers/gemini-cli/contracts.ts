import type { Declaration } from '../../model/hooks.js';
import type { EventContract } from '../../model/host.js';
import { matchesEverything, testPattern } from '../common/patterns.js';

export const HOST = 'gemini-cli';

export const DIALECT = { comments: true, trailingCommas: false, byteOrderMark: true };

export const TOOLS = [
  'run_shell_command',
  'read_file',
  'read_many_files',
  'write_file',
  'replace',
  'list_directory',
  'glob',
  'grep_search',
  'web_fetch',
  'google_web_search',
  'write_todos',
  'invoke_agent',
  'complete_task',
];

const onTool = { subject: 'tool name', subjects: { names: TOOLS, isComplete: false }, isObservable: true };
const onOneOf = (noun: string, ...names: string[]): Omit<EventContract, 'name' | 'when'> => ({
  subject: `${noun}, compared as plain text: ${names.join(', ')}`,
  subjects: { names, isComplete: true },
  isObservable: true,
});

export const EVENTS: readonly EventContract[] = [
  {
    name: 'SessionStart',
    when: 'A session starts, is resumed or is cleared',
    ...onOneOf('source', 'startup', 'resume', 'clear'),
    mayChange: 'Context',
  },
  {
    name: 'BeforeAgent',
    when: 'A prompt is submitted to a main session',
    isObservable: true,
    mayBlock: 'The prompt',
    mayChange: 'Context',
  },
  {
    name: 'PreCompress',
    when: 'Before every model request, even with nothing to compress',
    ...onOneOf('trigger', 'auto', 'manual'),
  },
  {
    name: 'BeforeModel',
    when: 'Before each model request',
    isObservable: true,
    mayBlock: 'The request',
    mayChange: 'The request',
  },
  {
    name: 'BeforeToolSelection',
    when: 'Before each model request',
    isObservable: true,
    mayChange: 'The tools on offer',
  },
  {
    name: 'AfterModel',
    when: 'A chunk of a response arrives',
    isObservable: true,
    mayBlock: 'The response',
    mayChange: 'The response',
  },
  {
    name: 'BeforeTool',
    when: "A call's arguments are accepted, before policy and confirmation",
    ...onTool,
    mayBlock: 'The call',
    mayChange: 'Input',
  },
  { name: 'Notification', when: 'A confirmation is shown', isObservable: true },
  {
    name: 'AfterTool',
    when: 'A tool has run, even if it failed',
    ...onTool,
    mayBlock: 'The result',
    mayChange: 'Context',
  },
  {
    name: 'AfterAgent',
    when: 'A turn of a main session ends with no tool call pending',
    isObservable: true,
    mayBlock: 'The end of the turn',
  },
  { name: 'SessionEnd', when: 'The host exits, or the session is cleared', ...onOneOf('reason', 'exit', 'clear') },
];

export const EVENT_NAMES = EVENTS.map(({ name }) => name);

/** Claude Code's events, with this host's name for each that has one. */
export const CLAUDE_EVENTS = new Map([
  ['UserPromptSubmit', 'BeforeAgent'],
  ['PreToolUse', 'BeforeTool'],
  ['PostToolUse', 'AfterTool'],
  ['PostToolUseFailure', 'AfterTool'],
  ['PermissionRequest', 'Notification'],
  ['PreCompact', 'PreCompress'],
  ['Stop', 'AfterAgent'],
  ['SubagentStart', undefined],
  ['SubagentStop', undefined],
  ['PostCompact', undefined],
]);

export const CLAUDE_TOOLS = new Map([
  ['Bash', 'run_shell_command'],
  ['Read', 'read_file'],
  ['Write', 'write_file'],
  ['Edit', 'replace'],
  ['MultiEdit', 'replace'],
  ['LS', 'list_directory'],
  ['Glob', 'glob'],
  ['Grep', 'grep_search'],
  ['WebFetch', 'web_fetch'],
  ['WebSearch', 'google_web_search'],
  ['Task', 'invoke_agent'],
  ['Agent', 'invoke_agent'],
]);

export const contractOf = (event: string): EventContract | undefined => EVENTS.find(({ name }) => name === event);
export const isToolEvent = (event: string): boolean => event === 'BeforeTool' || event === 'AfterTool';
export const canBlock = (event: string): boolean => contractOf(event)?.mayBlock !== undefined;

export function matches(declaration: Declaration, subject: string, event: string): boolean {
  const matcher = declaration.matcher?.trim();
  if (matchesEverything(matcher) || matcher === subject) return true;
  return isToolEvent(event) ? testPattern(matcher, subject) : !contractOf(event)?.subject;
}
