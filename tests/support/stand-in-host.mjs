// Stands in for Claude Code under `run`. STAND_IN holds its orders as JSON.
import { spawn } from 'node:child_process';
import { appendFileSync, mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join } from 'node:path';

const {
  version = '2.1.358',
  replay,
  drop,
  print,
  write,
  hang,
  status = 0,
  signal,
} = JSON.parse(process.env.STAND_IN ?? '{}');
if (process.argv.includes('--version')) {
  console.log(`${version} (Claude Code)`);
  process.exit();
}
const input = readFileSync(0, 'utf8');
appendFileSync('launch.json', JSON.stringify({ args: process.argv.slice(2), env: process.env, input }));

// The logs of a recorded home are written again, as if the session had happened here and now.
const STAMP = /\d{4}-\d\d-\d\dT[\d:.]{12}Z|\b1\d{12}\b/g;
const timeOf = (stamp) => Number(stamp) || Date.parse(stamp);
const logs = (replay ? readdirSync(replay, { recursive: true }) : [])
  .filter((path) => /^\.claude.(?:debug|projects)/.test(path) && statSync(join(replay, path)).isFile())
  .map((path) => [path, readFileSync(join(replay, path), 'utf8')]);
const shift = Date.now() - Math.min(...logs.flatMap(([, text]) => text.match(STAMP)?.map(timeOf) ?? []));
for (const [path, text] of logs) {
  const lines = text.split('\n').filter((line) => !drop || !line.includes(drop));
  const moved = lines
    .join('\n')
    .replace(STAMP, (stamp) => (Number(stamp) ? timeOf(stamp) + shift : new Date(timeOf(stamp) + shift).toISOString()));
  mkdirSync(dirname(join(homedir(), path)), { recursive: true });
  writeFileSync(join(homedir(), path), moved.replaceAll('/home/dev', homedir().replaceAll('\\', '/')));
}

for (const [path, text] of Object.entries(write ?? {})) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, text);
}
for (const [stream, [text, times = 1]] of Object.entries(print ?? {})) process[stream].write(text.repeat(times));
if (hang) {
  // One child ignores SIGTERM if told to; the other leaves the group and loses its parent.
  const wait = `${hang === 'stubborn' ? "process.on('SIGTERM', () => {});" : ''} require('fs').appendFileSync('pids', process.pid + ' '); setInterval(() => {}, 1000)`;
  spawn(process.execPath, ['-e', wait], { env: {} });
  const orphan = `require('child_process').spawn(process.execPath, ['-e', ${JSON.stringify(wait)}], { detached: true, stdio: 'ignore' }).unref()`;
  spawn(process.execPath, ['-e', orphan]);
  appendFileSync('pids', `${process.pid} `);
  setInterval(() => {}, 1000);
}
if (signal) process.kill(process.pid, signal);
process.exitCode = status;
