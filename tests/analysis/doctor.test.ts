import { chmodSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { doctor, InputError, rules } from '../../src/index.js';
import { homeOf, hookwhy, put, scratch } from '../support/cases.js';

const HOSTS = [
  { host: 'codebuddy', file: '.codebuddy/settings.json', event: 'Stop', badTimeout: 30_000 },
  { host: 'claude-code', file: '.claude/settings.json', event: 'Stop', badTimeout: 30_000 },
  { host: 'codex', file: '.codex/hooks.json', event: 'Stop', badTimeout: 30_000 },
  { host: 'gemini-cli', file: '.gemini/settings.json', event: 'AfterAgent', badTimeout: 30 },
];

describe.each(HOSTS)('doctor on $host', ({ host, file, event, badTimeout }) => {
  async function examine({ name = event, script = '#!/bin/sh\nexit 0\n', mode = 0o755, ...handler } = {}) {
    const home = scratch();
    if (script) chmodSync(put(join(home, 'notify.sh'), script), mode);
    const hooks = [{ type: 'command', command: '$HOME/notify.sh', ...handler }];
    put(join(home, file), { hooks: { [name]: [{ hooks }] } });
    const { findings } = await doctor({ home, host });
    for (const { evidence, remedy } of findings) expect([evidence.length > 0, remedy !== '']).toEqual([true, true]);
    // No hook made up here has been reviewed in Codex.
    return findings.filter(({ cause }) => cause !== 'untrusted').map(({ severity, rule }) => `${severity} ${rule}`);
  }

  it.each([
    ['a sound hook', {}, []],
    ['a missing script', { script: '' }, [/^fault .*script-missing/]],
    ['a CRLF shebang', { script: '#!/bin/sh\r\nexit 0\r\n' }, [/^fault .*crlf/]],
    ['a time-out in the wrong unit', { timeout: badTimeout }, [/^fault .*timeout-in/]],
    ['a misspelt event', { name: event.toLowerCase() }, [/^fault .*event-misspelt/]],
    ['an event that may just be newer', { name: 'TeleportRequested' }, [/^note .*event-unknown/]],
  ])('judges %s', async (_, change, expected) => {
    expect(await examine(change)).toEqual(expected.map((pattern) => expect.stringMatching(pattern)));
  });

  it.skipIf(process.platform === 'win32')('finds a script that is not executable', async () => {
    expect(await examine({ mode: 0o644 })).toEqual(['fault common/script-not-executable']);
  });
});

it.each([
  'codebuddy/day',
  'codebuddy/subagents',
  'claude-code/ordinary-run',
  'claude-code/subagents-and-tasks',
  'codex/child-mailbox',
  'codex/tool-deny',
  'gemini-cli/healthy',
  'gemini-cli/tool-outcomes',
])('raises no alarm on %s', async (name) => {
  const { findings, checked } = await doctor({ home: homeOf(name) });
  expect(findings).toEqual([]);
  expect(checked[0].hooks).toBeGreaterThan(0);
});

it.each([
  ['claude-code/settings-syntax', 1],
  ['claude-code/trust', 0],
])('exits on %s with %i, as only a fault fails', (name, status) => {
  const result = hookwhy(['doctor', '--home', homeOf(name)]);
  expect(result.status).toBe(status);
  expect(result.stdout).toMatch(/\.json/);
});

it('lists the rules and contracts of one host and event, with the version', () => {
  const { stdout } = hookwhy(['rules', 'claude', 'PreToolUse']);
  expect(stdout).toMatch(/^Claude Code \(claude-code\), verified on \d[^]*PreToolUse[^]*Gate: matcher/);
  expect(stdout).not.toContain('codex/');
  expect(() => rules({ host: 'codex', event: 'Stopp' })).toThrow(InputError);
});
