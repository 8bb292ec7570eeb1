import type { Declaration } from '../../model/hooks.js';
import type { EventContract } from '../../model/host.js';
import { matchesEverything, testPattern } from '../common/patterns.js';

export const HOST = 'codebuddy';

const oneOf = (...names: string[]): EventContract['subjects'] => ({ names, isComplete: true });
const TOOLS = {
  names: [
    'Agent',
    'Bash',
    'Edit',
    'Glob',
    'Grep',
    'PowerShell',
    'Read',
    'Skill',
    'TaskOutput',
    'WebFetch',
    'WebSearch',
    'Write',
  ],
  isComplete: false,
};
const unlogged = (name: string, when: string): EventContract => ({ name, when, isObservable: false });

export const EVENTS: readonly EventContract[] = [
  {
    name: 'SessionStart',
    when: 'A session is created, resumed, cleared or compacted by force',
    subject: 'source: startup, resume, clear, compact',
    subjects: oneOf('startup', 'resume', 'clear', 'compact'),
    isObservable: true,
    mayChange: 'Context',
  },
  {
    name: 'UserPromptSubmit',
    when: 'A prompt, Stop feedback or a task notice enters a main session',
    isObservable: true,
    mayBlock: 'The prompt',
    mayChange: 'Context',
  },
  {
    name: 'PreToolUse',
    when: 'Before the permission check, and again after an approval',
    subject: 'tool name',
    subjects: TOOLS,
    isObservable: true,
    mayBlock: 'The call',
    mayChange: 'Permission decision, input',
  },
  { name: 'PermissionRequest', when: 'A call needs approval', isObservable: true },
  {
    name: 'PostToolUse',
    when: 'A call returns, even a command that exits 1',
    subject: 'tool name',
    subjects: TOOLS,
    isObservable: true,
  },
  { name: 'PostToolUseFailure', when: 'A tool throws', isObservable: true },
  { name: 'SubagentStart', when: 'A subagent is created', isObservable: true },
  { name: 'SubagentStop', when: 'A subagent gives its final answer', isObservable: true },
  {
    name: 'Stop',
    when: 'A run of a main session ends, also by cancellation or an error',
    isObservable: true,
    mayBlock: 'Stopping, after a completed run only',
  },
  { name: 'FinalStop', when: 'The Stop hooks are done and did not continue the run', isObservable: true },
  { name: 'StopFailure', when: 'The Stop dispatch itself throws; not on a model error', isObservable: true },
  {
    name: 'Notification',
    when: 'Sign-in, a permission prompt, or 60 s of idleness after the last history write',
    subject: 'type: auth_success, permission_prompt, idle_prompt, elicitation_dialog',
    subjects: oneOf('auth_success', 'permission_prompt', 'idle_prompt', 'elicitation_dialog'),
    isObservable: true,
  },
  {
    name: 'PreCompact',
    when: 'The Blocking compaction strategy starts; no other raises it',
    subject: 'trigger: auto, manual',
    subjects: oneOf('auto', 'manual'),
    isObservable: true,
  },
  { name: 'PostCompact', when: 'The Blocking compaction strategy ends', isObservable: true },
  {
    name: 'SessionEnd',
    when: '/clear, /exit, or SIGHUP in ACP mode',
    subject: 'reason: clear, logout, prompt_input_exit, other',
    subjects: oneOf('clear', 'logout', 'prompt_input_exit', 'other'),
    isObservable: true,
  },
  unlogged('Setup', 'The process starts'),
  unlogged('InstructionsLoaded', 'A memory file is loaded'),
  unlogged('PermissionDenied', 'A permission rule denies a call'),
  ...[
    'ConfigChange',
    'Elicitation',
    'ElicitationResult',
    'TaskCreated',
    'TaskCompleted',
    'TeammateIdle',
    'FileChanged',
    'CwdChanged',
    'WorktreeCreate',
    'WorktreeRemove',
  ].map((name) => unlogged(name, 'Not established')),
];

export const EVENT_NAMES = EVENTS.map(({ name }) => name);

/** A matcher is a case-sensitive, unanchored regular expression. */
export function matches({ matcher }: Declaration, subject: string): boolean {
  return matchesEverything(matcher) || testPattern(matcher, subject);
}
