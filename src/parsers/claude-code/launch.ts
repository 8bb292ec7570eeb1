import { asObject, parseJson } from '../../sources/json-lines.js';
import { findOption, fullDebugFlag, type Launcher } from '../common/launch.js';

export const claudeCodeLauncher: Launcher = {
  program: /(?:^|[\\/])claude(?:\.\w+)?$|@anthropic-ai[\\/]claude-code\b/i,
  isHeadless: (args) => findOption(args, /^(?:-p|--print)$/) !== undefined,
  plan: (args, captures) => ({
    args: fullDebugFlag(args),
    // The folder must exist, or the host takes it for the name of one file.
    env: { CLAUDE_CODE_DEBUG_LOGS_DIR: captures, CLAUDE_CODE_DEBUG_LOG_LEVEL: 'verbose' },
  }),
  sessionIds: /^([\da-f-]{36})\.txt$/g,
  streamFormats: ['client-output'],
  settingsFlags: /^--(?:settings|setting-sources|plugin-dir|plugin-url|agents|restricted)$/,
  stateFiles: /\.claude\.json$/,
  prune(path, text) {
    const state = path.endsWith('.claude.json') ? asObject(parseJson(text)) : undefined;
    if (!state) return undefined;
    const projects = Object.entries(asObject(state.projects) ?? {}).map(([folder, project]) => [
      folder,
      { hasTrustDialogAccepted: asObject(project)?.hasTrustDialogAccepted },
    ]);
    return JSON.stringify({ hooks: state.hooks, projects: Object.fromEntries(projects) as object }, undefined, 2);
  },
  companions: (log) => (/[\\/]subagents[\\/]/.test(log) ? [log.replace(/\.jsonl$/, '.meta.json')] : []),
};
