import { spawn, spawnSync } from 'node:child_process';
import { copyFileSync, existsSync, readFileSync, rmSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { expect, onTestFinished, vi } from 'vitest';
import { homeOf, hookwhy, scratch, variantOf } from './cases.js';

export const CLI = resolve('dist/cli/main.js');
export const eventually = (check) => vi.waitFor(check, { timeout: 30_000, interval: 100 });

/** A process that has ended but that nobody has waited for counts as gone. */
export function isAlive(pid) {
  if (process.platform === 'linux')
    return existsSync(`/proc/${pid}`) && spawnSync('grep', ['-q', '^State:.Z', `/proc/${pid}/status`]).status === 1;
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

/** Starts the command and leaves it running until the test ends. */
export function startHookwhy(args, { env = {}, ...options } = {}) {
  const child = spawn(process.execPath, [CLI, ...args], {
    env: { ...process.env, ...env },
    stdio: ['ignore', 'pipe', 'pipe'],
    ...options,
  });
  const output = { stdout: '', stderr: '' };
  for (const name of ['stdout', 'stderr']) child[name].setEncoding('utf8').on('data', (text) => (output[name] += text));
  onTestFinished(() => void child.kill());
  return { child, output, exited: new Promise((done) => child.on('close', done)) };
}

/** A recorded home with its settings and without its logs, and a stand-in for the host that can write them again. */
export function stageRun(name = 'claude-code/ordinary-run', files = {}) {
  const home = variantOf(name, files);
  for (const folder of ['debug', 'projects']) rmSync(join(home, '.claude', folder), { recursive: true, force: true });
  const project = join(home, 'project');
  const script = join(scratch(), 'claude.mjs');
  copyFileSync('tests/support/stand-in-host.mjs', script);
  const command = [process.execPath, script];
  const optionsFor = (orders, env = {}) => ({
    cwd: project,
    env: { HOME: home, USERPROFILE: home, STAND_IN: JSON.stringify({ replay: homeOf(name), ...orders }), ...env },
  });
  const ask = (...args) => JSON.parse(hookwhy([...args, '--json'], optionsFor({})).stdout);
  return {
    home,
    project,
    command,
    optionsFor,
    ask,
    run: (orders = {}, flags = [], args = ['-p', 'Hello']) =>
      hookwhy(['run', ...flags, '--', ...command, ...args], optionsFor(orders)),
    start: (orders, flags = []) => startHookwhy(['run', ...flags, '--', ...command, '-p', 'Hello'], optionsFor(orders)),
    last: () => ask('runs').runs[0],
    launch: () => JSON.parse(readFileSync(join(project, 'launch.json'), 'utf8')),
    /** The hanging host and its two descendants, once all are up. */
    tree: () =>
      eventually(() => {
        const pids = readFileSync(join(project, 'pids'), 'utf8').trim().split(' ').map(Number);
        expect(pids).toHaveLength(3);
        return pids;
      }),
  };
}
