import { contractOf } from '../../parsers/gemini-cli/contracts.js';
import { isRegistered } from '../../parsers/gemini-cli/hook-lookup.js';
import { defineRule, findFact, tripOn } from '../rule.js';

export const OCCASION_RULES = [
  defineRule('gemini-cli/no-confirmation', {
    fate: 'no-confirmation',
    cause: 'event-never-occurred',
    isExpected: true,
    message: '{story}',
    remedy: 'Notification is raised only when a confirmation is shown. To hear that a turn is over, use AfterAgent.',
  }),
  defineRule('gemini-cli/end-unseen', {
    fate: 'end-unseen',
    unknown: 'event',
    message: '{story}, as it would whether the host was killed or is still running',
    remedy: 'If the host is still running, ask again after it exits. SIGKILL runs no hook. {capture}',
  }),
  defineRule('gemini-cli/unfinished', {
    fate: 'unfinished',
    unknown: 'dispatch',
    message: '{story}',
    remedy: 'If the host is still running, ask again in a little while. {capture}',
  }),
  defineRule('gemini-cli/call-unclear', {
    fate: 'call-unclear',
    unknown: 'dispatch',
    message: '{story}, and the chat does not say whether that was before or after the tool ran',
    remedy: '{capture}',
  }),
  defineRule('gemini-cli/turn-cancelled', {
    fate: 'turn-cancelled',
    cause: 'turn-interrupted',
    message: '{story}',
    remedy:
      'Escape and a declined confirmation end a turn without {event}. Put work that must always happen in SessionEnd.',
  }),
  defineRule('gemini-cli/model-error', {
    fate: 'model-error',
    cause: 'model-error',
    message: '{story}',
    remedy: 'AfterModel needs a response. Read the cited error.',
  }),
  defineRule('gemini-cli/headless-model-error', {
    fate: 'headless-model-error',
    cause: 'model-error',
    message: '{story} and the headless run exited without ending its turn',
    remedy: 'Use SessionEnd, which runs after a model error too, or test the exit status of gemini.',
  }),
  defineRule('gemini-cli/call-rejected', {
    fate: 'call-rejected',
    cause: 'tool-failed',
    isExpected: true,
    message: '{story}',
    remedy: 'Nothing is wrong with the hook. The tool and its arguments are checked before any hook runs.',
  }),
  defineRule('gemini-cli/subagent-scope', {
    fate: 'subagent-scope',
    cause: 'subagent-scope',
    isExpected: true,
    message: '{story}, and only tool and model hooks run inside one',
    remedy: 'Match invoke_agent under BeforeTool or AfterTool to see a subagent start or finish.',
  }),
];

export const SILENCE_RULES = [
  defineRule('gemini-cli/shared-effect', {
    unknown: 'spawn',
    message: 'the chat shows the effect of a hook here, but not of which one',
    remedy: '{capture}',
    silence: ({ hook, occasion }) =>
      tripOn(findFact(occasion.facts, 'shared-effect', (values) => values.hook === hook.key)),
  }),
  defineRule('gemini-cli/matcher-unseen', {
    unknown: 'matcher',
    message:
      'the host raised {event} and did not start this command, but without its settings nothing shows its matcher',
    remedy: 'Name the home folder with --home, the project with --project, or the file with --settings.',
    silence: ({ hook, declaration, occasion: { logsEverySpawn, subject } }) =>
      !declaration && logsEverySpawn && subject === undefined && contractOf(hook.event)?.subject ? {} : undefined,
  }),
  defineRule('gemini-cli/registry-smaller', {
    cause: 'config-changed-after-start',
    isInferred: true,
    message:
      'the host loaded {count} of the {declared} hooks that are declared today, and settings are read only at a start',
    remedy: 'Restart Gemini CLI.',
    silence({ hook, declaration, config, occasion, history }) {
      const { process, logsEverySpawn, facts } = occasion;
      const registry = findFact(process?.facts, 'registry');
      const isContested = facts?.some(({ values }) => values?.hook === hook.key);
      if (
        !registry ||
        !declaration ||
        declaration.scope === 'extension' ||
        isContested ||
        history.runsIn(hook, process).length > 0
      )
        return undefined;
      const count = Number(registry.values?.count);
      const declared = config.hooks
        .flatMap(({ declarations }) => declarations)
        .filter((each) => each.scope !== 'extension' && isRegistered(each)).length;
      const isAccountedFor = config.hooks.filter((other) => history.runsIn(other, process).length > 0).length >= count;
      if (count >= declared || !(logsEverySpawn || isAccountedFor)) return undefined;
      return {
        evidence: [registry, declaration.place],
        values: { count, declared },
        isExpected: !findFact(process?.facts, 'latest-start'),
      };
    },
  }),
];
