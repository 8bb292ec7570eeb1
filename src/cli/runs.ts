import type { Command } from 'commander';
import { runs, type RunsOptions } from '../index.js';
import { RUN_OPTION, screenOptions, wholeNumber, withExamples, write, writeJson } from './shared.js';

export function addRuns(program: Command): void {
  const command = program
    .command('runs')
    .description('list the records that run has made')
    .option('--home <dir>', "a home folder, your own or a copy of someone else's")
    .option(RUN_OPTION, 'only this record: its id, or "last"')
    .option('--limit <n>', 'how many of the latest the table holds', wholeNumber, 20)
    .option('--show-secrets', 'do not mask keys, tokens and passwords')
    .option('--json', 'print one JSON document, with every record')
    .action(async (options: RunsOptions & { limit: number; json?: boolean }) => {
      const result = await runs(options);
      if (options.json) await writeJson(result);
      else
        await write((await import('../reports/terminal/runs.js')).renderRuns(result, options.limit, screenOptions()));
    });
  withExamples(command, 'runs', 'runs --run last --json');
}
