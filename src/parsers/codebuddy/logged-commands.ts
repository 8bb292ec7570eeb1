import type { Config, Hook } from '../../model/hooks.js';

const SPAWN_CUT = 200;
const PLUGIN_ROOT = /\$\{(?:CODEBUDDY|CLAUDE)_PLUGIN_ROOT\}/;

/** Finds the declared hooks that a spawn line's command can be. The log cuts commands and expands a plugin's root. */
export class CommandIndex {
  private readonly found = new Map<string, Hook[]>();

  constructor(private readonly config: Config) {}

  declaredAs(logged: string): Hook[] {
    let hooks = this.found.get(logged);
    if (!hooks) {
      hooks = this.config.hooks.filter(
        (hook) => hook.declarations.length > 0 && isLoggedAs(expand(hook, logged), logged),
      );
      this.found.set(logged, hooks);
    }
    return hooks;
  }
}

function isLoggedAs(command: string, logged: string): boolean {
  const text = command.replaceAll('\r\n', '\n');
  // The cut can split a character, so the last one is not compared.
  return (
    text.trimEnd() === logged.trimEnd() || (logged.length >= SPAWN_CUT - 1 && text.startsWith(logged.slice(0, -1)))
  );
}

/** Fills in the plugin's root with what stands in its place in the log, provided that this is the plugin's folder. */
function expand({ command, declarations: [declaration] }: Hook, logged: string): string {
  const parts = command.split(PLUGIN_ROOT);
  if (declaration?.scope !== 'plugin' || parts.length === 1) return command;
  const [before = '', after = ''] = parts;
  const end = after ? logged.indexOf(after.slice(0, 8), before.length) : -1;
  const root = logged.slice(before.length, end < 0 ? undefined : end);
  const names = [declaration.owner?.split('@')[0], declaration.place.file.split(/[\\/]/).at(-3)];
  const [last, beforeLast] = root.split(/[\\/]/).reverse();
  const isOwnFolder =
    beforeLast === names[0] || last === names[0] || (last === names[1] && !root.includes('/plugins/cache/'));
  return isOwnFolder ? parts.join(root) : command;
}
