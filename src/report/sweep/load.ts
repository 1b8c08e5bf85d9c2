import type { SweepScenario, SweepSummary } from "../../study/sweep/summary.js";
import { chart, seriesColor } from "../chart.js";
import { curveLayers, estimateRow, logAxis } from "../estimates.js";
import { html, type Markup, section } from "../html.js";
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
  const rows = graphs.map(async ([graph, scenarios]) => {
    const charts = METRICS.map((metric) => loadChart(summary, graph, capped(scenarios, MAX_LOADS)[0], metric));
    return html`<div class="row">${await Promise.all(charts)}</div>`;
  });
  return section(
    "Cost against load",
    `Means with 95% confidence, from the lightest load to the heaviest.${omission}`,
    await Promise.all(rows),
  );
}

function loadChart(
  { contenders }: SweepSummary,
  graph: string,
  scenarios: readonly SweepScenario[],
  metric: string,
): Promise<Markup> {
  const values = scenarios.flatMap(({ load = "", cells }) =>
    cells.flatMap(({ contender, metrics: { [metric]: found } }) =>
      found ? [estimateRow(contender, load, found.mean, found.meanInterval)] : [],
    ),
  );
  const means = values.map(({ y }) => y as number);
  const isWide = Math.min(...means) > 0 && Math.max(...means) > 30 * Math.min(...means);
  return chart(`${metricTitle(metric)} on ${graph}`, {
    title: graph,
    width: 280,
    height: 200,
    data: { values },
    encoding: {
      x: {
        field: "x",
        type: "ordinal",
        title: "load",
        scale: { domain: scenarios.map(({ load }) => load) },
        axis: { labelAngle: scenarios.length > 6 ? -40 : 0 },
      },
      color: seriesColor(contenders, { orient: "bottom", offset: 6, columns: 3 }),
    },
    layer: curveLayers(metricTitle(metric), isWide ? logAxis(means) : {}),
  });
}
