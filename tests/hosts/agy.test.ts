import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { analyze, check, renderReport, report, why } from '../../src/index.js';
import { eventsOf, put, scratch } from '../support/cases.js';

const FOLDER = 'tests/fixtures/agy.unverified/20261020T081502-0a1b2c3d';
const STREAM = 'tests/fixtures/agy.unverified/stream.jsonl';
const edited = (file, edit) => put(join(scratch(), 'copy'), edit(readFileSync(file, 'utf8')));
const told = async (path) =>
  (await eventsOf({ paths: [path] })).map(({ kind, prompt, tool, outcome, reason, durationMs }) =>
    [kind, prompt, tool, outcome, reason, durationMs].filter(Boolean).join(' '),
  );

describe.each([FOLDER, `${FOLDER}/status.json`, `${FOLDER}/events.jsonl`, STREAM])('%s', (path) => {
  const input = { paths: [path] };

  it('is marked as unverified and as holding no hook evidence', async () => {
    const { warnings, hooks, incidents, sources } = await analyze(input);
    expect(warnings[0]).toMatch(/no hook evidence.*unverified/);
    expect([hooks, incidents, sources.filter(({ notUnderstood }) => notUnderstood)]).toEqual([[], [], []]);
    expect(new Set((await eventsOf(input)).map(({ unverified }) => unverified))).toEqual(new Set([true]));
    expect(await renderReport(await report(input), { format: 'terminal' })).toContain('unverified');
  });

  it('decides nothing about a hook', async () => {
    for (const what of ['Stop', 'PreToolUse', 'notify.sh']) expect((await why(what, input)).verdict).toBe('unknown');
    const { predictions } = await check(
      {
        predictions: [
          { claim: 'None', never: { kind: 'hook.spawned' } },
          { claim: 'One', whenever: { kind: 'turn.ended' }, expect: { kind: 'hook.spawned', within: '1s' } },
        ],
      },
      input,
    );
    expect(predictions.map(({ result }) => result)).toEqual(['inconclusive', 'inconclusive']);
  });
});

it("gives an Observer run's turn, calls and process", async () => {
  expect(await told(FOLDER)).toEqual([
    'session.started',
    'turn.started 请读一下 README',
    'process.started',
    'tool.started view_file',
    'tool.ended view_file returned 250',
    'tool.started run_command',
    'tool.ended run_command threw',
    'process.exited',
    'turn.ended success',
  ]);
});

it('says when a run has no end, or is test data', async () => {
  const cut = edited(`${FOLDER}/events.jsonl`, (text) => text.slice(0, text.indexOf('cli_result')));
  const simulated = edited(`${FOLDER}/status.json`, (text) => text.replace('真实对话', '离线演示'));
  const { warnings } = await analyze({ paths: [cut, simulated] });
  expect(warnings.slice(1)).toEqual([expect.stringContaining('test data'), expect.stringContaining('shows no end')]);
});

it("gives a stream's turns and calls, past unknown events and fields", async () => {
  const expected = [
    'session.started',
    'turn.started',
    'tool.started view_file',
    'tool.ended view_file returned 250',
    'turn.ended success',
    'turn.started',
    'tool.started run_command',
    'tool.ended run_command threw',
    'turn.ended error',
  ];
  expect(await told(STREAM)).toEqual(expected);
  expect(
    await told(edited(STREAM, (text) => `${text.replaceAll('"state"', '"new":1,"state"')}{"event":"new","new":{}}\n`)),
  ).toEqual(expected);
});

it("draws no conclusion from the file's time, which is all that a stream has", async () => {
  const prediction = {
    claim: 'Quick',
    whenever: { kind: 'tool.started' },
    expect: { kind: 'tool.ended', within: '1ms' },
  };
  const { predictions } = await check({ predictions: [prediction] }, { paths: [STREAM] });
  expect(predictions[0]).toMatchObject({ result: 'inconclusive', summary: expect.stringContaining('holds no times') });
});
