import { lastStep, type Occasion } from '../../model/activity.js';
import type { Values } from '../../model/evidence.js';
import { slashed } from '../../model/path-text.js';
import { changeBetween } from '../history.js';
import { type Case, defineRule, findFact, type Trip, tripOn } from '../rule.js';

// What a process logged of its own settings. It holds even if the files have been put right since.

type Logged = Case & { occasion: Occasion };

function logged(
  { occasion, declaration }: Logged,
  kind: string,
  test?: (values: Values) => unknown,
  isForLife = false,
): Trip | undefined {
  const { at } = lastStep(occasion);
  if (declaration?.scope === 'managed' || declaration?.scope === 'ignored') return undefined;
  return tripOn(
    findFact(
      occasion.process?.facts,
      kind,
      (values, fact) => (!test || test(values)) && (isForLife || !changeBetween(occasion, fact.at!, at)),
    ),
  );
}

/** The log's paths are those of another machine, so a file is known by its scope. */
function isOwnFile({ declaration, config }: Logged, { path }: Values): boolean {
  const file = slashed(String(path));
  const isInProject = file === `${config.project && slashed(config.project)}/.claude/settings.json`;
  return (
    declaration?.scope ===
      (file.endsWith('/settings.local.json')
        ? 'local'
        : isInProject
          ? 'project'
          : file.endsWith('/.claude/settings.json')
            ? 'user'
            : undefined) && declaration !== undefined
  );
}

export const LAUNCH_RULES = [
  defineRule('claude-code/file-was-malformed', {
    cause: 'config-invalid',
    message: 'the host could not parse {path} at the time',
    remedy: 'Check that the file is strict JSON, without comments or trailing commas.',
    log: (subject) => logged(subject, 'file-malformed', (values) => isOwnFile(subject, values)),
  }),
  defineRule('claude-code/file-was-voided', {
    cause: 'config-wrong-shape',
    message: 'the host dropped all of {path} over a misshapen permission hook',
    remedy: 'Correct the entry that the cited line names.',
    log: (subject) => logged(subject, 'file-voided', (values) => isOwnFile(subject, values)),
  }),
  defineRule('claude-code/reduced-mode', {
    cause: 'hooks-disabled',
    message: 'the host was launched with --bare or --safe-mode',
    remedy: 'Launch it without that flag.',
    log: (subject) => logged(subject, 'reduced-mode', undefined, true),
  }),
  defineRule('claude-code/switched-off', {
    cause: 'hooks-disabled',
    message: 'this process had all but managed hooks switched off',
    remedy:
      'Look for disableAllHooks in the settings and in --settings, and for allowManagedHooksOnly in the managed settings.',
    log: (subject) => logged(subject, 'switched-off'),
  }),
  defineRule('claude-code/plugin-was-off', {
    cause: 'hooks-disabled',
    isExpected: true,
    message: 'its plugin {owner} was switched off when the host started',
    remedy: 'Enable the plugin, and restart the host.',
    log: (subject) =>
      logged(subject, 'plugin-off', ({ plugin }) => subject.declaration?.owner?.startsWith(`${plugin}@`)),
  }),
  defineRule('claude-code/agent-was-untrusted', {
    cause: 'untrusted',
    message: 'the host skipped the hooks of the agent {owner}, whose folder was not trusted',
    remedy: 'Launch the host in the folder once, without -p, and accept the trust dialog.',
    log: (subject) =>
      logged(
        subject,
        'agent-skipped',
        ({ agent }) => subject.declaration?.scope === 'agent' && subject.declaration.owner === agent,
        true,
      ),
  }),
];

export const SILENCE_RULES = [
  defineRule('claude-code/type-unverified', {
    unknown: 'spawn',
    message: 'no run is on record, but how the host logs {type} hooks is not established',
    remedy: 'Look for the hook in the debug log yourself. {capture}',
    silence: ({ hook: { type } }) => (type === 'command' ? undefined : { values: { type } }),
  }),
  defineRule('claude-code/once', {
    unknown: 'spawn',
    message: 'it is marked "once", and may have had its run',
    remedy: 'Remove "once" if it should run every time.',
    silence: ({ declaration }) => tripOn(findFact(declaration?.facts, 'once')),
  }),
  defineRule('claude-code/launch-unseen', {
    unknown: 'enabled',
    message: 'no hook at all ran in this launch, and a transcript does not show flags such as --bare or --settings',
    remedy: '{capture}',
    silence: ({ occasion: { logsEverySpawn, process }, config, history }) =>
      logsEverySpawn &&
      !findFact(process?.facts, 'debugged') &&
      config.hooks.every((hook) => history.runsIn(hook, process).length === 0)
        ? {}
        : undefined,
  }),
];
