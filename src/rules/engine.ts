import { lastStep, type Occasion, RAISED, type Run } from '../model/activity.js';
import { type Cause, type Gate, GATES, type Verdict } from '../model/gates.js';
import type { Config, Declaration, Hook } from '../model/hooks.js';
import { appendTo } from '../model/lists.js';
import type { PastRun, RunHistory } from './history.js';
import type { Case, HostRules, Rule, Trip } from './rule.js';

export interface Finding extends Trip {
  rule: Rule;
}

/** The gates evaluated for one hook on one occasion. It is put into words only if someone asks. */
export interface Judgement {
  hook: Hook;
  declaration?: Declaration;
  occasion?: Occasion;
  verdict: Verdict;
  /** The first closed gate or, for `unknown`, what is missing. */
  deciding?: Finding;
  /** At most one for each gate, in the order of the gates. */
  findings: Finding[];
  runs: Run[];
  /** The run that the verdict rests on. */
  run?: Run;
}

const RANK = Object.fromEntries(GATES.map((gate, index) => [gate, index])) as Record<Gate, number>;
const NO_RUNS: Run[] = [];

type RuleWith<Trigger extends string> = Extract<Rule, Record<Trigger, unknown>>;

/** Evaluates one host's rules. It knows the order of the gates and the rules of evidence, and nothing of any host. */
export class GateEngine {
  private readonly byFact = new Map<string, RuleWith<'fact'>[]>();
  private readonly byFate = new Map<string, Rule>();
  /** Each hook's runs that got past the spawn gate. */
  private readonly started = new Map<string, PastRun[]>();
  private readonly settingsRules: RuleWith<'settings'>[];
  private readonly logRules: RuleWith<'log'>[];
  private readonly silenceRules: RuleWith<'silence'>[];
  private readonly runRules: RuleWith<'run'>[];

  constructor(
    readonly host: HostRules,
    readonly history: RunHistory,
  ) {
    for (const rule of host.rules) {
      if ('fact' in rule) appendTo(this.byFact, rule.fact, rule);
      if ('fate' in rule && !this.byFate.has(rule.fate)) this.byFate.set(rule.fate, rule);
    }
    this.settingsRules = host.rules.filter((rule) => 'settings' in rule);
    this.logRules = host.rules.filter((rule) => 'log' in rule);
    this.silenceRules = host.rules.filter((rule) => 'silence' in rule);
    this.runRules = host.rules.filter((rule) => 'run' in rule);
  }

  judge(hook: Hook, occasion: Occasion): Judgement {
    const runs = occasion.runs.length > 0 ? occasion.runs.filter((run) => run.hook === hook) : NO_RUNS;
    if (runs.length > 0) return this.judgeRuns(hook, occasion, runs);
    return this.bestOf(hook, (declaration) =>
      this.judgeSilence(this.caseOf(hook, declaration, occasion.config, occasion)),
    );
  }

  /** The gates that need no log. `extra` is what the caller knows of the event gate. */
  judgeSettings(hook: Hook, config: Config, extra?: Finding): Judgement {
    return this.bestOf(hook, (declaration) => {
      const subject = this.caseOf(hook, declaration, config, undefined);
      return conclude(subject, firstOfEachGate([...this.findInSettings(subject), ...(extra ? [extra] : [])]), false);
    });
  }

  /** Every fault in today's settings that touches this declaration. Of several rules on one cause, the first is the most specific. */
  settingsFindings(hook: Hook, declaration: Declaration, config: Config): Finding[] {
    return this.findInSettings(this.caseOf(hook, declaration, config, undefined), true).filter(
      ({ rule }, index, all) =>
        index === all.findIndex((other) => other.rule.cause === rule.cause && other.rule.gate === rule.gate),
    );
  }

  rulesOnFact(kind: string): Rule[] {
    return this.byFact.get(kind) ?? [];
  }

  /** The first rule that a run trips, in the order of the gates. */
  judgeRun(run: Run): Finding | undefined {
    let first: Finding | undefined;
    for (const rule of this.runRules) {
      if (first && RANK[rule.gate] >= RANK[first.rule.gate]) continue;
      const trip = rule.run(run);
      if (trip) first = findingOf(rule, trip);
    }
    return first;
  }

  /** A recorded run outranks the settings. Of several in one occasion, a failure is what the user needs to hear of. */
  private judgeRuns(hook: Hook, occasion: Occasion, runs: Run[]): Judgement {
    let chosen: Judgement | undefined;
    for (const run of runs) {
      const deciding = this.judgeRun(run);
      const verdict = !deciding ? 'fired' : deciding.rule.cause ? 'failed' : 'unknown';
      if (chosen && verdict !== 'failed' && (chosen.verdict === 'failed' || verdict === 'unknown')) continue;
      chosen = {
        hook,
        declaration: hook.declarations[0],
        occasion,
        verdict,
        deciding,
        findings: deciding ? [deciding] : [],
        runs,
        run,
      };
    }
    return chosen!;
  }

  private judgeSilence(subject: Case): Judgement {
    const logged = subject as Case & { occasion: Occasion };
    const { occasion } = logged;
    let found = this.findInSettings(subject);
    if (found.length > 0) found = found.filter(({ rule }) => !this.isOutranked(rule, logged));
    if (occasion.fate !== RAISED) found.push({ rule: this.ruleOnFate(occasion.fate) });
    for (const rule of this.logRules) {
      const trip = rule.log(logged);
      if (trip) found[subject.declaration ? 'push' : 'unshift'](findingOf(rule, trip));
    }

    const isClosed = found.some(({ rule }) => rule.cause && RANK[rule.gate] < RANK.spawn);
    const isInDoubt = found.some(({ rule }) => !rule.cause && RANK[rule.gate] > RANK.enabled);
    // A script that cannot start decides only where the host would have tried it without leaving a trace.
    const mayHaveTried = !isClosed && !isInDoubt && !occasion.logsEverySpawn && found.every(({ rule }) => rule.cause);
    if (isClosed || isInDoubt || (mayHaveTried && found.length > 0))
      return conclude(subject, firstOfEachGate(found), mayHaveTried);

    for (const rule of this.silenceRules) {
      const trip = rule.silence(logged);
      if (!trip) continue;
      const deciding = findingOf(rule, trip);
      const findings = firstOfEachGate([deciding, ...found.filter((other) => other.rule.gate !== rule.gate)]);
      return { ...conclude(subject, findings, false), deciding, verdict: rule.cause ? 'not-fired' : 'unknown' };
    }
    throw new Error(`${this.host.id} has no rule for a silent hook`);
  }

  private ruleOnFate(fate: string): Rule {
    const rule = this.byFate.get(fate);
    if (!rule) throw new Error(`${this.host.id} has no rule for the fate "${fate}"`);
    return rule;
  }

  private findInSettings(subject: Case, withAdvice = false): Finding[] {
    const { declaration, unseen } = subject;
    const found: Finding[] = [];
    if (!declaration) {
      for (const rule of this.rulesOnFact(unseen.length > 0 ? 'settings-unseen' : 'undeclared')) {
        found.push({
          rule,
          values: { unseen: unseen.join(' and ') },
          evidence: subject.config.files.map((file) => ({ file })),
        });
      }
      return found;
    }
    for (const fact of declaration.facts) {
      const rule = this.byFact.get(fact.kind)?.find(({ when }) => when?.(subject, fact) ?? true);
      if (rule) found.push({ rule, evidence: [fact], values: fact.values });
    }
    for (const rule of this.settingsRules) {
      const trip = rule.settings(subject as Case & { declaration: Declaration });
      if (trip) found.push(findingOf(rule, trip));
    }
    return withAdvice || found.length === 0 ? found : found.filter(({ rule }) => !rule.isAdvice);
  }

  /** Settings show the present. A fault in them says nothing of a time at which the hook is seen to work. */
  private isOutranked({ gate, cause }: Rule, { hook, occasion, history }: Case & { occasion: Occasion }): boolean {
    if (!cause || gate === 'matcher' || gate === 'dispatch') return false;
    const { at } = lastStep(occasion);
    if (gate === 'spawn' && !this.started.has(hook.key))
      this.started.set(
        hook.key,
        history.runsOf(hook).filter(({ run }) => this.judgeRun(run)?.rule.gate !== 'spawn'),
      );
    const worked = gate === 'spawn' ? this.started.get(hook.key)! : history.runsOf(hook);
    const ranLater =
      (gate === 'enabled' ? history.runsIn(hook, occasion.process) : worked).at(-1)?.run.start.at ?? -Infinity;
    return ranLater > at || (gate !== 'spawn' && history.loadedBy(hook, occasion) !== undefined);
  }

  private caseOf(
    hook: Hook,
    declaration: Declaration | undefined,
    config: Config,
    occasion: Occasion | undefined,
  ): Case {
    const inProcess = declaration ? [] : (occasion?.process?.facts.filter(({ kind }) => kind === 'unseen-scope') ?? []);
    const unseen =
      inProcess.length > 0
        ? [...config.unseen, ...inProcess.map(({ values }) => String(values?.scope))]
        : config.unseen;
    return { host: this.host, hook, declaration, config, occasion, unseen, history: this.history };
  }

  /** Of a hook's merged declarations, the one that gets furthest speaks for it. */
  private bestOf(hook: Hook, judge: (declaration?: Declaration) => Judgement): Judgement {
    if (hook.declarations.length < 2) return judge(hook.declarations[0]);
    const reach = ({ verdict, deciding, findings }: Judgement): number => {
      if (verdict === 'unknown') return 1000;
      const { rule } = deciding!;
      // A fault that the host itself logged says more than a guess that the settings were different.
      if (rule.gate === 'config' && 'log' in rule) return 5;
      return rule.cause === 'config-changed-after-start' ? 4 : RANK[rule.gate] * 10 - findings.length;
    };
    return hook.declarations.map(judge).reduce((best, other) => (reach(other) > reach(best) ? other : best));
  }
}

/** Spelt out, as spreading trips of many shapes is slow. */
function findingOf(rule: Rule, { evidence, values, isExpected }: Trip): Finding {
  return { rule, evidence, values, isExpected };
}

/** A closed gate outranks a doubt about the same gate. */
function firstOfEachGate(found: Finding[]): Finding[] {
  if (found.length < 2) return found;
  const sorted = found.toSorted(
    (a, b) => RANK[a.rule.gate] - RANK[b.rule.gate] || Number(!a.rule.cause) - Number(!b.rule.cause),
  );
  return sorted.filter(({ rule }, index) => rule.gate !== sorted[index - 1]?.rule.gate);
}

function conclude({ hook, declaration, occasion }: Case, findings: Finding[], mayHaveTried: boolean): Judgement {
  const closed = findings.find(({ rule }) => rule.cause && (mayHaveTried || RANK[rule.gate] < RANK.spawn));
  const deciding = closed ?? findings.findLast(({ rule }) => !rule.cause);
  const verdict = !closed ? 'unknown' : RANK[closed.rule.gate] < RANK.spawn ? 'not-fired' : 'failed';
  return { hook, declaration, occasion, verdict, deciding, findings, runs: NO_RUNS };
}

export function causeOf({ verdict, deciding }: Judgement): Cause | null {
  return verdict === 'unknown' ? null : (deciding?.rule.cause ?? null);
}

export function isExpected({ rule, isExpected: override }: Finding): boolean {
  return override ?? rule.isExpected ?? false;
}

/** The matcher does not cover this occasion, so the hook was never meant for it. */
export function isSkip({ findings }: Judgement): boolean {
  return findings.some((finding) => finding.rule.cause === 'matcher-mismatch' && isExpected(finding));
}
