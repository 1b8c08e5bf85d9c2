import type { SweepScenario, SweepSummary } from "../../study/sweep/summary.js";
import { type ChartSpec, chart, seriesColor } from "../chart.js";
import { curveLayers, estimateRow, logAxis } from "../estimates.js";
import { type Markup, section } from "../html.js";
import { capped, groupedBy, type Labeller, metricTitle } from "./labels.js";

const METRICS = ["messagesPerGrant", "controllerMessagesPerGrant", "waitMs.mean"];
const MAX_GRAPHS = 6;
const MAX_LOADS = 24;
/** Where the named loads stand among the rates. */
const INTENSITIES = new Map([
  ["light", 0],
  ["burst", Number.MAX_SAFE_INTEGER - 1],
  ["saturated", Number.MAX_SAFE_INTEGER],
]);

function intensityOf({ load = "" }: SweepScenario): number {
  return INTENSITIES.get(load) ?? Number(load);
}

export async function loadSection(summary: SweepSummary, label: Labeller): Promise<Markup> {
  const byLoad = summary.scenarios.toSorted((one, other) => intensityOf(one) - intensityOf(other));
  const [graphs, omission] = capped(
    groupedBy(byLoad, ({ graph, params }) => label(graph, { params })),
    MAX_GRAPHS,
  );
  const rows = graphs.map(([graph, scenarios]) => {
    const hconcat = METRICS.map((metric) => loadPanel(summary, capped(scenarios, MAX_LOADS)[0], metric));
    return chart(`Cost against load on ${graph}`, { title: graph, hconcat, spacing: 28 });
  });
  return section(
    "Cost against load",
    `Means with 95% confidence, from the lightest load to the heaviest.${omission}`,
    await Promise.all(rows),
  );
}

function loadPanel({ contenders }: SweepSummary, scenarios: readonly SweepScenario[], metric: string): ChartSpec {
  const values = scenarios.flatMap(({ load = "", cells }) =>
    cells.flatMap(({ contender, metrics: { [metric]: found } }) =>
      found ? [estimateRow(contender, load, found.mean, found.meanInterval)] : [],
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
        title: "load",
        scale: { domain: scenarios.map(({ load }) => load) },
        axis: { labelAngle: scenarios.length > 6 ? -40 : 0 },
      },
      color: seriesColor(contenders),
    },
    layer: curveLayers(metricTitle(metric), isWide ? logAxis(means) : {}),
  };
}
