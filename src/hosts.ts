import { claudeCodeReader } from './parsers/claude-code/index.js';
import { codebuddyReader } from './parsers/codebuddy/index.js';
import { codexReader } from './parsers/codex/index.js';
import type { HostReader } from './parsers/common/reader.js';
import { geminiCliReader } from './parsers/gemini-cli/index.js';
import { mcpReader } from './parsers/mcp/index.js';
import { claudeCodeRules } from './rules/claude-code/index.js';
import { codebuddyRules } from './rules/codebuddy/index.js';
import { codexRules } from './rules/codex/index.js';
import { geminiCliRules } from './rules/gemini-cli/index.js';
import { mcpRules } from './rules/mcp/index.js';
import type { HostRules } from './rules/rule.js';

export interface Host {
  reader: HostReader;
  rules: HostRules;
  /** Other names that `--host` accepts. */
  aliases: readonly string[];
}

export const HOSTS: readonly Host[] = [
  { reader: codebuddyReader, rules: codebuddyRules, aliases: ['workbuddy'] },
  { reader: claudeCodeReader, rules: claudeCodeRules, aliases: ['claude'] },
  { reader: codexReader, rules: codexRules, aliases: ['codex-cli'] },
  { reader: geminiCliReader, rules: geminiCliRules, aliases: ['gemini'] },
];

/** All whose files can be read into a timeline. */
export const WRITERS: readonly Host[] = [...HOSTS, { reader: mcpReader, rules: mcpRules, aliases: [] }];
