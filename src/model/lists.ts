/** How many items pass, in a list whose passing items all come first. It searches by halves. */
export function countLeading<Item>(items: readonly Item[], test: (item: Item) => boolean): number {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (test(items[middle]!)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The items that pass, or all of them if none does. */
export function preferring<Item>(items: Item[], test: (item: Item) => unknown): Item[] {
  if (items.length < 2) return items;
  const passing = items.filter(test);
  return passing.length > 0 ? passing : items;
}

export function medianOf(sorted: readonly number[]): number {
  const middle = (sorted.length - 1) / 2;
  return (sorted[Math.floor(middle)]! + sorted[Math.ceil(middle)]!) / 2;
}

export function appendTo<Key, Item>(lists: Map<Key, Item[]>, key: Key, item: Item): void {
  if (!lists.get(key)?.push(item)) lists.set(key, [item]);
}
