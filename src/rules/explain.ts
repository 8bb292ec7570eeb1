import { lastStep, RAISED, type Run } from '../model/activity.js';
import { type Place, type Step, stepAt } from '../model/evidence.js';
import { type Gate, GATES, type GateStatus } from '../model/gates.js';
import type { Evidence, GateResult } from '../model/schemas.js';
import { capitalise, formatDuration, hookName, joinWithAnd } from '../model/wording.js';
import type { Finding, Judgement } from './engine.js';
import type { HostRules } from './rule.js';

// Judgements in words. The rules supply the wording for closed gates; this file supplies it for open ones.

type Subject = Partial<Pick<Judgement, 'hook' | 'declaration' | 'occasion' | 'run'>>;

export function fill(
  template: string,
  { values }: Pick<Finding, 'values'>,
  { hook, declaration, occasion, run }: Subject,
  host: HostRules,
): string {
  const known: Record<string, string | number | undefined> = {
    host: host.name,
    capture: host.captureAdvice,
    event: hook?.event,
    name: hook && hookName(hook.command),
    matcher: declaration?.matcher,
    condition: declaration?.condition,
    owner: declaration?.owner,
    subject: occasion?.subject,
    tool: occasion?.tool,
    story: occasion && joinWithAnd(occasion.steps.filter(({ isDetail }) => !isDetail).map(({ text }) => text)),
    code: run?.exitCode,
    timeout: formatDuration(run?.timeoutMs ?? declaration?.timeoutMs ?? 0),
    ...values,
  };
  return template.replace(/\{(\w+)\}/g, (placeholder, name: string) =>
    name in known ? String(known[name] ?? '?') : placeholder,
  );
}

/** The verdict in one plain sentence. */
export function summarise(judgement: Judgement, host: HostRules): string {
  const { hook, verdict, deciding, run } = judgement;
  const who = hook.event ? `the ${hook.event} hook` : 'the hook';
  if (!deciding) return `${capitalise(who)} fired: ${run ? describeEnd(run) : 'nothing stands in its way'}.`;
  const reason = fill(deciding.rule.message, deciding, judgement, host);
  if (verdict === 'not-fired') return `${capitalise(reason)}, so ${who} never fired.`;
  if (verdict === 'failed') return `${capitalise(who)} failed: ${reason}.`;
  return `The files cannot show whether ${who} ${run ? 'succeeded' : 'fired'}: ${reason}.`;
}

export function remedyFor(judgement: Judgement, host: HostRules, finding = judgement.deciding): string | null {
  return finding ? fill(finding.rule.remedy, finding, judgement, host) : null;
}

function describeEnd(run: Run): string {
  const took = run.durationMs === undefined ? '' : ` after ${formatDuration(run.durationMs)}`;
  if (run.didBlock) return `it ran and blocked on purpose${took}`;
  if (run.inference) return run.inference;
  return run.isInferred ? 'the host started it and logged no failure' : `it ran and succeeded${took}`;
}

/** The occasion's steps with the run's, in order. */
export function chainOf({ occasion, run, deciding, hook }: Judgement): Step[] {
  const steps = [...(occasion?.steps ?? [])];
  if (!run) return steps;
  steps.push(stepAt(run.start, `the host started ${hookName(hook.command)}`));
  if (run.end && (deciding || !run.isInferred)) steps.push(stepAt(run.end, describeOutcome(run), run.isInferred));
  return steps.sort((a, b) => a.at - b.at);
}

function describeOutcome({ outcome, exitCode }: Run): string {
  if (outcome === 'exited') return exitCode === undefined ? 'it ended' : `it exited with status ${exitCode}`;
  const words = {
    'timed-out': 'it timed out',
    signalled: 'a signal killed it',
    detached: 'it detached',
    pending: 'the log stops',
    unrecorded: 'it ended',
  };
  return outcome === 'orphaned' || outcome === 'maybe-orphaned' ? 'the host process ended' : words[outcome];
}

export function checklist(judgement: Judgement, host: HostRules): GateResult[] {
  return GATES.map((gate) => {
    const finding = judgement.findings.find(({ rule }) => rule.gate === gate);
    if (!finding) {
      const [status, message, places = []] = describeOpenGate(gate, judgement, host);
      return { gate, status, cause: null, rule: null, message, remedy: null, evidence: toEvidence(places) };
    }
    const { rule, evidence = [] } = finding;
    const { occasion, run, declaration } = judgement;
    const context =
      'run' in rule
        ? [run?.start, run?.end, run?.stderrPlace]
        : 'fate' in rule || 'silence' in rule
          ? (occasion?.steps ?? [])
          : gate === 'config'
            ? [declaration?.place]
            : [];
    return {
      gate,
      status: rule.cause ? 'fail' : 'unknown',
      cause: rule.cause,
      rule: rule.id,
      message: fill(rule.message, finding, judgement, host),
      remedy: remedyFor(judgement, host, finding),
      evidence: toEvidence([...context, ...evidence]),
    };
  });
}

function describeOpenGate(
  gate: Gate,
  { hook, declaration, occasion, run, verdict, findings }: Judgement,
  host: HostRules,
): [GateStatus, string, (Place | undefined)[]?] {
  const isShut = (other: Gate): boolean => findings.some(({ rule }) => rule.gate === other);
  const notReached: [GateStatus, string] = ['not-applicable', 'not reached'];
  switch (gate) {
    case 'config':
      if (!declaration)
        return ['pass', run ? 'the run shows that it was configured' : 'other runs show that it was configured'];
      return [
        'pass',
        `declared in the ${declaration.owner ? `${declaration.scope} ${declaration.owner}` : `${declaration.scope} settings`}`.replace(
          'the ignored',
          'some',
        ),
        [declaration.place],
      ];
    case 'enabled':
      return run
        ? ['pass', 'it ran']
        : declaration
          ? ['pass', 'nothing switches it off']
          : ['unknown', 'no visible settings declare it'];
    case 'event':
      return occasion
        ? [
            'pass',
            occasion.fate === RAISED ? lastStep(occasion).text : `${hook.event} was due`,
            occasion.fate === RAISED ? occasion.steps : [],
          ]
        : notReached;
    case 'dispatch':
      return occasion && (run || !isShut('event')) ? ['pass', `the host raised ${hook.event}`] : notReached;
    case 'matcher': {
      const hasSubject = host.events.some(({ name, subject }) => name === hook.event && subject);
      if (!hasSubject)
        return [
          'not-applicable',
          declaration?.matcher ? `${hook.event} ignores its matcher` : 'this event has no matcher',
        ];
      if (!declaration) return run ? ['pass', 'it ran'] : ['unknown', 'no visible settings give its matcher'];
      if (!declaration.matcher || declaration.matcher === '*') return ['pass', 'it takes everything'];
      if (occasion?.subject === undefined) return run ? ['pass', 'it ran'] : notReached;
      const matchesToday = host.matches(declaration, occasion.subject, hook.event);
      return [
        'pass',
        matchesToday
          ? `"${declaration.matcher}" matches ${occasion.subject}`
          : 'it ran, though its matcher differs today',
        [declaration.matcherPlace],
      ];
    }
    case 'spawn':
      return run
        ? ['pass', 'the host started it', [run.start]]
        : verdict === 'unknown'
          ? ['unknown', 'no record of a start']
          : notReached;
    case 'completion':
      if (!run || isShut('spawn')) return notReached;
      return [
        'pass',
        run.isInferred ? 'no failure was logged' : describeOutcome(run),
        [run.end && ({ ...run.end, isDerived: run.isInferred } as Step), run.stderrPlace, ...(run.facts ?? [])],
      ];
    case 'effect':
      return verdict === 'fired'
        ? ['pass', run?.didBlock ? 'the host took its block' : 'the host took its result']
        : notReached;
  }
}

/** Distinct places, each marked as a line that states the fact or one from which it is inferred. */
export function toEvidence(places: readonly (Place | Evidence | undefined)[]): Evidence[] {
  const distinct = new Map<string, Evidence>();
  for (const place of places) {
    if (!place) continue;
    const { file, line } = place;
    const basis = 'basis' in place ? place.basis : (place as Step).isDerived ? 'inferred' : 'observed';
    const key = `${file}:${line}`;
    if (distinct.get(key)?.basis !== 'observed') distinct.set(key, { file, line, basis });
  }
  return [...distinct.values()];
}
