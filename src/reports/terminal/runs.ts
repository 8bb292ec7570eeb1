import type { RunRecord, RunsResult } from '../../model/run-schemas.js';
import { count, formatDuration } from '../../model/wording.js';
import { Clock } from '../clock.js';
import { plain } from '../plain-text.js';
import { describeCommand, describeRunEnd, durationOfRun, RUN_TONES, shortRunId } from '../run-phrases.js';
import { writeWarnings } from './parts.js';
import { Screen, type ScreenOptions } from './screen.js';

export function renderRuns(result: RunsResult, limit: number, options: ScreenOptions): string {
  const screen = new Screen(options);
  const clock = new Clock({ zone: { name: 'local time', origin: 'local' }, span: null });
  const { runs, folder } = result;
  writeWarnings(screen, result);
  if (runs.length === 0) screen.paragraph('No run is recorded. Make one with: hookwhy run -- HOST ARGS');
  else
    screen.table(
      ['id', 'started', 'state', 'took', 'command'],
      runs
        .slice(0, limit)
        .map((run) => [
          { text: shortRunId(run.id) },
          { text: clock.format(run.startedAt, 'yyyy-MM-dd HH:mm') },
          { text: run.state, tone: RUN_TONES[run.state] },
          { text: formatDuration(durationOfRun(run)) },
          { text: describeCommand(run.command) },
        ]),
      { flexible: [4], right: [3] },
    );
  screen.raw();
  if (runs.length > limit)
    screen.paragraph(`The latest ${limit} of ${count(runs.length, 'run')}; raise --limit for more.`, '', 'dim');
  screen.raw(screen.paint(`Records are in ${plain(folder)}`, 'dim'));
  return screen.toString();
}

/** How a run ended, and where its record is. */
export function renderRunEnd(run: RunRecord, options: ScreenOptions): string {
  const screen = new Screen(options);
  const who = [run.host, run.hostVersion].filter(Boolean).join(' ');
  screen.paragraph(
    `${who}: ${describeRunEnd(run)}.`,
    `${screen.paint(run.state.toUpperCase(), RUN_TONES[run.state])}  `,
    'bold',
  );
  screen.raw(screen.paint(plain(run.folder), 'dim'));
  screen.paragraph(`Ask more of it with --run ${shortRunId(run.id)}, or --run last.`, '', 'dim');
  return screen.toString();
}
