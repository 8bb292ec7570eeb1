import { codebuddyReader } from './parsers/codebuddy/index.js';
import type { HostReader } from './parsers/common/reader.js';
import { codebuddyRules } from './rules/codebuddy/index.js';
import type { HostRules } from './rules/rule.js';

export interface Host {
  reader: HostReader;
  rules: HostRules;
  /** Other names that `--host` accepts. */
  aliases: readonly string[];
}

export const HOSTS: readonly Host[] = [{ reader: codebuddyReader, rules: codebuddyRules, aliases: ['workbuddy'] }];
