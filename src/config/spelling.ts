/** The known key that `key` is probably a slip for. Case and separators do not count as differences. */
export function closestKey(key: string, known: readonly string[]): string | undefined {
  const typed = fold(key);
  return known
    .map((candidate) => ({ candidate, edits: editDistance(typed, fold(candidate)) }))
    .filter(({ candidate, edits }) => edits <= (candidate.length < 8 ? 1 : 2))
    .sort((a, b) => a.edits - b.edits)[0]?.candidate;
}

export function didYouMean(key: string): string {
  return `is not a known key. Did you mean "${key}"?`;
}

function fold(key: string): string {
  return key.toLowerCase().replace(/[\s_-]/g, '');
}

/** Insertions, deletions, replacements and swaps of neighbours each count as one edit. */
function editDistance(a: string, b: string): number {
  const width = b.length + 1;
  const table: number[] = [];
  const at = (i: number, j: number): number => table[i * width + j] as number;
  for (let i = 0; i <= a.length; i++) {
    for (let j = 0; j <= b.length; j++) {
      if (i === 0 || j === 0) {
        table.push(i + j);
        continue;
      }
      const replace = at(i - 1, j - 1) + (a[i - 1] === b[j - 1] ? 0 : 1);
      const swapped = i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1];
      table.push(
        Math.min(replace, at(i - 1, j) + 1, at(i, j - 1) + 1, swapped ? at(i - 2, j - 2) + 1 : replace),
      );
    }
  }
  return at(a.length, b.length);
}
