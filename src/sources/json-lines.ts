import { type Line, readLines, type ReadOptions } from './lines.js';
import type { Source } from './source.js';

export type JsonObject = Record<string, unknown>;

export function asObject(value: unknown): JsonObject | undefined {
  return typeof value === 'object' && value !== null && !Array.isArray(value) ? (value as JsonObject) : undefined;
}

export function asArray(value: unknown): unknown[] {
  return Array.isArray(value) ? value : [];
}

export function asString(value: unknown): string | undefined {
  return typeof value === 'string' ? value : undefined;
}

export function asNumber(value: unknown): number | undefined {
  return typeof value === 'number' ? value : undefined;
}

export function parseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}

export interface JsonLinesOptions extends ReadOptions {
  /** A cheap test that spares uninteresting lines the JSON parser. */
  wants?: (line: Line) => boolean;
}

/** Calls `visit` for each object. Any other line is counted as not understood, except a half-written last one. */
export function readJsonLines(
  source: Source,
  visit: (record: JsonObject, line: number) => void,
  options: JsonLinesOptions = {},
): Promise<void> {
  return readLines(
    source,
    (line) => {
      const looksLikeObject = line.raw[line.start] === '{' && line.raw[line.end - 1] === '}';
      if (looksLikeObject && options.wants && !options.wants(line)) return void source.coverage.records++;
      const text = line.text().trim();
      const record = asObject(parseJson(text));
      if (record) {
        source.coverage.records++;
        line.isComplete = true;
        visit(record, line.number);
      } else if (text && line.isComplete) source.noteNotUnderstood(line.number);
    },
    options,
  );
}
