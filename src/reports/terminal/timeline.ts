import type { Footing, TimelineEvent } from '../../model/schemas.js';
import { count } from '../../model/wording.js';
import { Clock } from '../clock.js';
import { describeEvent, shortId } from '../phrases.js';
import { plain } from '../plain-text.js';
import { writeFooting, writeWarnings } from './parts.js';
import { Screen, type ScreenOptions, type Tone } from './screen.js';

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
        const tone: Tone | undefined = event.cause
          ? 'failed'
          : event.kind.startsWith('hook.')
            ? 'bold'
            : /^(?:state|history)\./.test(event.kind)
              ? 'dim'
              : undefined;
        const file = files.length > 1 ? `#${files.indexOf(event.source.file) + 1}:` : '';
        return [
          { text: clock.precise(event.at) },
          { text: event.session ? `${shortId(event.session)}${event.turn ? `/${event.turn}` : ''}` : '' },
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
