import type { Occasion, Run } from '../model/activity.js';
import type { Fact, Place, Values } from '../model/evidence.js';
import { type Cause, type Gate, gateOf, GATES } from '../model/gates.js';
import type { Config, Declaration, Hook } from '../model/hooks.js';
import type { EventContract } from '../model/host.js';
import type { RunHistory } from './history.js';

/** What a rule may look at. Without an occasion, only the settings are being judged. */
export interface Case {
  host: HostRules;
  hook: Hook;
  declaration?: Declaration;
  config: Config;
  occasion?: Occasion;
  /** The scopes of settings that cannot be seen. */
  unseen: readonly string[];
  history: RunHistory;
}

/** Why a rule applies. The values fill the `{names}` in its message and remedy. */
export interface Trip {
  evidence?: (Place | undefined)[];
  values?: Values;
  /** Overrides the rule's own `isExpected`. */
  isExpected?: boolean;
}

interface Wording {
  /** A lower-case clause that states the problem. `{story}` tells the occasion's chain of events. */
  message: string;
  /** What to do next, as sentences. */
  remedy: string;
  /** The user would expect this, or it is a gap in the evidence, so it is no incident. */
  isExpected?: boolean;
  /** It rests on what the host must have done, not on a line that says so. */
  isInferred?: boolean;
  /** The events it can apply to, if not all. This only documents; the trigger decides. */
  events?: readonly string[];
  /** It foresees trouble and proves none, so it is for `doctor` alone and never decides a verdict. */
  isAdvice?: boolean;
  /** `doctor` mentions it without failing. So it does for a rule that `isExpected`. */
  isNote?: boolean;
}

/** A rule closes a gate for a cause, or leaves a gate `unknown`. */
type Outcome = { cause: Cause } | { unknown: Gate };

type Trigger =
  /** Today's settings files hold a fact of this kind about the declaration. */
  | { fact: string; when?: (subject: Case, fact: Fact) => boolean }
  /** The occasion ended this way instead of being raised. */
  | { fate: string }
  /** Judges today's settings; a recorded run outranks it. */
  | { settings: (subject: Case & { declaration: Declaration }) => Trip | undefined }
  /** Judges the log, for an occasion without a run. */
  | { log: (subject: Case & { occasion: Occasion }) => Trip | undefined }
  /** Explains a raised event with no closed gate and no run. The first that applies is taken. */
  | { silence: (subject: Case & { occasion: Occasion }) => Trip | undefined }
  /** Judges a run. The first that applies at each gate is taken. */
  | { run: (run: Run) => Trip | undefined };

export type Rule = { id: string; gate: Gate; cause: Cause | null } & Wording & Trigger;

/** One way in which a gate closes. The id is `common/…` or `<host>/…`. */
export function defineRule(id: string, definition: Outcome & Wording & Trigger): Rule {
  const outcome =
    'cause' in definition
      ? { gate: gateOf(definition.cause), cause: definition.cause }
      : { gate: definition.unknown, cause: null };
  return { id, isExpected: outcome.cause === null, ...definition, ...outcome };
}

/** All that the engine knows of a host. */
export interface HostRules {
  id: string;
  name: string;
  /** The versions on which the rules were checked against real recordings. */
  verifiedOn: readonly string[];
  events: readonly EventContract[];
  rules: readonly Rule[];
  /** How to make the host record a run next time, as sentences. */
  captureAdvice: string;
  /** The part of the host that answers for each gate, for the evidence ledger. */
  components: Record<Gate, string>;
  /** What none of the host's files can show, as noun phrases. */
  blindSpots: readonly string[];
  matches(declaration: Declaration, subject: string, event: string): boolean;
}

export function findFact(
  facts: readonly Fact[] | undefined,
  kind: string,
  test?: (values: Values, fact: Fact) => unknown,
): Fact | undefined {
  return facts?.find((fact) => fact.kind === kind && (!test || test(fact.values ?? {}, fact)));
}

export function tripOn(fact: Fact | undefined): Trip | undefined {
  return fact && { evidence: [fact], values: fact.values };
}

/** The test of a run about which the parser noted this fact. */
export const noted =
  (kind: string, test?: (values: Values) => unknown) =>
  ({ facts }: Run): Trip | undefined =>
    tripOn(findFact(facts, kind, test));

/** For a host in which no gate can be told from another. */
export const oneComponent = (name: string): HostRules['components'] =>
  Object.fromEntries(GATES.map((gate) => [gate, name])) as HostRules['components'];
