import type { Occasion } from '../model/activity.js';
import type { Config, Hook } from '../model/hooks.js';
import type { Judgement } from '../rules/engine.js';
import type { Investigation } from './investigation.js';

/** Judges each of the hooks on each occasion of its event, in its own project, that `isWanted`. */
export function judgeAll(
  investigation: Investigation,
  hooks: Map<Config, Hook[]>,
  isWanted: (occasion: Occasion) => boolean,
  visit: (judgement: Judgement) => void,
): void {
  const byEvent = new Map<Config, Map<string, Hook[]>>();
  for (const [config, list] of hooks) {
    const events = new Map<string, Hook[]>();
    for (const hook of list) events.set(hook.event, [...(events.get(hook.event) ?? []), hook]);
    byEvent.set(config, events);
  }
  for (const occasion of investigation.timeline.occasions) {
    const due = byEvent.get(occasion.config)?.get(occasion.event);
    if (!due || !isWanted(occasion)) continue;
    const engine = investigation.engineFor(occasion.config.host);
    for (const hook of due) visit(engine.judge(hook, occasion));
  }
}

export function noteSettingsInUse({ notes, timeline }: Investigation): void {
  const unseen = new Set(timeline.configs.flatMap((config) => config.unseen));
  if (timeline.configs.some(({ files }) => files.length > 0))
    notes.add('Settings are read as they are today; a recorded run outranks them.');
  if (unseen.size > 0)
    notes.add(`Not seen: ${[...unseen].slice(0, 4).join(', ')}. Use --home, --project or --settings to add them.`);
}
