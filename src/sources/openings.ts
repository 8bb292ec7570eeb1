/**
 * Tells which of many known texts stands at a position, the longest first.
 * It hands back the caller's own entry: a matched substring would keep its whole chunk in memory.
 */
export class Openings<Entry extends { text: string }> {
  private readonly any: RegExp;
  private readonly byLength: (Entry[] | undefined)[] = [];

  /** `otherwise` is one opening that takes a pattern to describe, with its entry. */
  constructor(
    entries: Entry[],
    private readonly otherwise: [pattern: string, entry: Entry],
  ) {
    for (const entry of entries) (this.byLength[entry.text.length] ??= []).push(entry);
    const literals = entries
      .toSorted((a, b) => b.text.length - a.text.length)
      .map(({ text }) => text.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'));
    this.any = new RegExp([...literals, otherwise[0]].join('|'), 'y');
  }

  at(text: string, position: number): Entry | undefined {
    this.any.lastIndex = position;
    if (!this.any.test(text)) return undefined;
    const found = text.slice(position, this.any.lastIndex);
    for (const entry of this.byLength[found.length] ?? []) if (entry.text === found) return entry;
    return this.otherwise[1];
  }
}
