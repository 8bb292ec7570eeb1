import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { analyze, InputError } from '../../src/index.js';
import { put, variantOf } from '../support/cases.js';

describe.each([
  'claude-code/exit-codes',
  'claude-code/subagents-and-tasks',
  'codex/exits-app-server',
  'codex/exits-exec',
  'gemini-cli/exits',
  'gemini-cli/tool-outcomes',
])('%s', (name) => {
  async function copy() {
    const home = variantOf(name);
    const ask = () => analyze({ home, paths: [home] });
    const clean = await ask();
    const logs = clean.sources.filter(({ status, file }) => status === 'read' && !file.endsWith('.sqlite'));
    return { ask, clean, logs: logs.map(({ file }) => ({ file, bytes: readFileSync(file) })) };
  }
  const essence = ({ totals, hooks, incidents }) => [
    totals,
    hooks.map(({ counts }) => counts),
    incidents.map(({ rule }) => rule),
  ];

  it.each([
    ['CRLF and a byte-order mark', (bytes) => `\ufeff${bytes.toString().replaceAll('\n', '\r\n')}`],
    ['UTF-16', (bytes) => Buffer.from(`\ufeff${bytes}`, 'utf16le')],
    ['gzip', (bytes) => gzipSync(bytes)],
  ])('gives the same answers with %s', async (_, save) => {
    const { ask, clean, logs } = await copy();
    for (const { file, bytes } of logs) put(file, save(bytes));
    expect(clean.totals.spawns).toBeGreaterThan(0);
    expect(essence(await ask())).toEqual(essence(clean));
  });

  it('never crashes on logs cut at any byte', async () => {
    const { ask, logs } = await copy();
    const share = fc.integer({ min: 0, max: 1000 });
    const cuts = fc.array(fc.tuple(fc.oneof(fc.constant(0), share), share), {
      minLength: logs.length,
      maxLength: logs.length,
    });
    const property = fc.asyncProperty(cuts, async (ranges) => {
      for (const [index, { file, bytes }] of logs.entries())
        put(
          file,
          bytes.subarray(...ranges[index].toSorted((a, b) => a - b).map((each) => (each * bytes.length) / 1000)),
        );
      const outcome = await ask().catch((error) => error);
      if (outcome instanceof Error) expect(outcome).toBeInstanceOf(InputError);
      else expect(JSON.stringify(outcome.incidents.map(({ summary }) => summary))).not.toMatch(/undefined|NaN/);
    });
    await fc.assert(property, { seed: 3, numRuns: 20 });
  });
});
