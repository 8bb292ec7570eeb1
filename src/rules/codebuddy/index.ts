import { EVENTS, HOST, matches } from '../../parsers/codebuddy/contracts.js';
import { meetsCondition } from '../../parsers/common/patterns.js';
import { conditionRules, invalidMatcher, MATCHER_RULES } from '../common/matchers.js';
import { OCCASION_RULES as COMMON_OCCASION_RULES } from '../common/occasions.js';
import { RUN_RULES } from '../common/runs.js';
import { SETTINGS_RULES as COMMON_SETTINGS_RULES, timeoutInMilliseconds } from '../common/settings.js';
import { SILENCE_RULES } from '../common/silence.js';
import type { HostRules } from '../rule.js';
import { EFFECT_RULES } from './effects.js';
import { OCCASION_RULES } from './occasions.js';
import { SETTINGS_RULES } from './settings.js';

export const codebuddyRules: HostRules = {
  id: HOST,
  name: 'CodeBuddy',
  verifiedOn: ['2.117.0'],
  events: EVENTS,
  matches,
  captureAdvice:
    'Capture the next run with "hookwhy run -- codebuddy …", or launch the host with --debug, which logs each dispatch.',
  components: {
    config: 'SettingsManager and plugin loader',
    enabled: 'Setting sources and plugin switches',
    event: 'Session run loop',
    dispatch: 'SessionHookManager',
    matcher: 'HookManager',
    spawn: 'HookExecutor and the shell',
    completion: 'The hook itself',
    effect: 'The caller of the hook',
  },
  blindSpots: [
    'which hooks a process had loaded',
    'what a hook printed on standard output',
    'the end of a detached hook',
    'lines that a killed process still had in its buffer',
    'what the terminal or the desktop app displayed',
  ],
  rules: [
    ...COMMON_SETTINGS_RULES,
    ...SETTINGS_RULES,
    timeoutInMilliseconds,
    ...OCCASION_RULES,
    ...COMMON_OCCASION_RULES,
    invalidMatcher,
    ...MATCHER_RULES,
    ...conditionRules('common', { meets: meetsCondition, skipsNameTheCall: false }),
    ...EFFECT_RULES,
    ...RUN_RULES,
    ...SILENCE_RULES,
  ],
};
