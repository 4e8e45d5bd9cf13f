/** Interpolates between the two nearest ranks. */
export function quantile(sorted: Float64Array, fraction: number): number {
  const rank = (sorted.length - 1) * fraction;
  const below = sorted[Math.floor(rank)] ?? Number.NaN;
  const above = sorted[Math.ceil(rank)] ?? Number.NaN;
  return below + (above - below) * (rank % 1);
}

export const median = (values: readonly number[]): number => quantile(Float64Array.from(values).sort(), 0.5);
