import { factAt, type Values } from '../../model/evidence.js';
import type { Recogniser } from './recogniser.js';
import type { LogRecord } from './records.js';
import type { ProcessState } from './state.js';

// What the log says of the settings as they were, which outranks what the files say today.

function note({ model: { facts } }: ProcessState, record: LogRecord, kind: string, values: Values): void {
  const previous = facts.at(-1);
  const isRepeat =
    previous?.kind === kind &&
    record.at - previous.at! < 500 &&
    JSON.stringify(previous.values) === JSON.stringify(values);
  if (!isRepeat) facts.push(factAt(record, kind, values));
}

export const SETTINGS_LINES: Recogniser[] = [
  {
    needle: 'Failed to read settings file for scope',
    pattern: /scope (?<text>\w+)(?<status> after)?/,
    apply(process, record, { text, status }) {
      if (status) note(process, record, 'scope-unreadable', { scope: text });
    },
  },
  {
    needle: 'Failed to load hooks for event',
    pattern: /event (?<event>\w+)/,
    apply: (process, record, { event }) => note(process, record, 'event-unloadable', { event }),
  },
  {
    needle: 'Invalid hooks configuration format in: ',
    pattern: /in: (?<path>.*)/,
    apply: (process, record, { path }) => note(process, record, 'plugin-rejected', { path }),
  },
  {
    needle: 'Loaded hooks configuration from extension: ',
    pattern: /: (?<text>\S+)/,
    apply: (process, record, { text }) => note(process, record, 'plugin-loaded', { plugin: text }),
  },
  {
    needle: 'Invalid regex pattern in hook matcher: ',
    pattern: /matcher: (?<text>.*)/,
    apply: (process, record, { text }) => note(process, record, 'matcher-rejected', { matcher: text }),
  },
  {
    needle: '[AgentTask] Frontmatter hooks from',
    pattern: /'(?<agent>.*?)' skipped/,
    apply: (process, record, { agent }) => note(process, record, 'agent-skipped', { agent }),
  },
  {
    needle: '[HotReload] Triggered by ',
    pattern: /by (?<text>\w+) change(?:: (?<path>.*))?|by /,
    apply(process, record, { path }) {
      const { changes } = process.workspace.builder.config;
      changes.splice(
        changes.findLastIndex(({ at }) => at! <= record.at) + 1,
        0,
        factAt(record, 'settings-changed', { path }),
      );
      process.emit('settings.changed', record, { path });
    },
  },
];
