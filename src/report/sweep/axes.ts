import { type AxisName, KINDS } from "../../study/sweep/kinds.js";
import type { SweepScenario, SweepSummary } from "../../study/sweep/summary.js";
import { type ChartSpec, chart, seriesColor } from "../chart.js";
import { curveLayers, estimateRow, logAxis } from "../estimates.js";
import { type Markup, section } from "../html.js";
import { capped, groupedBy, type Labeller, metricTitle } from "./labels.js";

const MAX_SERIES = 6;
const MAX_VALUES = 24;
/** Where the named loads stand among the rates. */
const INTENSITIES = new Map([
  ["light", 0],
  ["burst", Number.MAX_SAFE_INTEGER - 1],
  ["saturated", Number.MAX_SAFE_INTEGER],
]);

/** A section for each axis of load, delay or faults that has several values, or that has metrics of its own to plot. */
export function axisSections(summary: SweepSummary, label: Labeller): Promise<Markup[]> {
  const { axes, plotted } = KINDS[summary.kind];
  const varies = (axis: AxisName): boolean => new Set(summary.scenarios.map((scenario) => scenario[axis])).size > 1;
  const shown = axes.filter((axis) => axis !== "init" && (plotted || varies(axis)));
  return Promise.all(shown.map((axis) => axisSection(summary, label, axis, plotted ?? [summary.metric])));
}

async function axisSection(
  summary: SweepSummary,
  label: Labeller,
  axis: AxisName,
  metrics: readonly string[],
): Promise<Markup> {
  const intensityOf = ({ [axis]: value = "" }: SweepScenario): number => INTENSITIES.get(value) ?? Number(value);
  const rising = summary.scenarios.toSorted((one, other) => intensityOf(one) - intensityOf(other) || 0);
  const [series, omission] = capped(
    groupedBy(rising, (scenario) => label(scenario.graph, { ...scenario, [axis]: undefined })),
    MAX_SERIES,
  );
  const title = `${metrics.length > 1 ? "Cost" : `Mean ${metricTitle(metrics[0])}`} against ${axis}`;
  const rows = series.map(([name, scenarios]) => {
    const hconcat = metrics.map((metric) => panel(summary, capped(scenarios, MAX_VALUES)[0], axis, metric));
    return chart(`${title} on ${name}`, { title: name, hconcat, spacing: 28 });
  });
  return section(title, `Means with 95% confidence.${omission}`, await Promise.all(rows));
}

function panel(
  { contenders }: SweepSummary,
  scenarios: readonly SweepScenario[],
  axis: AxisName,
  metric: string,
): ChartSpec {
  const values = scenarios.flatMap(({ [axis]: value = "", cells }) =>
    cells.flatMap(({ contender, metrics: { [metric]: found } }) =>
      found ? [estimateRow(contender, value, found.mean, found.meanInterval)] : [],
    ),
  );
  const means = values.map(({ y }) => y as number);
  const isWide = Math.min(...means) > 0 && Math.max(...means) > 30 * Math.min(...means);
  return {
    width: 250,
    height: 230,
    data: { values },
    encoding: {
      x: {
        field: "x",
        type: "ordinal",
        title: axis,
        scale: { domain: scenarios.map((scenario) => scenario[axis]) },
        axis: { labelAngle: scenarios.length > 6 ? -40 : 0 },
      },
      color: seriesColor(contenders),
    },
    layer: curveLayers(metricTitle(metric), isWide ? logAxis(means) : {}),
  };
}
