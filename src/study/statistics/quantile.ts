/** Interpolates between neighbouring values, as R and NumPy do by default. `valueAt` counts from the least, at 0. */
export function quantile(share: number, count: number, valueAt: (rank: number) => number): number {
  const rank = share * (count - 1);
  const below = valueAt(Math.floor(rank));
  return below + (rank % 1) * (valueAt(Math.ceil(rank)) - below);
}
