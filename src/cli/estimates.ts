import { count } from "../report/wording.js";
import type { Interval } from "../study/statistics/types.js";

export function figure(value: number | undefined, digits: number = 4): string {
  if (value === undefined) return "-";
  return Math.abs(value) >= 10 ** (digits - 1) ? count(value) : String(Number(value.toPrecision(digits)));
}

export function withInterval(
  value: number,
  interval: Interval | null,
  show: (value: number) => string = figure,
): string {
  return interval ? `${show(value)} [${show(interval.low)}, ${show(interval.high)}]` : show(value);
}
