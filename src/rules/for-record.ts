import { defineRule, type HostRules, noted, type Rule } from './rule.js';

const NO_MORE_TO_CAPTURE =
  'This run was captured with all that its flags let the host record. Have the hook append a line to a file of its own, and look there.';
const IF_STILL_RUNNING = /If (?:the host|it) is still (?:running|at work), ask again[^.]*\. ?/;

const endedWithRun = defineRule('common/ended-with-run', {
  cause: 'killed',
  message: 'it was still at work when the run {ending}, and was ended with the host',
  remedy: 'If it hung, run it by hand with a sample event on stdin. If it is only slow, give the run more time.',
  run: noted('ended-with-run'),
});

/** What a run record changes about the rules. */
export interface RecordTraits {
  isOver: boolean;
  /** Another capture would show no more. */
  isBestCapture: boolean;
  /** A script or a record of trust that is missing from the copy was not missing for the host. */
  lacksSettings: boolean;
  /** A flag or a wrapper may have switched on what the files switch off. */
  hasUnseenFlags: boolean;
}

export function rulesForRecord(host: HostRules, traits: RecordTraits): HostRules {
  const { isOver, isBestCapture, lacksSettings, hasUnseenFlags } = traits;
  const isDoubtful = (rule: Rule): boolean =>
    blamesSettings(rule) && ((lacksSettings && rule.gate !== 'matcher') || (hasUnseenFlags && rule.gate === 'enabled'));
  const reword = (rule: Rule): Rule => ({
    ...rule,
    message: rule.message.replace("today's settings", 'the recorded settings'),
    remedy: isOver ? rule.remedy.replace(IF_STILL_RUNNING, '').trim() || '{capture}' : rule.remedy,
  });
  return {
    ...host,
    rules: [endedWithRun, ...host.rules.filter((rule) => !isDoubtful(rule)).map(reword)],
    captureAdvice: isBestCapture ? NO_MORE_TO_CAPTURE : host.captureAdvice,
  };
}

function blamesSettings(rule: Rule): boolean {
  return rule.cause !== null && ('settings' in rule || ('fact' in rule && rule.fact !== 'undeclared'));
}
