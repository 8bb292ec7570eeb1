import { dirname, join, resolve, sep } from 'node:path';
import type { Place } from '../../model/evidence.js';
import { isWithin } from '../../model/path-text.js';
import { statOf } from '../../sources/files.js';
import type { Home } from '../../sources/home.js';
import { child, type SettingsFile } from '../common/settings-tree.js';

export const FOLDER_NAME = '.claude';

export function configFolder(home: Home): string {
  return home.variable('CLAUDE_CONFIG_DIR') ?? join(home.folder, FOLDER_NAME);
}

/** The folders above a project and below the home, nearest first. */
export function parentsOf(project: string, home: Home | undefined): string[] {
  const parents: string[] = [];
  const top = home && resolve(home.folder);
  for (let folder = join(project, '..'); resolve(folder) !== dirname(resolve(folder)); folder = join(folder, '..')) {
    if (top === undefined || `${top}${sep}`.startsWith(`${resolve(folder)}${sep}`)) break;
    parents.push(folder);
  }
  return parents;
}

/** The folder above the project whose local settings apply too: the root of its Git repository. */
export function repositoryRoot(project: string, home: Home | undefined): string | undefined {
  const parents = parentsOf(project, home);
  const root = [project, ...parents].find((folder) => statOf(join(folder, '.git')));
  // A copy of a home often comes without .git, so the file gets the benefit of the doubt.
  return (
    root ??
    (home?.isWhole ? undefined : parents.find((folder) => statOf(join(folder, FOLDER_NAME, 'settings.local.json'))))
  );
}

/** Where `.claude.json` shows that neither the project nor a folder above it is trusted. */
export function findDistrust(
  state: SettingsFile | undefined,
  home: Home,
  project: string,
  logged?: string,
): Place | undefined {
  if (!state || state.fault) return undefined;
  const projects = child(state.root, 'projects');
  const entries = (projects?.children ?? []).filter(({ key = '' }) => {
    const located = home.locate(key);
    return (
      isWithin(logged, key) ||
      isWithin(resolve(project), key) ||
      isWithin(resolve(project), located && resolve(located))
    );
  });
  const answers = entries.map((entry) => child(entry, 'hasTrustDialogAccepted'));
  if (answers.some((answer) => answer?.value === true)) return undefined;
  return { file: state.file, line: (answers.at(-1) ?? projects)?.line };
}
