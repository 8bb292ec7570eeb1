#!/usr/bin/env node
import { Command, CommanderError } from 'commander';
import { InputError } from '../index.js';
import { describeError } from '../model/errors.js';
import { didYouMean } from '../model/suggest.js';
import { plain } from '../reports/plain-text.js';
import { ownVersion } from '../sources/own-files.js';
import { addAnalyze } from './analyze.js';
import { addCheck } from './check.js';
import { addDemo } from './demo.js';
import { addDoctor } from './doctor.js';
import { addGap } from './gap.js';
import { addMcp } from './mcp.js';
import { progress } from './progress.js';
import { addReport } from './report.js';
import { addRules } from './rules.js';
import { addRun } from './run.js';
import { addRuns } from './runs.js';
import { addServe } from './serve.js';
import { EXIT, withExamples } from './shared.js';
import { exitOnSignals } from './signals.js';
import { addTap } from './tap.js';
import { addTimeline } from './timeline.js';
import { addTrials } from './trials.js';
import { addWhy } from './why.js';

const program = new Command('hookwhy')
  .description('Explains why a hook on an AI coding-agent host did or did not fire.')
  .version(ownVersion())
  // With their arguments, the commands leave no room for a description in 80 columns.
  .configureHelp({ subcommandTerm: (command) => command.name() })
  .exitOverride();
for (const add of [
  addAnalyze,
  addWhy,
  addTimeline,
  addCheck,
  addReport,
  addDoctor,
  addRules,
  addRun,
  addRuns,
  addServe,
  addMcp,
  addTap,
  addGap,
  addTrials,
  addDemo,
])
  add(program);
withExamples(
  program,
  '                          # every hook and incident in your home folder',
  'why notify --around 14:30',
);

exitOnSignals();
process.on('exit', () => progress.clear());

try {
  await program.parseAsync();
} catch (error) {
  progress.clear();
  if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? EXIT.answered : EXIT.badInput;
  else {
    process.stderr.write(`hookwhy: ${plain(explain(error))}\n`);
    if (process.env.HOOKWHY_DEBUG) console.error(error);
    process.exitCode = EXIT.badInput;
  }
}

function explain(error: unknown): string {
  if (!(error instanceof InputError))
    return `internal error: ${describeError(error)}. Please report it, with the output under HOOKWHY_DEBUG=1.`;
  // A misspelt command arrives here as a path for the default one.
  const [first = ''] = process.argv.slice(2);
  const hint = error.message.startsWith(`cannot read ${first}:`)
    ? didYouMean(
        first,
        program.commands.map((command) => command.name()),
      )
    : '';
  return hint ? `${error.message}.${hint}` : error.message;
}
