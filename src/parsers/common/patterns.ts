import { runInNewContext } from 'node:vm';
import { slashed } from '../../model/path-text.js';
import { MAX_MATCHER_MS } from '../../sources/limits.js';

const tooSlow = new Set<string>();
const compiled = new Map<string, RegExp | undefined>();
const results = new Map<string, Map<string, boolean>>();

/** A user's matcher as a regular expression; undefined if it does not compile. */
export function compilePattern(pattern: string): RegExp | undefined {
  if (!compiled.has(pattern)) {
    try {
      compiled.set(pattern, new RegExp(pattern));
    } catch {
      compiled.set(pattern, undefined);
    }
  }
  return compiled.get(pattern);
}

/** Tests a user's pattern, unanchored. One that does not compile matches nothing, and nor does one that `isTooSlow`. */
export function testPattern(pattern: string, subject: string): boolean {
  if (!results.has(pattern)) results.set(pattern, new Map());
  const known = results.get(pattern)!;
  let result = known.get(subject);
  if (result === undefined) known.set(subject, (result = testWithinLimit(pattern, subject)));
  return result;
}

/** The pattern backtracked past the time limit on some subject, so its misses cannot be relied on. */
export function isTooSlow(pattern: string | undefined): boolean {
  return tooSlow.has(pattern ?? '');
}

function testWithinLimit(pattern: string, subject: string): boolean {
  const expression = compilePattern(pattern);
  if (!expression || tooSlow.has(pattern)) return false;
  if (!/[*+?{(]/.test(pattern)) return expression.test(subject);
  try {
    // The only way to interrupt a regular expression. The code is fixed; the pattern is only data.
    return runInNewContext('expression.test(subject)', { expression, subject }, { timeout: MAX_MATCHER_MS }) as boolean;
  } catch {
    tooSlow.add(pattern);
    return false;
  }
}

export function matchesEverything(matcher: string | undefined): matcher is undefined | '' | '*' {
  return !matcher || matcher === '*';
}

const PERMISSION_RULE = /^(?<tool>\w+)(?:\((?<argument>[^)]*)\))?$/;

/**
 * Whether a call meets a permission-style condition such as `Bash(git *)`; undefined if that takes an input that is
 * not known, or the rule is not of that form. Wildcards are read generously, so that `false` can be relied on.
 */
export function meetsCondition(condition: string, tool: string, input: string | undefined): boolean | undefined {
  const rule = PERMISSION_RULE.exec(condition)?.groups;
  if (!rule) return undefined;
  if (rule.tool !== tool) return false;
  const argument = rule.argument?.trim();
  if (!argument) return true;
  if (input === undefined || /[?[{]/.test(argument)) return undefined;

  const isShell = tool === 'Bash' || tool === 'PowerShell';
  const glob = isShell ? argument.replace(/:\*$/, '*') : `*${argument.replace(/^[.~]?\/+|\*\*\//g, '*')}*`;
  const texts = isShell ? [input, ...input.split(/&&|\|\||[|;\n]/)] : [slashed(input)];
  return texts.some((text) => matchesGlob(glob.toLowerCase(), text.trim().toLowerCase()));
}

function matchesGlob(glob: string, text: string): boolean {
  const [head = '', ...rest] = glob.split('*');
  const tail = rest.pop();
  if (tail === undefined) return text === head;
  let position = head.length;
  for (const part of rest) {
    position = text.indexOf(part, position);
    if (position < 0) return false;
    position += part.length;
  }
  return text.startsWith(head) && text.endsWith(tail) && text.length - tail.length >= position;
}
