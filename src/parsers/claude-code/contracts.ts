import type { Declaration } from '../../model/hooks.js';
import type { EventContract } from '../../model/host.js';
import { matchesEverything, meetsCondition, testPattern } from '../common/patterns.js';

export const HOST = 'claude-code';

const TOOL_NAMES =
  'Agent AskUserQuestion Bash Edit EnterPlanMode ExitPlanMode Glob Grep Monitor NotebookEdit PowerShell Read Skill Task TodoWrite WebFetch WebSearch Write'.split(
    ' ',
  );
const ON_TOOL = { subject: 'tool name', subjects: { names: TOOL_NAMES, isComplete: false } };
const on = (subject: string, names: string[], isComplete = true): Partial<EventContract> => ({
  subject,
  subjects: { names, isComplete },
});
const seen = (name: string, when: string, rest: Partial<EventContract> = {}): EventContract => ({
  name,
  when,
  isObservable: true,
  ...rest,
});
const unseen = (name: string, when: string, rest: Partial<EventContract> = {}): EventContract => ({
  name,
  when,
  isObservable: false,
  ...rest,
});

export const EVENTS: readonly EventContract[] = [
  seen('SessionStart', 'A session begins, or is resumed, cleared or compacted', {
    ...on('source', ['startup', 'resume', 'clear', 'compact', 'fork']),
    mayChange: 'Context',
  }),
  seen('UserPromptSubmit', 'The user submits a prompt', { mayBlock: 'The prompt', mayChange: 'Context' }),
  unseen('UserPromptExpansion', 'A command expands into a prompt', {
    subject: 'command name',
    mayBlock: 'The expansion',
    mayChange: 'Context',
  }),
  seen('PreToolUse', 'A call has valid input and awaits the permission check', {
    ...ON_TOOL,
    mayBlock: 'The call',
    mayChange: 'Permission decision, input',
  }),
  seen('PermissionRequest', 'A call needs approval', {
    ...ON_TOOL,
    mayBlock: 'The call, through JSON only',
    mayChange: 'Permission decision, input',
  }),
  unseen('PermissionDenied', 'Auto mode refuses a call', { ...ON_TOOL, mayChange: 'Leave to retry' }),
  seen('PostToolUse', 'A call succeeds', { ...ON_TOOL, mayChange: "Context, the tool's output" }),
  seen('PostToolUseFailure', 'A tool runs and fails', { ...ON_TOOL, mayChange: 'Context' }),
  unseen('PostToolBatch', 'A batch of calls is done', { mayBlock: 'The next model call', mayChange: 'Context' }),
  seen('Stop', 'The model ends a turn of the main session', { mayBlock: 'Stopping', mayChange: 'Context' }),
  seen('StopFailure', 'An API error ends a turn', on('error', ['server_error', 'rate_limit'], false)),
  seen('Interrupt', 'The user interrupts a turn', on('origin', ['user'], false)),
  seen('SubagentStart', 'A subagent is created', { subject: 'agent type', mayChange: 'Context' }),
  seen('SubagentStop', 'A subagent, or the summariser of a compaction, gives its final answer', {
    subject: 'agent type',
    mayBlock: 'Stopping',
    mayChange: 'Context',
  }),
  seen('PreCompact', 'A compaction starts', { ...on('trigger', ['manual', 'auto']), mayBlock: 'The compaction' }),
  seen('PostCompact', 'A compaction ends', on('trigger', ['manual', 'auto'])),
  seen(
    'SessionEnd',
    'The host exits in good order, or leaves the session',
    on('reason', ['clear', 'prompt_input_exit', 'resume', 'logout', 'other'], false),
  ),
  unseen('Setup', 'The host is launched to set up or maintain a project', {
    ...on('trigger', ['init', 'maintenance']),
    mayChange: 'Context',
  }),
  unseen('Notification', 'The host notifies the user', { subject: 'kind' }),
  unseen('TeammateIdle', 'A teammate is about to go idle', { mayBlock: 'Going idle' }),
  unseen('TaskCreated', 'A task is added to the list', { mayBlock: 'The creation' }),
  unseen('TaskCompleted', 'A task is marked as done', { mayBlock: 'The completion' }),
  unseen('ConfigChange', 'A settings file changes', {
    subject: 'settings source',
    mayBlock: 'The change, unless managed',
  }),
  unseen('Elicitation', 'An MCP server asks the user for input', {
    subject: 'MCP server',
    mayBlock: 'The request',
    mayChange: 'The answer',
  }),
  unseen('ElicitationResult', 'The user answers an MCP server', {
    subject: 'MCP server',
    mayBlock: 'The answer',
    mayChange: 'The answer',
  }),
  unseen('WorktreeCreate', 'A worktree is needed', { mayBlock: 'The creation, on any failure', mayChange: 'The path' }),
  unseen('WorktreeRemove', 'A worktree is removed'),
  unseen('MessageDisplay', 'A message is shown', { mayChange: 'The text on screen' }),
  unseen('InstructionsLoaded', 'An instruction file is loaded', { subject: 'reason' }),
  unseen('FileChanged', 'A watched file changes', { subject: 'file name' }),
  unseen('DirectoryAdded', 'A working directory is added', { subject: 'origin' }),
  unseen('CwdChanged', 'The current directory changes'),
  ...['PreModelSwitch', 'PostModelSwitch', 'PreSkillShellCommand'].map((name) => unseen(name, 'Not established')),
];

export const EVENT_NAMES = EVENTS.map(({ name }) => name);
const CONTRACTS = new Map(EVENTS.map((contract) => [contract.name, contract]));

export const contractOf = (event: string): EventContract | undefined => CONTRACTS.get(event);
export const isToolEvent = (event: string): boolean => contractOf(event)?.subject === ON_TOOL.subject;

/** Whether exit status 2 is an answer to this event. Elsewhere it is one more failure. */
export function heedsStatusTwo(event: string): boolean {
  return (
    event.startsWith('PostToolUse') ||
    (contractOf(event)?.mayBlock !== undefined && !['PermissionRequest', 'WorktreeCreate'].includes(event))
  );
}

/** The names in a matcher that the host reads as a list; undefined for one that it reads as a regular expression. */
export function exactNames(matcher: string, event: string): string[] | undefined {
  const plain = event === 'StopFailure' || event === 'FileChanged' ? /^[\w|]+$/ : /^[\w ,|-]+$/;
  return plain.test(matcher)
    ? matcher
        .split(/[|,]/)
        .map((name) => name.trim())
        .filter(Boolean)
    : undefined;
}

export function matches({ matcher }: Declaration, subject: string, event: string): boolean {
  if (matchesEverything(matcher)) return true;
  const names = exactNames(matcher, event);
  // The Agent tool still answers to its old name.
  const spellings = subject === 'Agent' && isToolEvent(event) ? [subject, 'Task'] : [subject];
  return spellings.some((name) => (names ? names.includes(name) : testPattern(matcher, name)));
}

/** `if` holds one permission rule; two joined by a bar match nothing. */
export const joinsRules = (condition: string): boolean => /^\w+(?:\([^)]*\))?\s*\|\s*\w/.test(condition);

/** Whether a call meets an `if`; undefined where the host's own reading of the call could differ from ours. */
export function meetsIf(condition: string, tool: string, input: string | undefined): boolean | undefined {
  if (joinsRules(condition)) return false;
  const named = /^[\w-]*/.exec(condition)![0];
  const isKin = ['Edit Write NotebookEdit', 'Read Grep Glob', 'Agent Task'].some((family) =>
    [named, tool].every((name) => family.split(' ').includes(name)),
  );
  if (named !== tool && (isKin || tool.startsWith(`${named}__`))) return undefined;
  const isMet = meetsCondition(condition, tool, input);
  if (isMet !== false || named !== tool) return isMet;
  // The host looks inside substitutions and past assignments and wrappers, and lets "git *" take a bare "git".
  const isIntricate = /[$`(]|(?:^|[;&|]\s*)(?:\w+=|(?:timeout|time|nice|nohup|env|xargs|if|for|while) )/.test(
    input ?? '',
  );
  return (tool === 'Bash' && isIntricate) || meetsCondition(condition.replace(/ \*\)$/, ')'), tool, input)
    ? undefined
    : false;
}
