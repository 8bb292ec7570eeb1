import { appendFileSync, mkdirSync, readdirSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { extract } from 'tar';

const RECORDING = 'tests/fixtures/codebuddy/day.tar.gz';
/** A little longer than the recording lasts. */
const REPLAY_EVERY_MS = 80_000;
const SHANGHAI_MS = 8 * 3_600_000;

const wallOf = (stamp) => {
  const [year, month, ...rest] = stamp.match(/\d+/g).map(Number);
  return Date.UTC(year, month - 1, ...rest);
};
const stampOf = (wall) => {
  const [date, time] = new Date(wall).toISOString().slice(0, -5).split('T');
  return `${date.split('-').map(Number).join('/')} ${time}`;
};

/** A home folder whose engine log is a recorded day, played over and over with later stamps and new ids. */
export function makeHeavyHome(folder, megabytes) {
  mkdirSync(folder);
  extract({ file: RECORDING, cwd: folder, sync: true });
  const home = join(folder, 'home');
  const root = join(home, '.codebuddy');
  const path = readdirSync(join(root, 'logs'), { recursive: true }).find((name) => name.includes('project__'));
  const [, header, body] = /^(.*\n)([^]*)/.exec(readFileSync(join(root, 'logs', path), 'utf8'));
  for (const name of readdirSync(root)) if (name !== 'settings.json') rmSync(join(root, name), { recursive: true });

  // Text takes turns with what each replay changes: a stamp's whole seconds, or the second group of an id.
  const parts = body.split(/((?<=^\[)\d{4}\/\d+\/\d+ [\d:]+(?=\.\d+\])|(?<=\b[\da-f]{8}-)[\da-f]{4}(?=-[\da-f]{4}-))/m);
  const walls = [...new Set(parts.filter((part, at) => at % 2 && part.includes('/')))].map((stamp) => [
    stamp,
    wallOf(stamp),
  ]);
  const replays = Math.ceil((megabytes * 1e6) / Buffer.byteLength(body));
  const logs = new Set();
  for (let replay = 0; replay < replays; replay++) {
    const delay = replay * REPLAY_EVERY_MS;
    const day = join(root, 'logs', new Date(walls[0][1] + delay - SHANGHAI_MS).toISOString().slice(0, 10));
    const log = join(day, basename(path));
    const stamps = new Map(walls.map(([stamp, wall]) => [stamp, stampOf(wall + delay)]));
    const id = replay.toString(16).padStart(4, '0');
    const text = parts.map((part, at) => (at % 2 ? (stamps.get(part) ?? id) : part)).join('');
    mkdirSync(day, { recursive: true });
    appendFileSync(log, logs.has(log) ? text : header + text);
    logs.add(log);
  }
  const spawnsInOne = body.match(/^\[[^\]]+\] \[Info\] \[HookExecutor\] spawn /gm).length;
  return { home, logs: [...logs], spawns: replays * spawnsInOne };
}
