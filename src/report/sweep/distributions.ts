import type { SweepScenario, SweepSummary } from "../../study/sweep/summary.js";
import { chart, quantity, SHORT_LABELS, seriesColor } from "../chart.js";
import { logAxis } from "../estimates.js";
import { html, type Markup, numeral, section } from "../html.js";
import { capped, contenderNoun, type Labeller, metricTitle } from "./labels.js";
import { failedTrials } from "./ranking.js";

const MAX_BOXES = 240;
const MAX_CHARTS = 24;

export async function distributionSection(summary: SweepSummary, label: Labeller): Promise<Markup | undefined> {
  const measured = summary.scenarios.filter(({ cells }) => cells.some(({ metrics }) => metrics[summary.metric]));
  if (measured.length === 0) return undefined;
  const [scenarios, omission] = capped(
    measured,
    Math.max(2, Math.min(MAX_CHARTS, Math.floor(MAX_BOXES / summary.contenders.length))),
  );
  const charts = await Promise.all(
    scenarios.map((scenario) =>
      boxPlot(summary, scenario, label(scenario.graph, scenario), scenarios.length > 2 ? 240 : 410),
    ),
  );
  return section(
    `Distributions by ${contenderNoun(summary)}`,
    "Best first. A box spans the quartiles and is cut at the median; the dot is the mean. The thick line runs from the " +
      `5th to the 95th percentile, and the thin one between the extremes.${omission}`,
    html`<div class="row">${charts}</div>`,
  );
}

function boxPlot(
  { metric, contenders }: SweepSummary,
  { cells }: SweepScenario,
  title: string,
  width: number,
): Promise<Markup> {
  const rows = cells.slice(0, MAX_BOXES).map((cell) => ({
    series: cell.contender,
    row: failedTrials(cell) > 0 ? `${cell.contender} (${numeral(failedTrials(cell))} failed)` : cell.contender,
    ...cell.metrics[metric],
  }));
  const values = rows.filter(({ count }) => count > 0);
  const [least, most] = [Math.min(...values.map(({ min }) => min)), Math.max(...values.map(({ max }) => max))];
  const isWide = least > 0 && most > 20 * least;
  const scale = isWide
    ? logAxis([least, most])
    : { scale: { zero: false, padding: 6 }, axis: { tickCount: 4, ...SHORT_LABELS } };
  const x = (field: string): object => quantity(field, metricTitle(metric) + (isWide ? " (log scale)" : ""), scale);
  const span = (from: string, to: string): object => ({
    x: x(from),
    x2: { field: to },
    color: seriesColor(contenders, null),
  });
  return chart(`Distribution on ${title}`, {
    title,
    width,
    height: { step: 22 },
    data: { values },
    encoding: {
      y: {
        field: "row",
        type: "nominal",
        title: null,
        scale: { domain: rows.map(({ row }) => row) },
        axis: { ticks: false, domain: false, labelPadding: 6, minExtent: 84 },
      },
    },
    layer: [
      { mark: { type: "rule", strokeWidth: 0.6 }, encoding: span("min", "max") },
      { mark: { type: "rule", strokeWidth: 2 }, encoding: span("p5", "p95") },
      { mark: { type: "bar", height: 13 }, encoding: span("p25", "p75") },
      { mark: { type: "tick", color: "#1c2430", thickness: 1.2, size: 15, opacity: 1 }, encoding: { x: x("median") } },
      {
        mark: { type: "point", fill: "#fff", stroke: "#1c2430", strokeWidth: 0.8, size: 18, opacity: 1 },
        encoding: { x: x("mean") },
      },
    ],
  });
}
