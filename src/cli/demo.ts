import type { Command } from 'commander';
import { analyze, rules, why } from '../index.js';
import { sampleOf } from './samples.js';
import { screenOptions, withExamples, write } from './shared.js';

export function addDemo(program: Command): void {
  const command = program
    .command('demo')
    .description('analyze a recorded sample that comes with hookwhy')
    .argument('[host]', 'whose sample', 'codebuddy')
    .action(async (name: string) => {
      const { name: title } = rules({ host: name }).hosts[0]!;
      const input = sampleOf(name);
      const { home } = input;
      const [{ renderAnalysis }, { renderWhy }] = await Promise.all([
        import('../reports/terminal/analysis.js'),
        import('../reports/terminal/why.js'),
      ]);
      const typed = (words: string): string =>
        `$ hookwhy ${words} ${[...input.paths, '--home', home].map((word) => (/\s/.test(word) ? `"${word}"` : word)).join(' ')}\n\n`;

      const analysis = await analyze(input);
      await write(
        `Sample data: a recording of ${title}, not your own logs.\n\n${typed('analyze')}${renderAnalysis(analysis, screenOptions())}`,
      );
      const hook = analysis.incidents.find((incident) => incident.hook)?.hook ?? analysis.hooks[0];
      if (hook) await write(`\n${typed(`why ${hook.name}`)}${renderWhy(await why(hook.name, input), screenOptions())}`);
    });
  withExamples(command, 'demo', 'demo claude-code');
}
