import { lastStep, type Occasion, type Process, type Run } from '../model/activity.js';
import type { Fact } from '../model/evidence.js';
import type { Hook } from '../model/hooks.js';
import { appendTo, countLeading } from '../model/lists.js';

export interface PastRun {
  run: Run;
  occasion: Occasion;
}

/** When and where each hook has run, which shows what the settings were at other times. */
export class RunHistory {
  private readonly all = new Map<string, PastRun[]>();
  private readonly subjects = new Map<string, Set<string | undefined>>();
  private readonly byProcess = new Map<string, Map<Process | undefined, PastRun[]>>();

  constructor(occasions: readonly Occasion[]) {
    for (const occasion of occasions)
      for (const run of occasion.runs) appendTo(this.all, run.hook.key, { run, occasion });
    for (const runs of this.all.values()) runs.sort((a, b) => a.run.start.at - b.run.start.at);
  }

  /** Every run of the hook, in time order. */
  runsOf(hook: Hook): readonly PastRun[] {
    return this.all.get(hook.key) ?? [];
  }

  /** The hook's first run after this time. */
  nextRun(hook: Hook, at: number): PastRun | undefined {
    const runs = this.runsOf(hook);
    return runs[countLeading(runs, ({ run }) => run.start.at <= at)];
  }

  /** The tool names, sources and the like for which the hook is seen to run. */
  subjectsOf(hook: Hook): Set<string | undefined> {
    if (!this.subjects.has(hook.key))
      this.subjects.set(hook.key, new Set(this.runsOf(hook).map(({ occasion }) => occasion.subject)));
    return this.subjects.get(hook.key)!;
  }

  runsIn(hook: Hook, process: Process | undefined): readonly PastRun[] {
    let index = this.byProcess.get(hook.key);
    if (!index) {
      this.byProcess.set(hook.key, (index = new Map<Process | undefined, PastRun[]>()));
      for (const past of this.runsOf(hook)) appendTo(index, past.occasion.process, past);
    }
    return (process && index.get(process)) ?? [];
  }

  /** The latest earlier run by the same process, with no change of settings since: proof that the hook was loaded. */
  loadedBy(hook: Hook, occasion: Occasion): PastRun | undefined {
    const { at } = lastStep(occasion);
    const earlier = this.runsIn(hook, occasion.process).findLast(({ run }) => run.start.at <= at);
    return earlier && !changeBetween(occasion, earlier.run.start.at, at) ? earlier : undefined;
  }
}

export function changeBetween({ config }: Occasion, from: number, to: number): Fact | undefined {
  return config.changes.find(({ at }) => at! > from && at! <= to);
}
