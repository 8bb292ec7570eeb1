import type { Command } from 'commander';
import { rules } from '../index.js';
import { screenOptions, withExamples, write, writeJson } from './shared.js';

export function addRules(program: Command): void {
  const command = program
    .command('rules')
    .description("print the hosts' gates and event contracts")
    .argument('[host]', 'only this host')
    .argument('[event]', 'only this event')
    .option('--json', 'print one JSON document, with the remedies too')
    .action(async (first: string | undefined, second: string | undefined, { json }: { json?: boolean }) => {
      const isEvent =
        second === undefined &&
        rules().hosts.some(({ events }) => events.some(({ name }) => name.toLowerCase() === first?.toLowerCase()));
      const result = rules(isEvent ? { event: first } : { host: first, event: second });
      if (json) await writeJson(result);
      else await write((await import('../reports/terminal/rules.js')).renderRules(result, screenOptions()));
    });
  withExamples(command, 'rules', 'rules codex', 'rules claude-code Stop');
}
