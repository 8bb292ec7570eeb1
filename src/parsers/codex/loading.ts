import type { Process } from '../../model/activity.js';
import { factAt, type Place, type Values } from '../../model/evidence.js';
import { REVIEW_BARS } from './contracts.js';
import type { Loadable, Settings } from './settings.js';
import type { Capture, SettingsEdit, Thread } from './threads.js';

/** The logged patches that touch these settings. */
export function noteEdits({ config, places }: Settings, edits: SettingsEdit[]): void {
  for (const edit of edits.toSorted((a, b) => a.at - b.at)) {
    const file = config.files.find((each) => places.names(edit.path, each));
    if (!file) continue;
    config.changes.push(factAt(edit, 'settings-changed', { path: edit.path, file }));
    const scope = `what a patch removed from ${file}`;
    if (/\bcommand\b/.test(edit.removed) && !config.unseen.includes(scope)) config.unseen.push(scope);
  }
}

/** A thread reads its hooks once. This notes which of today's handlers it cannot have had, and why. */
export function noteLoading(
  process: Process,
  { handlers, places }: Settings,
  thread: Thread,
  capture: Capture | undefined,
  edits: SettingsEdit[],
): void {
  const { facts } = process;
  const unload = (
    place: Place & { at?: number },
    reason: string,
    test: (handler: Loadable) => boolean,
    values?: Values,
  ): void => {
    for (const { hook, declaration } of handlers.filter(test))
      facts.push(factAt(place, `unloaded-${reason}`, { ...values, hook: hook.key, file: declaration.place.file }));
  };
  const isIn = (path: unknown, { declaration }: Loadable): boolean =>
    places.names(String(path), declaration.place.file);

  for (const fact of capture?.facts ?? []) {
    facts.push(fact);
    if (fact.kind === 'project-skipped') unload(fact, 'project', ({ declaration }) => declaration.scope === 'project');
    if (fact.kind === 'file-refused') unload(fact, 'file', (handler) => isIn(fact.values?.path, handler), fact.values);
  }
  for (const edit of edits) {
    if (edit.at <= process.first.at || !handlers.some((handler) => isIn(edit.path, handler))) continue;
    // The edit may be what moved or changed a reviewed hook.
    for (const bar of REVIEW_BARS.slice(1)) facts.push(factAt(edit, 'bar-in-doubt', { bar }));
    const isNew = (handler: Loadable): boolean => {
      const { command } = handler.hook;
      const quoted = JSON.stringify(command);
      const isOnlyUse =
        handlers.filter((other) => other.hook.command === command && isIn(edit.path, other)).length === 1;
      return isIn(edit.path, handler) && isOnlyUse && edit.added.includes(quoted) && !edit.removed.includes(quoted);
    };
    // The terminal UI can ask for a reload, and no file notes that.
    if (!thread.isTerminal) unload(edit, 'later', isNew);
  }
}
