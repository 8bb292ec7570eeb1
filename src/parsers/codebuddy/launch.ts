import { findOption, fullDebugFlag, type Launcher } from '../common/launch.js';

export const codebuddyLauncher: Launcher = {
  program: /(?:^|[\\/])(?:codebuddy|cbc)(?:\.\w+)?$|@tencent-ai[\\/]codebuddy-code\b/i,
  isHeadless: (args) => findOption(args, /^(?:-p|--print|--acp|--serve)$/) !== undefined,
  plan: (args) => ({ args: fullDebugFlag(args), isAnonymous: true }),
  withheldVariable: 'CODEBUDDY_CODE_DEBUG_LOGS_DIR',
  streamFormats: [],
  settingsFlags: /^--(?:settings|setting-sources|plugin-dir|agents)$/,
  stateFiles: /known_marketplaces\.json$/,
  sharedLog: /__[\da-f]{32}\.log$/,
};
