import { mkdirSync, readFileSync, renameSync, rmSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, expect, it, vi } from 'vitest';
import { doctor, run } from '../../src/index.js';
import { mirrored, RecordedHome } from '../../src/sources/home.js';
import { filesIn, scratch, variantOf } from '../support/cases.js';

afterEach(() => vi.unstubAllEnvs());

/** A recorded home, made the user's own. */
function adopt(name) {
  const home = variantOf(name);
  for (const file of filesIn(home, /\.(?:json|toml)$/).filter((path) => statSync(path).isFile()))
    writeFileSync(file, readFileSync(file, 'latin1').replaceAll('/home/dev', home.replaceAll('\\', '/')), 'latin1');
  for (const variable of ['HOME', 'USERPROFILE']) vi.stubEnv(variable, home);
  vi.stubEnv('HOOKWHY_STATE_DIR', scratch());
  return home;
}

const gist = ({ findings, checked }) => ({
  findings: findings.map(({ rule, summary, remedy, hooks }) => [
    rule,
    summary,
    remedy,
    hooks.map(({ command }) => command),
  ]),
  hooks: checked.map(({ hooks }) => hooks),
});

async function expectSameAnswers(home, host, cwd = join(home, 'project')) {
  const original = gist(await doctor({ host, project: cwd }));
  await run({ host, cwd, command: [process.execPath, '-e', '', '--'] });
  rmSync(home, { recursive: true });
  expect(original.hooks[0]).toBeGreaterThan(0);
  expect(gist(await doctor({ run: 'last' }))).toEqual(original);
}

it.each([
  ...['config-files', 'plugins', 'plugin-faults', 'exit-codes-en-us', 'guarded-subagent'].map(
    (name) => `codebuddy/${name}`,
  ),
  ...['settings-places', 'settings-shapes', 'plugins', 'trust', 'exit-codes'].map((name) => `claude-code/${name}`),
  ...['config-faults', 'edited-after-trust', 'untrusted-project', 'exits-exec'].map((name) => `codex/${name}`),
  ...['claude-habits', 'extensions', 'folder-trust', 'cannot-start'].map((name) => `gemini-cli/${name}`),
])('the copy of the settings of %s is judged as the original was', (name) =>
  expectSameAnswers(adopt(name), name.split('/')[0]),
);

it('follows a variable that moves the folder of the host', async () => {
  const home = adopt('claude-code/plugins');
  renameSync(join(home, '.claude'), join(home, 'moved'));
  vi.stubEnv('CLAUDE_CONFIG_DIR', join(home, 'moved'));
  await expectSameAnswers(home, 'claude-code');
});

it.runIf(process.platform !== 'win32')('keeps links, by which trust is looked up', async () => {
  const home = adopt('codex/edited-after-trust');
  renameSync(join(home, 'project'), join(home, 'real'));
  symlinkSync(join(home, 'real'), join(home, 'project'));
  await expectSameAnswers(home, 'codex', join(home, 'real'));
});

it('keeps an unreadable file from passing for an absent one', async () => {
  const home = adopt('claude-code/ordinary-run');
  mkdirSync(join(home, 'project/.claude/settings.local.json'));
  await expectSameAnswers(home, 'claude-code');
});

it('maps the paths of any system into the record, and back', () => {
  const top = join(scratch(), 'files');
  expect(mirrored(top, '/a/../../../etc/passwd')).toBe(join(top, 'etc/passwd'));
  const home = new RecordedHome(top, 'C:\\Users\\li', {});
  expect(home.locate('c:\\Users\\li\\app')).toBe(join(top, 'C/Users/li/app'));
  expect(home.locate('~/app')).toBe(join(top, 'C/Users/li/app'));
  expect(home.locate('app')).toBeUndefined();
  expect(home.restorePaths(`Move it to ${home.locate('D:\\x.json')}.`)).toMatch(/^Move it to D:[\\/]x\.json\.$/);
});
