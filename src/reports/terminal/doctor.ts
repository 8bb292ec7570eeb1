import type { DoctorResult } from '../../model/schemas.js';
import { count } from '../../model/wording.js';
import { writeEvidence } from './parts.js';
import { Screen, type ScreenOptions } from './screen.js';

export function renderDoctor({ findings, checked, projects }: DoctorResult, options: ScreenOptions): string {
  const screen = new Screen(options);
  const faults = findings.filter(({ severity }) => severity === 'fault').length;
  const hooks = checked.reduce((sum, host) => sum + host.hooks, 0);
  const notes = findings.length > faults ? ` and ${count(findings.length - faults, 'note')}` : '';
  screen.paragraph(
    hooks + findings.length === 0
      ? 'No hooks were found to check.'
      : `${faults === 0 ? 'No faults' : count(faults, 'fault')}${notes} in ${count(hooks, 'hook')}`,
    '',
    'bold',
  );

  for (const { severity, host, hooks: touched, cause, summary, remedy, evidence } of findings) {
    const names = touched.map(({ name, event }) => `${name} on ${event}`);
    const who = names.length > 1 ? `${names[0]} and ${names.length - 1} more` : (names[0] ?? 'settings');
    screen.raw();
    screen.clipped(
      [`${host}: ${who}`, cause].filter(Boolean).join('  '),
      `${screen.paint(severity.toUpperCase(), severity === 'fault' ? 'failed' : 'unknown')}  `,
      'bold',
    );
    screen.paragraph(summary, '  ');
    writeEvidence(screen, evidence);
    screen.paragraph(remedy, '  → ');
  }
  screen.raw();
  for (const { host, hooks: total, files } of checked)
    screen.paragraph(`${host}: ${count(total, 'hook')}, ${count(files.length, 'settings file')}.`, '', 'dim');
  screen.paragraph(
    projects.length > 0 ? `Project: ${projects.join(', ')}` : 'No project folder was found; name one with --project.',
    '',
    'dim',
  );
  screen.paragraph('Only settings and scripts were looked at. For what happened in a run, use why.', '', 'dim');
  return screen.toString();
}
