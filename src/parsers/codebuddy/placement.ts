import type { Occasion } from '../../model/activity.js';
import type { Hook } from '../../model/hooks.js';
import { preferring } from '../../model/lists.js';
import { assignRun, settleTie, type Slot } from '../../timeline/ties.js';
import { meetsCondition } from '../common/patterns.js';
import { EVENTS, matches } from './contracts.js';
import type { LiveRun, Workspace } from './state.js';

// The second half of attribution. Once a run's dispatches are closed, their occasions are known, and it joins one.

const HAS_SUBJECT = new Set(EVENTS.filter(({ subject }) => subject).map(({ name }) => name));
/** Facts that do not keep the host from trying a hook. */
const HARMLESS_FACTS = /^(?:once|script-)/;

/** Whether today's settings would have the host pick this hook for the subject. */
export function wouldMatch(hook: Hook, subject: string | undefined, tool?: string, input?: string): boolean {
  return hook.declarations.some((declaration) => {
    if (subject !== undefined && HAS_SUBJECT.has(hook.event) && !matches(declaration, subject)) return false;
    return !declaration.condition || tool === undefined || meetsCondition(declaration.condition, tool, input) !== false;
  });
}

export function placeRun(live: LiveRun): void {
  const { workspace } = live.process;
  const declared = workspace.commands.declaredAs(live.command);
  const possible: Occasion[] = [];
  for (const { occasion, findOccasions } of live.dispatches)
    possible.push(...(occasion ? [occasion] : (findOccasions?.(live) ?? [])));
  const occasions = preferring(possible, ({ event, subject, tool, toolInput }) =>
    declared.some((hook) => hook.event === event && wouldMatch(hook, subject, tool, toolInput)),
  );
  const [occasion] = occasions;
  if (!occasion) return;

  const slots = occasions.length === 1 ? slotsIn(occasion, live) : [];
  if (slots.length === 1) {
    assignRun(live.run, slots[0]!);
    // A push leaves room for sixteen more, and occasions are kept to the end.
    occasion.runs = occasion.runs.slice();
    if (declared.length === 0)
      workspace.knownEvents.set(
        live.command,
        (workspace.knownEvents.get(live.command) ?? new Set<string>()).add(occasion.event),
      );
  } else joinTie(workspace, live, occasions);
  describeEvents(live, occasions);
}

function slotsIn(occasion: Occasion, { process: { workspace }, command, type }: LiveRun): Slot[] {
  let hooks = workspace.commands.declaredAs(command).filter(({ event }) => event === occasion.event);
  if (hooks.length === 0) return [{ occasion, hook: workspace.builder.observe(occasion.event, command, type) }];
  hooks = preferring(hooks, ({ declarations }) =>
    declarations.some(
      ({ facts, scope, owner }) =>
        facts.every(({ kind }) => HARMLESS_FACTS.test(kind)) &&
        (scope !== 'agent' || owner === occasion.session?.agent),
    ),
  );
  return preferring(hooks, (hook) => wouldMatch(hook, occasion.subject, occasion.tool, occasion.toolInput)).map(
    (hook) => ({ occasion, hook }),
  );
}

function joinTie({ ties, timeline }: Workspace, live: LiveRun, occasions: Occasion[]): void {
  if (!timeline.keepsOccasions) return;
  const tie = ties
    .slice(-20)
    .find((other) => other.command === live.command && occasions.some((occasion) => other.occasions.has(occasion)));
  if (!tie) return void ties.push({ command: live.command, runs: [live], occasions: new Set(occasions) });
  tie.runs.push(live);
  for (const occasion of occasions) tie.occasions.add(occasion);
}

/** Left to the end, when the rest of the log has shown which events each undeclared command serves. */
export function settleTies({ ties, knownEvents }: Workspace): void {
  for (const { command, runs, occasions } of ties.splice(0)) {
    let candidates = [...occasions];
    if (runs.length < candidates.length)
      candidates = preferring(candidates, ({ event }) => knownEvents.get(command)?.has(event));
    if (runs.length < candidates.length)
      candidates = preferring(candidates, ({ subject }) => subject !== 'auth_success');
    let slots = candidates.flatMap((occasion) => slotsIn(occasion, runs[0]!));
    if (runs.length < slots.length)
      slots = preferring(slots, ({ occasion, hook }) => !occasion.runs.some((run) => run.hook === hook));
    settleTie(
      runs.map(({ run }) => run),
      slots,
    );
  }
}

/** Tells the run's events whatever all its possible occasions agree on. */
function describeEvents({ spawnEvent, endEvent }: LiveRun, occasions: Occasion[]): void {
  if (!spawnEvent) return;
  const agreed = <Value>(read: (occasion: Occasion) => Value): Value | undefined => {
    const value = read(occasions[0]!);
    return occasions.every((occasion) => read(occasion) === value) ? value : undefined;
  };
  for (const event of endEvent ? [spawnEvent, endEvent] : [spawnEvent]) {
    event.session = agreed(({ session }) => session?.id);
    event.turn = agreed(({ turn }) => turn);
    event.fields.event = agreed((occasion) => occasion.event);
    event.fields.tool = agreed(({ tool }) => tool);
  }
}
