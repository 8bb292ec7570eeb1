import type { Command } from 'commander';
import { trials } from '../index.js';
import { screenOptions, withExamples, write, writeJson } from './shared.js';

export function addTrials(program: Command): void {
  const command = program
    .command('trials')
    .description('sort recorded MCP trials into buckets')
    .argument('<manifest>', 'a manifest.jsonl, or the folder that holds it')
    .option('--json', 'print one JSON document')
    .action(async (manifest: string, options: { json?: boolean }) => {
      const result = await trials(manifest);
      if (options.json) await writeJson(result);
      else await write((await import('../reports/terminal/trials.js')).renderTrials(result, screenOptions()));
    });
  withExamples(command, 'trials runs/manifest.jsonl');
}
