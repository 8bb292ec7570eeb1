import type { RulesResult } from '../../model/schemas.js';
import { count } from '../../model/wording.js';
import { pad, Screen, type ScreenOptions } from './screen.js';

/** Several hosts get their events only; one host or one event gets the gates too. */
export function renderRules({ hosts }: RulesResult, options: ScreenOptions): string {
  const screen = new Screen(options);
  const isOverview = hosts.length > 1 && hosts.some(({ events }) => events.length > 1);
  const field = (name: string, value: string | null): void =>
    void (value && screen.paragraph(value, `    ${screen.paint(pad(name, 9), 'dim')}`));
  for (const { id, name, verifiedOn, events, rules, captureAdvice } of hosts) {
    screen.paragraph(`${name} (${id}), verified on ${verifiedOn.join(', ')}`, '', 'bold');
    if (isOverview)
      screen.paragraph(
        `${count(rules.length, 'rule')}. Events: ${events.map((event) => event.name).join(', ')}.`,
        '  ',
      );
    screen.raw();
    if (isOverview) continue;
    for (const event of events) {
      screen.raw(`  ${screen.paint(event.name, 'bold')}`);
      field('when', event.when);
      field('matcher', event.matcher ?? 'ignored');
      field('blocks', event.mayBlock);
      field('changes', event.mayChange);
    }
    for (const gate of new Set(rules.map((rule) => rule.gate))) {
      screen.raw();
      screen.raw(screen.paint(`Gate: ${gate}`, 'bold'));
      for (const rule of rules.filter((each) => each.gate === gate)) {
        screen.raw(
          `  ${rule.id} ${screen.paint(`→ ${rule.cause ?? 'unknown'}`, rule.cause ? 'not-fired' : 'unknown')}`,
        );
        screen.paragraph(rule.message, '    ', 'dim');
      }
    }
    screen.raw();
    screen.paragraph(`To record runs: ${captureAdvice}`);
    screen.raw();
  }
  if (isOverview) screen.paragraph('For the gates and contracts: hookwhy rules HOST [EVENT]', '', 'dim');
  return screen.toString();
}
