import { countLeading } from '../../model/lists.js';
import type { SwimlaneItem } from '../../model/schemas.js';

/** Gaps much longer than this all get about the same width. */
const KNEE_MS = 15;

/**
 * An elastic time axis from 0 to 1. Each gap between neighbouring moments is as wide as the logarithm of its length,
 * so that a burst of milliseconds and a wait of minutes are legible side by side.
 */
export class TimeScale {
  readonly times: number[];
  readonly positions: number[] = [0];

  constructor(moments: Iterable<number>) {
    this.times = [...new Set(moments)].sort((a, b) => a - b);
    if (this.times.length < 2) this.times = [this.times[0] ?? 0, (this.times[0] ?? 0) + 1];
    let total = 0;
    for (let index = 1; index < this.times.length; index++)
      this.positions.push((total += Math.log1p((this.times[index]! - this.times[index - 1]!) / KNEE_MS)));
    this.positions = this.positions.map((position) => position / total);
  }

  positionOf(time: number): number {
    return interpolate(this.times, this.positions, time);
  }

  timeAt(position: number): number {
    return interpolate(this.positions, this.times, position);
  }

  /** The stretches of a second or more in which nothing starts or ends. */
  waits(): { from: number; to: number; ms: number }[] {
    return this.times.slice(1).flatMap((time, index) => {
      const ms = time - this.times[index]!;
      return ms >= 1000 ? [{ from: this.positions[index]!, to: this.positions[index + 1]!, ms }] : [];
    });
  }
}

export const momentsOf = (items: readonly SwimlaneItem[]): number[] => items.flatMap(({ from, to }) => [from, to]);

function interpolate(inputs: number[], outputs: number[], input: number): number {
  const reached = countLeading(inputs, (each) => each <= input);
  const high = Math.min(Math.max(reached, 1), inputs.length - 1);
  const low = Math.max(0, high - 1);
  const share = Math.max(0, Math.min(1, (input - inputs[low]!) / (inputs[high]! - inputs[low]!)));
  return outputs[low]! + share * (outputs[high]! - outputs[low]!);
}
