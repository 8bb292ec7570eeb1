import { homedir } from 'node:os';
import type { RunsResult } from '../model/run-schemas.js';
import { runsFolder } from '../sources/run-layout.js';
import { findRun, listRuns } from '../sources/run-records.js';
import { checkOverrides, openHome } from './locations.js';
import { maskCommonSecrets } from './masking.js';
import type { InputOptions } from './options.js';

export type RunsOptions = Pick<InputOptions, 'home' | 'run' | 'showSecrets'>;

/** The records that `run` has made, the latest first; or only the one that `run` names. */
export function runs(options: RunsOptions = {}): Promise<RunsResult> {
  return Promise.resolve().then(() => {
    checkOverrides(options);
    const folder = runsFolder(openHome(options.home ?? homedir()));
    const found = options.run === undefined ? listRuns(folder) : { runs: [findRun(options.run, folder)], warnings: [] };
    return maskCommonSecrets<RunsResult>({ schemaVersion: 1, folder, ...found }, options);
  });
}
