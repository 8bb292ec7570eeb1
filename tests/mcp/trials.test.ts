import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, it } from 'vitest';
import { trials } from '../../src/index.js';
import { trialsSchema } from '../../src/model/schemas.js';
import { hookwhy, put, scratch } from '../support/cases.js';
import { runOf } from './support.js';

// No real manifest has been published. These have its documented shape, around recorded runs.
function manifestOf(...rows) {
  const folder = scratch();
  const lines = rows.map(({ run, ...row }, index) => {
    const whole = {
      type: 'trial',
      suite_version: '1',
      server: 'fs',
      client: 'gemini',
      task: 'read',
      trial: index + 1,
      ...row,
    };
    const stem = join(folder, whole.client, `${whole.task}-t${whole.trial}`);
    if (run) put(`${stem}.jsonl`, readFileSync(run.frames));
    if (run) put(`${stem}.client.json`, readFileSync(run.report));
    return JSON.stringify(whole);
  });
  return put(join(folder, 'manifest.jsonl'), ['{"type":"run_header"}', ...lines, '{"type":"run_footer"}\n'].join('\n'));
}
const withError = { report: (text) => text.replace('"response"', '"error": {"message": "quota"},\n  "response"') };
const refusing = { report: (text) => text.replace('"response": "', '$&I’m sorry. ') };

it.each([
  ['tool_use_success', true, 'gemini-old-filesystem', {}, false],
  ['tool_use_success', true, 'gemini-old-filesystem', withError, true],
  ['answered_without_tools', true, 'gemini-builtin', {}, false],
  ['client_error', false, 'gemini-old-filesystem', withError, true],
  ['client_error', false, 'gemini-builtin', { report: () => 'Segmentation fault' }, true],
  ['tool_use_failed', false, 'gemini-old-filesystem', refusing, false],
  ['declined', false, 'gemini-builtin', refusing, false],
  ['failed_no_tool_use', false, 'gemini-builtin', {}, false],
])('sorts into %s (passed: %s, %s)', async (bucket, success, name, edits, clientReportedError) => {
  const result = trialsSchema.parse(await trials(manifestOf({ success, run: runOf(name, edits) })));
  expect(result.trials).toMatchObject([{ bucket, clientReportedError, basis: 'files' }]);
});

it('takes the last row of a trial, and its own figures when its files are gone', async () => {
  const figures = (tokens) => ({
    tool_calls: 1,
    analyze: { tool_call_arg_tokens: tokens, tool_call_result_tokens: 5 },
  });
  const { cells, warnings } = await trials(
    manifestOf(
      { success: false, trial: 1, ...figures(900) },
      { success: true, trial: 1, ...figures(10) },
      { success: true, ...figures(20) },
    ),
  );
  expect(cells).toMatchObject([{ trials: 2, buckets: { tool_use_success: 2, tool_use_failed: 0 }, medianTokens: 20 }]);
  expect(warnings).toEqual([expect.stringContaining('2 of the trials')]);
});

it('prints counts, gaps and drift, and no rate', () => {
  const rows = ['gemini-old-playwright', 'gemini-playwright'].map((name) => ({ success: true, run: runOf(name) }));
  const { stdout } = hookwhy(['trials', manifestOf(...rows)]);
  expect(stdout).toMatch(/2 {2}tool_use_success[^]*drifted: 0.0.1, 0.72.0[^]*trial 1: 3 calls never reached/);
  expect(stdout).not.toContain('%');
});

it('names the line of a bad row', async () => {
  await expect(trials(manifestOf({ success: 'yes' }))).rejects.toThrow(/manifest.jsonl:2: "success"/);
  await expect(trials(manifestOf())).rejects.toThrow('has no trials');
});
