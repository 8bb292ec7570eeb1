import { chmodSync, existsSync, readFileSync, rmSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { run } from '../../src/index.js';
import { runsSchema } from '../../src/model/schemas.js';
import { filesIn, hookwhy, put, scratch } from '../support/cases.js';
import { eventually, isAlive, stageRun, startHookwhy } from '../support/runs.js';

const onPosix = process.platform !== 'win32';
const read = ({ folder }, name) => readFileSync(join(folder, name), 'utf8');
const eventsOf = (record) =>
  read(record, 'events.jsonl')
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).event);

describe('a run', () => {
  it('ends with the analysis, and leaves a record that outlives the logs and settings', () => {
    const stage = stageRun();
    const settings = readFileSync(join(stage.project, '.claude/settings.json'), 'utf8');
    const { status, stdout, stderr } = stage.run({ print: { stdout: ['The answer.'], stderr: ['A warning.\n'] } });
    expect({ status, stderr }).toEqual({ status: 0, stderr: 'A warning.\n' });
    expect(stdout).toMatch(/^The answer\.\n\nSUCCESS {2}claude-code 2\.1\.358[^]*1 session, 1 turn, 6 hook runs/);
    expect(stage.launch().args).toEqual(['-p', 'Hello', '--debug']);
    expect(readFileSync(join(stage.project, '.claude/settings.json'), 'utf8')).toBe(settings);

    const [record] = runsSchema.parse(stage.ask('runs')).runs;
    expect(record).toMatchObject({
      state: 'success',
      exitCode: 0,
      hostVersion: '2.1.358',
      changedSettings: [],
      warnings: [],
    });
    expect([read(record, 'stdout.txt'), read(record, 'stderr.txt')]).toEqual(['The answer.', 'A warning.\n']);
    expect(read(record, 'transcript.md')).toMatch(
      /exited with status 0[^]*hook\.ended \| guard\.sh[^]* {4}The answer\./,
    );
    expect(eventsOf(record).filter((name) => !['log', 'output'].includes(name))).toEqual([
      'created',
      'spawned',
      'exited',
      'ended',
    ]);

    for (const folder of ['.claude', 'project/.claude']) rmSync(join(stage.home, folder), { recursive: true });
    const answer = stage.ask('why', 'guard.sh', '--run', 'last');
    expect(answer).toMatchObject({ verdict: 'fired', warnings: [] });
    for (const { file } of answer.evidence) expect(file.startsWith(record.folder) && existsSync(file)).toBe(true);
    expect(stage.ask('why', 'metrics.sh', '--run', record.id.split('-')[1]).cause).toBe('not-configured');
    expect(stage.ask('doctor', '--run', record.id.slice(0, 12)).checked).toMatchObject([
      { host: 'claude-code', hooks: 8 },
    ]);
    expect(stage.ask('timeline', record.folder, '--kind', 'hook.ended').events).toHaveLength(6);
    expect(stage.ask('report', '--run', record.folder).swimlane.sessions).toHaveLength(1);
  });

  it.runIf(onPosix)('is private, and keeps no credentials that it does not need', () => {
    const secret = `sk-ant-${'a1B2'.repeat(10)}`;
    const stage = stageRun(undefined, {
      '.claude.json': (text) => JSON.stringify({ ...JSON.parse(text), primaryApiKey: secret }),
    });
    hookwhy(['run', '--', ...stage.command], stage.optionsFor({}, { ANTHROPIC_API_KEY: secret }));
    const { folder } = stage.last();
    for (const path of [folder, ...filesIn(folder, /./)]) {
      expect(statSync(path).mode & 0o077, path).toBe(0);
      if (statSync(path).isFile()) expect(readFileSync(path, 'utf8'), path).not.toContain(secret);
    }
  });

  it('masks secrets in its list and its transcript, where output stays text', () => {
    const stage = stageRun();
    stage.run(
      {
        print: {
          stdout: ['```\n# Heading\n\x1b[31m<script>API_TOKEN=abcd1234efgh\n\x1b[1mghp_\x1b[0mQ7x2Lm9Pz4Rt8Vw1'],
        },
      },
      [],
      ['-p', '--api-key', 'Zq8vT3mW9xLp2Kd7', 'use password=hunter2hunter2'],
    );
    expect(stage.last().command.slice(-2)).toEqual(['[masked]', 'use password=[masked]']);
    const transcript = read(stage.last(), 'transcript.md');
    expect(transcript).toContain('    ```\n    # Heading\n    <script>API_TOKEN=[masked]\n');
    expect(transcript).not.toMatch(/hunter2|Zq8v|Q7x2/);
  });

  it('prints one document with --json, and tests predictions with --check', () => {
    const stage = stageRun();
    const statusFor = (prediction) => {
      const file = put(join(scratch(), 'p.json'), { predictions: [{ claim: 'It does', ...prediction }] });
      const { status, stdout, stderr } = stage.run({ print: { stdout: ['Words.'] } }, ['--json', '--check', file]);
      const { run: record, predictions, totals } = JSON.parse(stdout);
      expect([record.state, totals.spawns, stderr]).toEqual(['success', 6, 'Words.']);
      return [predictions[0].result, status];
    };
    expect(statusFor({ verdict: { hook: 'guard.sh', is: 'fired' } })).toEqual(['held', 0]);
    expect(statusFor({ never: { kind: 'hook.spawned', hook: 'guard.sh' } })).toEqual(['refuted', 1]);
    expect(statusFor({ never: { kind: 'hook.spawned', hook: 'absent.sh' } })).toEqual(['untested', 3]);
  });

  it('keeps each stream up to the cap, and still shows all of it', () => {
    const stage = stageRun();
    const { stdout } = stage.run({ print: { stdout: ['0123456789', 30_000], stderr: ['short'] } }, [
      '--max-output',
      '1kB',
    ]);
    expect(stdout).toContain('0123456789'.repeat(30_000));
    expect(stdout).toContain('Only 1000 of the 300000 bytes of stdout were kept.');
    expect(stage.last()).toMatchObject({ state: 'success', stderr: { bytes: 5, kept: 5 } });
    expect(read(stage.last(), 'stdout.txt')).toHaveLength(1000);
  });

  it('leaves out another session that was at work meanwhile, and a log that the model only quotes', () => {
    const stage = stageRun();
    const other = join(stage.home, '.claude/projects/p/00000000-0000-4000-8000-000000000000.jsonl');
    const record = {
      parentUuid: null,
      isSidechain: false,
      type: 'user',
      cwd: stage.project,
      timestamp: new Date().toISOString(),
    };
    const quoted = '2026-12-25T11:00:00.000Z [DEBUG] Hooks: Stop [quoted.sh] finished with status 1 (5ms)\n';
    stage.run({ write: { [other]: `${JSON.stringify(record)}\n` }, print: { stdout: [quoted] } });
    expect(stage.ask('analyze', '--run', 'last').sources.map(({ format }) => format)).toEqual([
      'transcript',
      'debug-log',
    ]);
  });

  it('says that the settings changed, and answers by those that the host started with', () => {
    const stage = stageRun();
    stage.run({ write: { '.claude/settings.json': '{}' } });
    const { cause, warnings } = stage.ask('why', 'snapshot.sh', '--run', 'last');
    expect(cause).toBe('event-never-occurred');
    expect(warnings).toEqual([expect.stringMatching(/^\.claude.settings\.json changed during the run/)]);
  });

  it('gives advice about the original files, not the copies', () => {
    const stage = stageRun();
    const script = join(stage.project, '.claude/hooks/snapshot.sh');
    rmSync(script);
    stage.run();
    const { findings } = stage.ask('doctor', '--run', 'last');
    expect(findings.map(({ summary }) => summary)).toContain(`Its script ${script} does not exist.`);
  });

  it.each([
    ['a known version with the settings as copied', {}, [], { verdict: 'not-fired', cause: 'unexplained' }],
    ['another version', { version: '9.0.0' }, [], { verdict: 'unknown' }],
    ['a flag that changes the settings', {}, ['--setting-sources', 'user'], { verdict: 'unknown' }],
    ['a trust file that changed', { write: { '../.claude.json': '{}' } }, [], { verdict: 'unknown' }],
    ['an edit during the run', { write: { '.claude/settings.local.json': '{}' } }, [], { verdict: 'unknown' }],
  ])('judges a silence with every gate open, given %s', (_, orders, args, expected) => {
    const stage = stageRun();
    stage.run({ drop: 'guard.sh', ...orders }, [], ['-p', ...args]);
    const answer = stage.ask('why', 'guard.sh', '--run', 'last');
    expect(answer).toMatchObject(expected);
    expect(answer.remedy).not.toContain('hookwhy run');
  });

  it.runIf(onPosix)('does not vouch for what a wrapper passes to the host', () => {
    const stage = stageRun();
    const wrapper = put(join(scratch(), 'mine'), `#!/bin/sh\nexec '${stage.command.join("' '")}' "$@"\n`);
    chmodSync(wrapper, 0o755);
    hookwhy(['run', '--host', 'claude', '--', wrapper, '-p'], stage.optionsFor({ drop: 'guard.sh' }));
    for (const hook of ['guard.sh', 'extra.sh'])
      expect(stage.ask('why', 'PreToolUse', '--hook', hook, '--run', 'last').verdict).toBe('unknown');
  });

  it('has no warning about folders when the host logged nothing', () => {
    const stage = stageRun();
    stage.run({ replay: null });
    expect(stage.last().warnings).toEqual([]);
  });

  it("keeps a key out of the record even if the host's state file does not parse", () => {
    const stage = stageRun(undefined, { '.claude.json': '{"primaryApiKey": "Zq8vT3mW9xLp2Kd7",}' });
    stage.run();
    const copies = filesIn(stage.last().folder, /\.claude\.json$/);
    expect(copies.map((file) => readFileSync(file, 'utf8').includes('Zq8v'))).toEqual([false]);
  });

  it('does not call a hook unconfigured when a flag may have declared it', () => {
    const stage = stageRun();
    stage.run({}, [], ['--settings=extra.json', '--', 'Hello']);
    expect(stage.launch().args).toEqual(['--settings=extra.json', '--debug', '--', 'Hello']);
    expect(stage.ask('why', 'PreToolUse', '--hook', 'extra.sh', '--run', 'last').verdict).toBe('unknown');
  });
});

describe('the final state', () => {
  it('is failed for a non-zero status, and the settings are still judged', () => {
    const stage = stageRun(undefined, { 'project/.claude/settings.json': (text) => text.replace(/\}\s*$/, ',}') });
    const { status, stdout } = stage.run({ replay: null, status: 7 });
    expect(status).toBe(1);
    expect(stdout).toMatch(/FAILED[^]*status 7[^]*logged no session[^]*trailing comma/);
    expect(stage.last()).toMatchObject({ state: 'failed', exitCode: 7 });
  });

  it.runIf(onPosix)('is failed for a signal from elsewhere', () => {
    const stage = stageRun();
    stage.run({ signal: 'SIGKILL' });
    expect(stage.last()).toMatchObject({ state: 'failed', exitCode: null, signal: 'SIGKILL' });
  });

  it('is timeout at the limit', async () => {
    const stage = stageRun();
    expect(await stage.start({ hang: true }, ['--timeout', '1s']).exited).toBe(1);
    expect(stage.last().state).toBe('timeout');
    expect(isAlive(stage.last().hostPid)).toBe(false);
  });

  it.runIf(onPosix).each([
    ['SIGINT', true],
    ['SIGTERM', 'stubborn'],
    ['SIGHUP', true],
  ])('is cancelled on %s, and the whole tree is gone', async (signal, hang) => {
    const stage = stageRun();
    const { child, exited } = stage.start({ hang });
    const pids = await stage.tree();
    expect(stage.last().state).toBe('running');
    child.kill(signal);
    expect(await exited).toBe(130);
    expect(pids.filter(isAlive)).toEqual([]);
    expect(stage.last().state).toBe('cancelled');
  });

  it.runIf(onPosix)('reads as interrupted once the recorder is killed, and the record still opens', async () => {
    const stage = stageRun();
    const { child, exited } = stage.start({ hang: true });
    const pids = await stage.tree();
    await eventually(() => expect(stage.ask('why', 'guard.sh', '--run', 'last').verdict).toBe('fired'));
    child.kill('SIGKILL');
    await exited;
    expect(stage.last().state).toBe('interrupted');
    expect(JSON.parse(read(stage.last(), 'status.json')).state).toBe('running');
    expect(stage.ask('why', 'guard.sh', '--run', 'last')).toMatchObject({
      verdict: 'fired',
      warnings: [expect.stringContaining('recorder died')],
    });
    expect(stage.ask('check', '--never', 'hook.ended hook=guard.sh cause=timeout', '--run', 'last')).toMatchObject({
      predictions: [{ result: 'inconclusive' }],
    });
    await eventually(() => expect(pids.filter(isAlive)).toEqual([]));
  });

  it.runIf(onPosix)('is reached although a child of the host goes on printing, or its --version hangs', async () => {
    const stage = stageRun();
    const script = '#!/bin/sh\nif [ "$1" = --version ]; then sleep 600 & echo $! >version.pid; wait; fi\nyes &\n';
    const host = put(join(scratch(), 'claude'), script);
    chmodSync(host, 0o755);
    const { child, exited } = startHookwhy(['run', '--timeout', '1s', '--', host], stage.optionsFor({}));
    child.stdout.pause();
    await eventually(() => expect(stage.last().state).toBe('success'));
    expect(isAlive(Number(readFileSync(join(stage.project, 'version.pid'), 'utf8')))).toBe(false);
    child.stdout.resume();
    await exited;
  });

  it.runIf(onPosix)('is said not to have been stored, if it was not', () => {
    const stage = stageRun();
    const script =
      '#!/bin/sh\n[ "$1" = --version ] || until mkdir ~/.local/state/hookwhy/runs/$HOOKWHY_RUN_ID/status.json.tmp; do :; done\n';
    const host = put(join(scratch(), 'claude'), script);
    chmodSync(host, 0o755);
    const { warnings } = JSON.parse(hookwhy(['run', '--json', '--', host], stage.optionsFor({})).stdout);
    expect(warnings[0]).toContain('status.json could not be written');
  });

  it('is reached when the reader of the output leaves early', async () => {
    const stage = stageRun();
    const { child, exited } = stage.start({ print: { stdout: ['0123456789', 200_000] } });
    child.stdout.destroy();
    await exited;
    expect(stage.last()).toMatchObject({ state: 'success', stdout: { kept: 2_000_000 } });
  });
});

describe('bad usage', () => {
  it.each([
    [['--', 'ls'], '"ls" is not a host'],
    [['--', 'env', 'CLAUDE_CONFIG_DIR=x', 'claude'], 'set variables in front of hookwhy'],
    [['--', join(scratch(), 'claude')], 'cannot start'],
    [['--', 'claude', '--debug', 'api'], 'leave out --debug'],
    [['--', 'claude', '--debug-file=x'], 'leave out --debug-file'],
    [['--timeout', '5', '--', 'claude'], 'with its unit'],
    [['--timeout', '9w', '--', 'claude'], 'between 1 ms and 24 days'],
    [['--max-output', 'lots', '--', 'claude'], 'a size'],
    [['--check', 'absent.yaml', '--', 'claude'], 'cannot read absent.yaml'],
    [['--host', 'vim', '--', 'claude'], 'not a known host'],
  ])('%j is refused, and leaves no record', (args, message) => {
    const env = { HOOKWHY_STATE_DIR: scratch(), PATH: scratch() };
    expect(hookwhy(['run', ...args], { env })).toMatchObject({ status: 2, stderr: expect.stringContaining(message) });
    expect(JSON.parse(hookwhy(['runs', '--json'], { env }).stdout)).toMatchObject({ runs: [], warnings: [] });
  });

  it('names the state folder if it cannot be made', () => {
    const env = { HOOKWHY_STATE_DIR: put(join(scratch(), 'file'), ''), PATH: scratch() };
    expect(hookwhy(['run', '--', 'claude'], { env }).stderr).toMatch(/cannot keep a record in .*HOOKWHY_STATE_DIR/);
  });

  it('rejects in the library too', async () => {
    await expect(run({ command: [] })).rejects.toMatchObject({ name: 'InputError' });
  });
});
