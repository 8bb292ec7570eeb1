import { appendTo } from '../model/lists.js';
import type { TimelineEvent } from '../model/schemas.js';
import { hookName } from '../model/wording.js';
import type { EventFormat } from './event-formats.js';
import { toJson } from './plain-text.js';

/** Chrome's trace format, which Perfetto opens: a process for each session, and a slice for each thing that starts and ends. */
export function chromeTrace(): EventFormat {
  const ids = new Map<string, number>();
  const open = new Map<string, TimelineEvent[]>();
  let [written, sliceCount] = [0, 0];
  const emit = (record: object): string => (written++ > 0 ? ',\n' : '') + toJson(record);
  const microseconds = ({ at }: TimelineEvent): number => Date.parse(at) * 1000;

  function write(
    event: TimelineEvent,
    family: string,
    name: string,
    from = microseconds(event),
    to?: number,
    end?: TimelineEvent,
  ): string {
    const owner =
      family === 'process' || family === 'prewarm' || !event.session
        ? (event.process ?? event.host)
        : `session ${event.session}`;
    let text = '';
    if (!ids.has(owner))
      text = emit({ ph: 'M', name: 'process_name', pid: ids.set(owner, ids.size + 1).size, args: { name: owner } });
    const common = {
      name,
      cat: family,
      pid: ids.get(owner),
      tid: ids.get(owner),
      args: { ...event, ...end, source: event.source, endSource: end?.source },
    };
    // Hooks and tools overlap without nesting, which only async slices can show.
    const id2 = { local: `0x${(++sliceCount).toString(16)}` };
    if (to === undefined) return text + emit({ ...common, ph: 'i', s: 'p', ts: from });
    return (
      text +
      emit({ ...common, id2, ph: 'b', ts: from }) +
      emit({ name, cat: family, pid: common.pid, tid: common.tid, id2, ph: 'e', ts: Math.max(from, to) })
    );
  }

  return {
    head: '{"displayTimeUnit":"ms","traceEvents":[\n',
    row(event) {
      const [family = '', phase] = event.kind.split('.');
      if (family === 'timer')
        return write(
          event,
          family,
          event.kind,
          microseconds(event) - Number(event.durationMs) * 1000,
          microseconds(event),
        );
      if (!['hook', 'tool', 'task', 'turn', 'history', 'process', 'state'].includes(family))
        return write(event, family, event.kind);
      const key = JSON.stringify([
        family,
        family === 'process' ? event.process : event.session,
        event.pid ?? event.callId ?? event.task ?? event.hook ?? event.tool,
        family === 'turn' && event.turn,
      ]);
      const starts = phase === 'started' || phase === 'spawned';
      const begun = starts ? undefined : open.get(key)?.shift();
      if (open.get(key)?.length === 0) open.delete(key);
      if (starts || (family === 'state' && event.to !== 'idle')) appendTo(open, key, event);
      if (begun)
        return write(
          begun,
          family,
          sliceName(begun),
          microseconds(begun),
          microseconds(event),
          family === 'state' ? undefined : event,
        );
      return !starts && family !== 'state' ? write(event, family, event.kind) : '';
    },
    tail: () =>
      `${[...open.values()]
        .flat()
        .map((event) => write(event, event.kind.split('.')[0]!, `${sliceName(event)} (no end logged)`))
        .join('')}\n]}\n`,
  };
}

function sliceName(event: TimelineEvent): string {
  const [family] = event.kind.split('.');
  const detail =
    family === 'hook' ? hookName(String(event.hook)) : family === 'turn' ? event.turn : (event.tool ?? event.task);
  return typeof detail === 'string' || typeof detail === 'number'
    ? `${family} ${detail}`
    : family === 'state'
      ? `state ${String(event.to)}`
      : family!;
}
