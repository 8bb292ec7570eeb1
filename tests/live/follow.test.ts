import { appendFileSync, cpSync, readFileSync, renameSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, it, onTestFinished } from 'vitest';
import { follow } from '../../src/index.js';
import { eventsOf, filesIn, homeOf, hookwhy, logIn, put, scratch, variantOf } from '../support/cases.js';
import { eventually, stageRun, startHookwhy } from '../support/runs.js';

const gist = (events) => events.map(({ at, kind, hook }) => `${at} ${kind} ${hook ?? ''}`).sort();
const LOG = readFileSync(logIn(homeOf('codebuddy/idle-chain')), 'utf8');
const SPAWNS = [...LOG.matchAll(/^.*\[HookExecutor\] spawn.*\n/gm)].map((match) => ({
  start: match.index,
  end: match.index + match[0].length,
}));

async function following(options) {
  const [events, controller] = [[], new AbortController()];
  let calls = 0;
  const done = follow(
    { limit: Infinity, ...options, signal: controller.signal },
    (batch) => void (calls++, events.push(...batch)),
  );
  onTestFinished(() => (controller.abort(), done));
  await eventually(() => expect(calls).toBe(1));
  return events;
}

it('reports a line once it is whole, and each event once', async () => {
  const [second, file] = [SPAWNS[1], join(scratch(), 'live.log')];
  writeFileSync(file, LOG.slice(0, second.end - 20));
  const events = await following({ paths: [file] });
  const spawned = () => events.filter(({ kind }) => kind === 'hook.spawned');
  expect(spawned()).toHaveLength(1);
  appendFileSync(file, LOG.slice(second.end - 20, second.end));
  await eventually(() => expect(spawned()).toHaveLength(2));
  appendFileSync(file, LOG.slice(second.end));
  const whole = gist(await eventsOf({ paths: [file] }));
  await eventually(() => expect(gist(events)).toEqual(whole));
});

it('goes on through a rotation, with the last lines of the old file', async () => {
  const file = put(join(scratch(), 'live.log'), LOG.slice(0, SPAWNS[1].start));
  const events = await following({ paths: [file], kinds: ['hook.spawned'] });
  appendFileSync(file, LOG.slice(SPAWNS[1].start, SPAWNS[3].start));
  renameSync(file, `${file}.1`);
  await eventually(() => expect(events).toHaveLength(3));
  writeFileSync(file, '');
  await sleep(600);
  appendFileSync(file, LOG.slice(0, LOG.indexOf('\n') + 1) + LOG.slice(SPAWNS[3].start));
  await eventually(() => expect(events).toHaveLength(SPAWNS.length));
});

it('goes on when the file is emptied in place', async () => {
  const file = put(join(scratch(), 'live.log'), LOG.slice(0, SPAWNS[3].start));
  const events = await following({ paths: [file], kinds: ['hook.spawned'] });
  writeFileSync(file, LOG.slice(SPAWNS[3].start));
  await eventually(() => expect(events).toHaveLength(SPAWNS.length));
});

it('reports a turn once, though the transcript tells of it before the log', async () => {
  const home = variantOf('codebuddy/idle-chain', { log: (text) => text.slice(0, SPAWNS[0].end) });
  const events = await following({ home, kinds: ['turn.started', 'hook.spawned'] });
  writeFileSync(logIn(home), LOG);
  await eventually(() => expect(events.filter(({ hook }) => hook)).toHaveLength(SPAWNS.length));
  expect(events.filter(({ hook }) => !hook).map(({ turn }) => turn)).toEqual([1, 2, 3, 4]);
});

it('does not call a hook ended just because the log stops', async () => {
  const text = readFileSync(logIn(homeOf('codebuddy/idle-timer')), 'utf8');
  const file = put(
    join(scratch(), 'live.log'),
    text.slice(0, text.indexOf('\n', text.search(/spawn .*chime\.sh/)) + 1),
  );
  const events = await following({ paths: [file], hook: 'chime.sh' });
  expect(events.map(({ kind }) => kind)).toEqual(['hook.spawned']);
  writeFileSync(file, text);
  await eventually(() => expect(events[1]).toMatchObject({ kind: 'hook.ended' }));
});

it('waits for a home to get logs, and takes up a quiet file without repeating it', async () => {
  const home = scratch();
  const events = await following({ home });
  cpSync(homeOf('claude-code/ordinary-run'), home, { recursive: true });
  await eventually(() => expect(events.filter(({ kind }) => kind === 'hook.ended')).toHaveLength(6));

  const old = put(join(home, 'old.log'), LOG.slice(0, SPAWNS[3].start));
  for (const file of [old, ...filesIn(home, /\.jsonl$/)]) utimesSync(file, 1e9, 1e9);
  const later = await following({ home, paths: [old], kinds: ['hook.spawned'], limit: 2 });
  appendFileSync(old, LOG.slice(SPAWNS[3].start));
  await eventually(() => expect(later).toHaveLength(2 + SPAWNS.length - 3));
});

it('prints to the terminal as the log grows, and warns of buffering', async () => {
  const file = put(join(scratch(), 'live.log'), LOG.slice(0, SPAWNS[1].start));
  const { output } = startHookwhy(['timeline', '--follow', '--kind', 'hook.spawned', file]);
  await eventually(() => expect(output.stdout).toContain('hook.spawned'));
  appendFileSync(file, LOG.slice(SPAWNS[1].start));
  const rows = () => output.stdout.split('\n').filter((line) => line.includes('hook.spawned'));
  await eventually(() => expect(rows()).toHaveLength(SPAWNS.length));
  expect(Math.max(...rows().map(({ length }) => length))).toBeLessThanOrEqual(80);
  expect(output.stderr.match(/10 quiet seconds/g)).toHaveLength(1);
});

it.runIf(process.platform !== 'win32')('follows a running capture, and ends with it', async () => {
  const stage = stageRun();
  const { child } = stage.start({ hang: true });
  await stage.tree();
  const { output, exited } = startHookwhy(
    ['timeline', '-f', '--run', 'last', '--format', 'jsonl'],
    stage.optionsFor({}),
  );
  await eventually(() => expect(output.stdout).toContain('guard.sh'));
  child.kill('SIGINT');
  expect(await exited).toBe(0);
});

it.each([
  [['-'], 'is a pipe'],
  [['absent.log'], 'cannot read absent.log'],
  [['--json'], 'has no end'],
  [['--format', 'trace'], 'has no end'],
])('refuses %j', (args, message) => {
  expect(hookwhy(['timeline', '--follow', ...args])).toMatchObject({
    status: 2,
    stderr: expect.stringContaining(message),
  });
});
