import type { Occasion } from '../../model/activity.js';
import type { Config, Declaration, Hook } from '../../model/hooks.js';
import { matches } from './contracts.js';

/** Facts that keep a declaration out of the host's registry. */
const UNREGISTERED = new Set([
  'wrong-location',
  'misshapen',
  'claude-event',
  'claude-only-event',
  'event-misspelt',
  'event-unknown',
]);
const SWITCHED_OFF = new Set(['listed-as-disabled', 'hooks-off', 'extension-disabled', 'never-seen-at-start']);
const VARIABLE = /\$(?!\{?(?:GEMINI|CLAUDE)_PROJECT_DIR)(?:\w+|\{[^}]*\})/;

export const isRegistered = ({ facts }: Declaration): boolean => !facts.some(({ kind }) => UNREGISTERED.has(kind));

/** The host expands environment variables when it loads the settings, so any text may stand for one in a log. */
export function isSameCommand(declared: string, logged: string): boolean {
  if (declared === logged) return true;
  const [head = '', ...rest] = declared.split(VARIABLE);
  const tail = rest.pop();
  if (tail === undefined || [head, tail, ...rest].join('').trim() === '') return false;
  return logged.startsWith(head) && logged.endsWith(tail) && rest.every((part) => logged.includes(part));
}

/** All that telemetry keeps of a name or a command when prompts are not logged. */
const shortLabel = (text: string): string | undefined => text.trim().split(/\s+/)[0]?.split(/[\\/]/).at(-1);

export function hasLabel({ command, declarations }: Hook, label: string): boolean {
  // Extensions often give their scripts the same name, and then only the folder tells them apart.
  const owner = declarations[0]?.owner;
  const spelt = owner ? command.replaceAll('${extensionPath}', `\${extensions}${owner}`) : command;
  return isSameCommand(spelt, label) || declarations.some(({ name }) => name === label);
}

/** The hooks that a log could mean by `label`, from the closest reading to the loosest. */
export function hooksCalled({ hooks }: Config, event: string, label: string): Hook[] {
  const ofEvent = hooks.filter(
    (hook) => hook.event === event && (hook.declarations.length === 0 || hook.declarations.some(isRegistered)),
  );
  const readings: ((hook: Hook) => boolean)[] = [
    ({ command }) => command === label,
    (hook) => hasLabel(hook, label),
    ({ command, declarations }) => shortLabel(declarations[0]?.name ?? command) === label,
  ];
  return ofEvent.filter(readings.find((test) => ofEvent.some(test)) ?? (() => false));
}

export function takes({ declarations, event }: Hook, subject: string | undefined): boolean {
  return (
    subject === undefined || declarations.length === 0 || declarations.some((each) => matches(each, subject, event))
  );
}

/** The declared hooks that the host would start on this occasion, going by today's settings. */
export function hooksDue({ config, event, subject }: Occasion): Hook[] {
  const isDue = (declaration: Declaration): boolean =>
    isRegistered(declaration) &&
    !declaration.facts.some(({ kind }) => SWITCHED_OFF.has(kind)) &&
    (subject === undefined || matches(declaration, subject, event));
  return config.hooks.filter((hook) => hook.event === event && hook.declarations.some(isDue));
}

/** The status with which a shell would refuse the hook's script as it is today. */
export function startFailure({ declarations }: Hook): number | undefined {
  const fault = declarations.flatMap(({ facts }) => facts).find(({ kind }) => kind.startsWith('script-'));
  return fault && (fault.kind === 'script-not-executable' ? 126 : 127);
}
