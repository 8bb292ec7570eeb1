import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { setTimeout } from 'node:timers/promises';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { describe, expect, it } from 'vitest';
import { gap } from '../../src/index.js';
import { hookwhy, put, scratch } from '../support/cases.js';

const MAIN = resolve('dist/cli/main.js');
const ECHO = 'process.stdin.pipe(process.stdout)';
const newLog = () => join(scratch(), 'frames.jsonl');
const tapping = (log, script, ...flags) => ['tap', '--log', log, ...flags, '--', process.execPath, '-e', script];
const recordsIn = (log) => readFileSync(log, 'utf8').trimEnd().split('\n').map(JSON.parse);
const call = (id, text) => JSON.stringify({ id, method: 'tools/call', params: { name: 'say', arguments: { text } } });

it('gives the official client the same replies from a real server', async () => {
  const [folder, log] = [scratch(), newLog()];
  const path = put(join(folder, '笔记.txt'), 'Water the plants.\n');
  const server = [resolve('node_modules/@modelcontextprotocol/server-filesystem/dist/index.js'), folder];
  async function converse(args) {
    const client = new Client({ name: 'test', version: '1' });
    await client.connect(new StdioClientTransport({ command: process.execPath, args, stderr: 'ignore' }));
    const replies = [
      await client.listTools(),
      await client.callTool({ name: 'read_text_file', arguments: { path } }),
      await client.callTool({ name: 'read_text_file', arguments: { path: `${path}.gone` } }),
    ];
    await client.close();
    return replies;
  }
  const replies = await converse([MAIN, 'tap', '--log', log, '--', process.execPath, ...server]);
  expect(replies).toEqual(await converse(server));
  expect(replies[1].content[0].text).toBe('Water the plants.\n');
  expect(await gap({ frames: log, report: put(join(folder, 'empty'), '') })).toMatchObject({
    server: { name: 'secure-filesystem-server' },
    calls: [{ outcome: 'ok' }, { outcome: 'error' }],
    warnings: [],
  });
});

it('passes bytes, stderr and the status unchanged, whatever the lines are', () => {
  const log = newLog();
  const lines = [
    'not json \xff\x00\r',
    '',
    `[${call(1, 'a')},${call('b', 'c')}]`,
    call(2, 'x'.repeat(50e6)),
    '{"id":3',
  ];
  const input = Buffer.from(lines.join('\n'), 'latin1');
  const script = `${ECHO}; console.error('hello'); process.exitCode = 7`;
  const { stdout, stderr, status } = hookwhy(tapping(log, script), { input, encoding: 'buffer' });
  expect([stdout.equals(input), stderr.toString(), status]).toEqual([true, 'hello\n', 7]);
  expect(recordsIn(log).filter(({ dir }) => dir === 'c2s')).toMatchObject([
    { unparseable: true },
    { batch: true, items: [{ id: 1 }, { id: 'b' }] },
    { id: 2, params_full: { name: 'say' }, truncated: true, size_bytes: lines[3].length },
    { unparseable: true },
  ]);
});

it('appends, and can leave results out', () => {
  const log = put(newLog(), '{"half');
  const input = '{"id":1,"result":{"content":[{"type":"text","text":"private"}]}}\n';
  hookwhy(tapping(log, ECHO, '--no-results'), { input });
  const text = readFileSync(log, 'utf8');
  expect(text).toMatch(/^\{"half\n\{"interposer_version"[^]*"text_len":7/);
  expect(text).not.toContain('private');
});

it('serves on without a log, and says so', () => {
  const { stdout, stderr, status } = hookwhy(tapping(join(newLog(), 'nowhere'), ECHO), { input: 'hi\n' });
  expect([stdout, stderr, status]).toEqual(['hi\n', expect.stringContaining('is missing frames'), 0]);
});

it('fails as a shell does when the server is not there', () => {
  expect(hookwhy(['tap', '--log', newLog(), '--', 'no-such-server'])).toMatchObject({ status: 127, stdout: '' });
});

it('takes no more from the client than the server does', async () => {
  const child = spawn(process.execPath, [MAIN, ...tapping(newLog(), 'console.log(1); setTimeout(() => {}, 30_000)')]);
  await once(child.stdout, 'data');
  let isTaken = false;
  child.stdin.on('error', () => undefined).write(Buffer.alloc(20e6), () => (isTaken = true));
  await setTimeout(500);
  expect(isTaken).toBe(false);
  child.kill();
});

describe.skipIf(process.platform === 'win32')('on POSIX', () => {
  it('keeps the log from other users', () => {
    const log = put(newLog(), '');
    hookwhy(tapping(log, ''));
    expect(statSync(log).mode & 0o777).toBe(0o600);
  });

  it('serves on when the log can grow no more, and marks it', () => {
    const log = newLog();
    const input = `${call(1, 'x'.repeat(500))}\n`.repeat(40);
    const limited = ['-c', 'ulimit -f 4; exec "$@"', 'sh', process.execPath, MAIN, ...tapping(log, ECHO)];
    expect(spawnSync('sh', limited, { input, encoding: 'utf8' })).toMatchObject({
      stdout: input,
      stderr: '',
      status: 0,
    });
    expect(JSON.parse(readFileSync(log, 'utf8').split('\n')[0]).frames_lost).toBe(true);
  });

  it.each([
    ['SIGTERM', '', [null, 'SIGTERM']],
    ['SIGHUP', '', [null, 'SIGHUP']],
    ['SIGINT', "process.on('SIGINT', () => process.exit(5));", [5, null]],
  ])('hands %s to the server and ends as it does', async (signal, handler, ending) => {
    const child = spawn(process.execPath, [
      MAIN,
      ...tapping(newLog(), `${handler} console.log(1); process.stdin.resume()`),
    ]);
    await once(child.stdout, 'data');
    child.kill(signal);
    expect(await once(child, 'exit')).toEqual(ending);
  });
});
