import { tzOffset } from '@date-fns/tz/tzOffset';
import { InputError } from '../model/errors.js';

const MINUTE_MS = 60_000;
const QUARTER_HOUR_MS = 15 * MINUTE_MS;
const DAY_MS = 86_400_000;
const FIXED_OFFSET = /^(?:UTC|GMT)?([+-])(\d{1,2})(?::?(\d\d))?$/i;

/** A time zone. A "wall" time is a clock reading, held as the epoch milliseconds it would be in UTC. */
export class Zone {
  private readonly offsets = new Map<number, number>();

  private constructor(
    private label: string | undefined,
    /** `option`: the user named it. `files`: the evidence reveals it. `local`: this machine's, for want of better. */
    readonly origin: 'option' | 'files' | 'local',
    private readonly lookUp: (at: number) => number,
  ) {}

  static local(origin: Zone['origin'] = 'local'): Zone {
    return new Zone(undefined, origin, (at) => -new Date(at).getTimezoneOffset() * MINUTE_MS);
  }

  static named(name: string, origin: Zone['origin'] = 'option'): Zone {
    const [, sign, hours, minutes = '0'] = FIXED_OFFSET.exec(name) ?? [];
    if (name === 'UTC') return Zone.fixed(0, origin);
    if (sign && Number(hours) <= 14 && Number(minutes) < 60) {
      return Zone.fixed(Number(`${sign}1`) * (Number(hours) * 60 + Number(minutes)) * MINUTE_MS, origin);
    }
    try {
      const { timeZone } = new Intl.DateTimeFormat('en', { timeZone: name }).resolvedOptions();
      return new Zone(timeZone, origin, (at) => tzOffset(timeZone, new Date(at)) * MINUTE_MS);
    } catch {
      throw new InputError(
        `--tz: "${name}" is not a time zone. Use a name such as Asia/Shanghai, or an offset such as +08:00.`,
      );
    }
  }

  /** The zone in which the clock read about `wall` at the moment `at`. The local one knows daylight saving, so it is preferred. */
  static revealedBy(wall: number, at: number): Zone | undefined {
    const offset = Math.round((wall - at) / QUARTER_HOUR_MS) * QUARTER_HOUR_MS;
    if (Math.abs(wall - at - offset) > 2 * MINUTE_MS || Math.abs(offset) > 14 * 60 * MINUTE_MS) return undefined;
    const local = Zone.local('files');
    return local.offsetAt(at) === offset ? local : Zone.fixed(offset, 'files');
  }

  private static fixed(offset: number, origin: Zone['origin']): Zone {
    const clock = new Date(Math.abs(offset)).toISOString().slice(11, 16);
    return new Zone(offset === 0 ? 'UTC' : `UTC${offset < 0 ? '-' : '+'}${clock}`, origin, () => offset);
  }

  /** The local zone's name is looked up on demand, as the first `Intl.DateTimeFormat` is slow to make. */
  get name(): string {
    this.label ??= new Intl.DateTimeFormat().resolvedOptions().timeZone;
    return this.label || 'local time';
  }

  offsetAt(at: number): number {
    const bucket = Math.floor(at / QUARTER_HOUR_MS);
    let offset = this.offsets.get(bucket);
    if (offset === undefined) this.offsets.set(bucket, (offset = this.lookUp(bucket * QUARTER_HOUR_MS)));
    return offset;
  }

  toWall(at: number): number {
    return at + this.offsetAt(at);
  }

  /** When clocks go back, an hour of readings comes twice; `previous`, the time of the line before, picks between them. */
  toUtc(wall: number, previous?: number): number {
    const early = wall - this.offsetAt(wall - DAY_MS);
    const late = wall - this.offsetAt(wall + DAY_MS);
    if (early === late || this.toWall(late) !== wall) return early;
    if (this.toWall(early) !== wall) return late;
    return previous !== undefined && early < previous - 5 * MINUTE_MS ? late : early;
  }
}
