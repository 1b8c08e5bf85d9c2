export function sum(values: ArrayLike<number>): number {
  let total = 0;
  for (let at = 0; at < values.length; at++) total += values[at];
  return total;
}

/** The total of one count, over the reports of several workers. */
export function sumOf<Name extends string>(reports: readonly Readonly<Record<Name, number>>[], name: Name): number {
  return sum(reports.map((report) => report[name]));
}
