// npm run bench -- [--mb 250] [--rounds 5] [--tenfold]
import assert from 'node:assert/strict';
import { spawnSync } from 'node:child_process';
import { cpSync, mkdtempSync, rmSync } from 'node:fs';
import { cpus, tmpdir } from 'node:os';
import { join } from 'node:path';
import { parseArgs } from 'node:util';
import { makeHeavyHome } from './heavy-home.mjs';

const { values: options } = parseArgs({
  options: {
    mb: { type: 'string', default: '250' },
    rounds: { type: 'string', default: '5' },
    tenfold: { type: 'boolean' },
  },
});
const folder = mkdtempSync(join(tmpdir(), 'hookwhy-bench-'));
process.on('exit', () => rmSync(folder, { recursive: true, force: true }));
const env = { PATH: process.env.PATH, HOME: folder, USERPROFILE: folder };

const node = (...args) => [process.execPath, '--import', './bench/peak-memory.mjs', ...args];
const hookwhy = (...args) => node('dist/cli/main.js', ...args);
const isInstalled = (program) => !spawnSync(program, ['-V'], { env }).error;

function measure({ command: [program, ...args], check }) {
  const start = performance.now();
  const stdio = ['ignore', check ? 'pipe' : 'ignore', 'inherit', 'pipe'];
  const { status, output } = spawnSync(program, args, { env, stdio, encoding: 'utf8', maxBuffer: Infinity });
  const seconds = (performance.now() - start) / 1000;
  assert.equal(status, 0, `${program} ${args.join(' ')} failed`);
  check?.(output[1]);
  return { seconds, megabytes: Number(output[3]) / 1000 };
}

/** The contenders take turns, so that a busy spell of the machine slows all alike. The first is the yardstick. */
function race(title, contenders) {
  const rounds = Array.from({ length: Number(options.rounds) }, () => contenders.map(measure));
  const medians = contenders.map((_, index) => {
    const runs = rounds.map((round) => round[index]).sort((a, b) => a.seconds - b.seconds);
    return { ...runs[runs.length >> 1], megabytes: Math.max(...runs.map(({ megabytes }) => megabytes)) };
  });
  console.log(`\n${title.padEnd(34)} seconds   ratio  peak MB`);
  for (const [index, { seconds, megabytes }] of medians.entries()) {
    const figures = [seconds.toFixed(2), (seconds / medians[0].seconds).toFixed(2), Math.round(megabytes) || '-'];
    console.log(`  ${contenders[index].name.padEnd(32)}${figures.map((each) => String(each).padStart(8)).join('')}`);
  }
}

const analyze = (name, { home, spawns }) => ({
  name,
  command: hookwhy('analyze', '--json', '--home', home),
  check: (output) => assert.equal(JSON.parse(output).totals.spawns, spawns),
});
const stream = (name, { home }) => ({ name, command: hookwhy('timeline', '--format', 'jsonl', '--home', home) });

console.log(`Node ${process.version}, ${cpus().length} cores, median of ${options.rounds} rounds`);
race('The sample', [
  { name: 'node -e 0', command: node('-e', '0') },
  { name: 'why', command: hookwhy('why', 'chime', '--home', 'samples/codebuddy') },
]);

const day = makeHeavyHome(join(folder, 'day'), Number(options.mb));
cpSync('bench/lnav-format.json', join(folder, 'lnav/formats/codebuddy/format.json'));
const countSpawns = ";SELECT count(*) FROM codebuddy_log WHERE log_body LIKE '[HookExecutor] spawn %'";
const others = [
  { name: 'ripgrep: find the hook lines', command: ['rg', '-F', '[HookExecutor]', ...day.logs], check: assert.ok },
  {
    name: 'lnav: count the spawns',
    command: ['lnav', '-n', '-I', join(folder, 'lnav'), '-c', countSpawns, ...day.logs],
    check: (output) => assert.equal(Number(/\d+/.exec(output)), day.spawns),
  },
];
race(`${options.mb} MB of engine log`, [
  { name: 'floor: count the lines', command: node('bench/floor.mjs', ...day.logs) },
  analyze('analyze --json', day),
  { name: 'why --json', command: hookwhy('why', 'notify', '--json', '--home', day.home) },
  stream('timeline --format jsonl', day),
  ...others.filter(({ command }) => isInstalled(command[0])),
]);

if (options.tenfold) {
  const tenDays = makeHeavyHome(join(folder, 'ten-days'), 10 * options.mb);
  race('Ten times the input', [
    analyze('analyze --json, once', day),
    analyze('analyze --json, tenfold', tenDays),
    stream('timeline --format jsonl, tenfold', tenDays),
  ]);
}
