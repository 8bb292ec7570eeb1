import { type Command, Option } from 'commander';
import { timeline, type TimelineEvent, type TimelineOptions } from '../index.js';
import { chromeTrace } from '../reports/chrome-trace.js';
import { csv, type EventFormat, jsonLines } from '../reports/event-formats.js';
import { plain } from '../reports/plain-text.js';
import { readsLogs, screenOptions, wholeNumber, withExamples, write, writeJson } from './shared.js';

interface Flags extends TimelineOptions {
  format: string;
  kind?: string[];
  limit: number;
  json?: boolean;
}

const STREAMED: Record<string, () => EventFormat> = { jsonl: jsonLines, csv, trace: chromeTrace };

export function addTimeline(program: Command): void {
  const command = readsLogs(program.command('timeline').description('list what happened, event by event'))
    .addOption(
      new Option('--format <format>', 'all but the table stream every event, in source order')
        .choices(['table', ...Object.keys(STREAMED)])
        .default('table'),
    )
    .option(
      '--kind <kinds>',
      'only these kinds or families, such as hook,timer.expired',
      (text: string, earlier: string[] = []) => [...earlier, ...text.split(/[\s,]+/).filter(Boolean)],
    )
    .option('--hook <text>', 'only the events of hooks whose command contains this')
    .option('--limit <n>', 'how many of the latest events the table or --json holds', wholeNumber, 500)
    .addOption(new Option('--json', 'print one JSON document').conflicts('format'))
    .action((paths: string[], flags: Flags) => {
      const options = { ...flags, paths, kinds: flags.kind };
      const format = STREAMED[flags.format];
      return format ? stream(options, format()) : showLatest(options);
    });
  withExamples(
    command,
    'timeline --session last',
    'timeline --kind hook,timer --since 14:00',
    'timeline --format csv > events.csv',
    'timeline --format trace > trace.json   # for ui.perfetto.dev',
  );
}

async function stream(options: TimelineOptions, format: EventFormat): Promise<void> {
  // The head waits for the first batch, so that bad input leaves standard output empty.
  let { head } = format;
  const { warnings } = await timeline(options, (events) => {
    const text = head + events.map((event) => format.row(event)).join('');
    head = '';
    return write(text);
  });
  await write(head + (format.tail?.() ?? ''));
  for (const note of warnings) process.stderr.write(`hookwhy: ${plain(note)}\n`);
}

async function showLatest(options: Flags): Promise<void> {
  const keepLatest = (list: TimelineEvent[]): TimelineEvent[] =>
    list.sort((a, b) => (a.at < b.at ? -1 : Number(a.at > b.at))).slice(-options.limit);
  let kept: TimelineEvent[] = [];
  let total = 0;
  const footing = await timeline(options, (events) => {
    total += events.length;
    kept = kept.concat(events);
    if (kept.length > 4 * options.limit) kept = keepLatest(kept);
  });
  kept = keepLatest(kept);
  if (options.json) await writeJson({ ...footing, events: kept, omittedEvents: total - kept.length });
  else
    await write(
      (await import('../reports/terminal/timeline.js')).renderTimeline(kept, total, footing, screenOptions()),
    );
}
