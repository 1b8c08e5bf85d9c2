import type { Interval } from "../study/statistics/types.js";
import { type ChartSpec, quantity, SHORT_LABELS } from "./chart.js";
import { html, type Markup, numeral } from "./html.js";

/** A figure, with its confidence interval in small type. */
export function withInterval(value: number | undefined, interval: Interval | null | undefined): Markup {
  return html`${numeral(value)}${interval && html` <small>[${numeral(interval.low)}, ${numeral(interval.high)}]</small>`}`;
}

/** A row for `estimateLayers`. No quantity here is negative, so an interval is drawn down to the axis at most. */
export function estimateRow(series: string, x: number | string, y: number, interval: Interval | null): ChartSpec {
  return { series, x, y, ...(interval && { low: Math.max(interval.low, 1e-12), high: interval.high }) };
}

/** Points with error bars. The chart gives the x axis and the colours. */
export function estimateLayers(yTitle: string, y: ChartSpec = {}): ChartSpec[] {
  return [
    { mark: { type: "point", filled: true, opacity: 1, size: 42 }, encoding: { y: quantity("y", yTitle, y) } },
    {
      transform: [{ filter: "isValid(datum.low)" }],
      mark: { type: "rule", strokeWidth: 1.4 },
      encoding: { y: quantity("low", yTitle, y), y2: { field: "high" } },
    },
  ];
}

/** The same, joined by lines. */
export function curveLayers(yTitle: string, y: ChartSpec = {}): ChartSpec[] {
  return [{ mark: "line", encoding: { y: quantity("y", yTitle, y) } }, ...estimateLayers(yTitle, y)];
}

/** A logarithmic axis over these values, marked at 1, 2 and 5, or only at powers of ten if it is long. */
export function logAxis(values: readonly number[]): ChartSpec {
  const [low, high] = [Math.min(...values) / 1.25, Math.max(...values) * 1.25];
  const ticks: number[] = [];
  for (let power = Math.floor(Math.log10(low)); power <= Math.log10(high); power++) {
    const digits = high / low > 500 ? [1] : high / low > 6 ? [1, 2, 5] : [1, 1.5, 2, 3, 4, 5, 6, 8];
    ticks.push(...digits.map((digit) => Number(`${digit}e${power}`)));
  }
  const axis = {
    values: ticks.filter((tick) => tick >= low && tick <= high),
    ...SHORT_LABELS,
  };
  return { scale: { type: "log", domain: [low, high], nice: false, clamp: true }, axis };
}
