import type { Footing, TimelineEvent } from '../../model/schemas.js';
import { count } from '../../model/wording.js';
import { Clock } from '../clock.js';
import { describeEvent, sessionAndTurn } from '../phrases.js';
import { plain } from '../plain-text.js';
import { writeFooting, writeWarnings } from './parts.js';
import { fit, pad, Screen, type ScreenOptions, type Tone, widthOf } from './screen.js';

/** `events` are the latest of `total`, in time order. */
export function renderTimeline(
  events: TimelineEvent[],
  total: number,
  footing: Footing,
  options: ScreenOptions,
): string {
  const screen = new Screen(options);
  const clock = new Clock(footing);
  writeWarnings(screen, footing);
  if (events.length === 0) screen.paragraph('No event matches.');
  const files = [...new Set(events.map(({ source }) => source.file))];
  const dates = events.map(({ at }) => clock.date(at));

  for (const date of new Set(dates)) {
    const rows = events
      .filter((_, index) => dates[index] === date)
      .map((event) => {
        const tone = toneOf(event);
        const file = files.length > 1 ? `#${files.indexOf(event.source.file) + 1}:` : '';
        return [
          { text: clock.precise(event.at) },
          { text: sessionAndTurn(event) },
          { text: event.kind, tone },
          { text: describeEvent(event), tone },
          { text: `${file}${event.source.line ?? ''}`, tone: 'dim' as Tone },
        ];
      });
    screen.table([date, 'session/turn', 'event', 'details', 'line'], rows, { flexible: [3], right: [4] });
    screen.raw();
  }
  files.forEach((file, index) =>
    screen.raw(screen.paint(`${files.length > 1 ? `#${index + 1}` : 'Lines of'} ${plain(file)}`, 'dim')),
  );
  if (total > events.length)
    screen.paragraph(
      `These are the latest ${events.length} of ${count(total, 'event')}. Narrow them with --kind, --session or --since, or raise --limit.`,
    );
  writeFooting(screen, footing, clock);
  return screen.toString();
}

function toneOf({ cause, kind }: TimelineEvent): Tone | undefined {
  if (cause) return 'failed';
  return kind.startsWith('hook.') ? 'bold' : /^(?:state|history)\./.test(kind) ? 'dim' : undefined;
}

/** Draws events as they come. Later ones are not known, so the columns are fixed, and each change of file or day gets a line. */
export function followingRenderer(options: ScreenOptions): (events: TimelineEvent[], footing: Footing) => string {
  let heading = '';
  const files = new Map<string, number>();
  return (events, footing) => {
    const screen = new Screen(options);
    const clock = new Clock(footing);
    for (const event of events) {
      const { file, line = '' } = event.source;
      if (heading !== clock.date(event.at))
        screen.paragraph(`${(heading = clock.date(event.at))} (${footing.zone.name})`, '', 'dim');
      if (!files.has(file)) screen.raw(screen.paint(`#${files.set(file, files.size + 1).size} ${plain(file)}`, 'dim'));
      const lead = `${clock.precise(event.at)} ${pad(plain(sessionAndTurn(event)), 11)} `;
      const place = ` #${files.get(file)}:${line}`;
      const room = Math.max(10, screen.width - widthOf(lead + place));
      const text = fit(`${pad(event.kind, 15)} ${plain(describeEvent(event))}`, room);
      screen.raw(lead + screen.paint(pad(text, room), toneOf(event)) + screen.paint(place, 'dim'));
    }
    return events.length > 0 ? screen.toString() : '';
  };
}
