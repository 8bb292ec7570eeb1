import type { Occasion } from '../../model/activity.js';
import type { Config, Declaration, Hook } from '../../model/hooks.js';
import type { ConfigBuilder } from '../common/config-builder.js';
import { contractOf, matches, meetsIf } from './contracts.js';

export interface Traits {
  /** The transcript shows this in place of the command. */
  statusMessage?: string;
  isAsync: boolean;
  /** In the background, it can still wake the model with exit status 2. */
  canRewake: boolean;
}

const PLUGIN_ROOT = /\$\{CLAUDE_PLUGIN_(?:ROOT|DATA)\}/;
/** Facts that do not keep the host from trying a hook. */
const HARMLESS = /^(?:script-|folder-untrusted|once)/;

/** One project's hooks, by the names under which the logs mention them. */
export class HookIndex {
  readonly traits = new Map<Hook, Traits>();

  constructor(readonly builder: ConfigBuilder) {}

  get config(): Config {
    return this.builder.config;
  }

  /** The declared hooks that a label can mean, narrowed to those that are due on the occasion if any is. */
  named(event: string, label: string, plugin: string | undefined, occasion?: Occasion): Hook[] {
    const found = this.config.hooks.filter((hook) => {
      const [first] = hook.declarations;
      if (hook.event !== event || !first || (plugin !== undefined && first.owner !== plugin)) return false;
      return (
        hook.command === label ||
        this.traits.get(hook)?.statusMessage === label ||
        (first.scope === 'plugin' && expandsTo(hook.command, label))
      );
    });
    const due = found.length > 1 && occasion ? found.filter((hook) => isDue(hook, occasion)) : [];
    return due.length > 0 ? due : found;
  }

  /** Every hook that the host could have started on the occasion; none if some settings cannot be seen. */
  dueOn(occasion: Occasion): Hook[] {
    if (this.config.unseen.length > 0) return [];
    return this.config.hooks.filter(
      (hook) => hook.event === occasion.event && (hook.declarations.length === 0 || isDue(hook, occasion)),
    );
  }
}

export function isDue({ declarations }: Hook, { event, subject, tool, toolInput, session }: Occasion): boolean {
  const takes = (declaration: Declaration): boolean =>
    declaration.facts.every(({ kind }) => HARMLESS.test(kind)) &&
    (declaration.scope !== 'agent' || declaration.owner === session?.agent) &&
    (subject === undefined || !contractOf(event)?.subject || matches(declaration, subject, event)) &&
    (!declaration.condition || (tool !== undefined && meetsIf(declaration.condition, tool, toolInput) !== false));
  return declarations.some(takes);
}

/** The debug log spells out a plugin's folders. */
function expandsTo(command: string, label: string): boolean {
  const parts = command.split(PLUGIN_ROOT);
  if (parts.length < 2 || !label.startsWith(parts[0]!) || !label.endsWith(parts.at(-1)!)) return false;
  return parts.every((part) => label.includes(part));
}
