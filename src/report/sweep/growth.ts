import type { SweepGrowth, SweepSummary } from "../../study/sweep/summary.js";
import { chart, quantity, seriesColor } from "../chart.js";
import { estimateLayers, estimateRow, logAxis, withInterval } from "../estimates.js";
import { html, type Markup, numeral, section, table } from "../html.js";
import { capped, groupedBy, type Labeller, metricTitle } from "./labels.js";

const MAX_CHARTS = 8;
const MAX_POINTS = 400;

export async function growthSection(summary: SweepSummary, label: Labeller): Promise<Markup | undefined> {
  if (summary.growth.length === 0) return undefined;
  const [families, omission] = capped(
    groupedBy(summary.growth, (fit) => label(fit.family, fit)),
    MAX_CHARTS,
    "the folder",
  );
  const charts = await Promise.all(families.map(([family, fits]) => growthChart(summary, label, family, fits)));
  const fits = families.flatMap(([, members]) => members);
  return section(
    "Growth with size",
    `Means with 95% confidence, on logarithmic axes, and the power of n that fits them best.${omission}`,
    html`<div class="row">${charts}</div>`,
    table(fits, [
      { title: "Family", cell: (fit) => label(fit.family, fit), isText: true },
      { title: "Under", cell: ({ contender }) => contender, isText: true },
      { title: "Exponent", cell: ({ exponent }) => withInterval(exponent.value, exponent.interval) },
      { title: "Coefficient", cell: ({ coefficient }) => numeral(coefficient) },
      { title: "Last slope", cell: ({ lastExponent }) => numeral(lastExponent) },
      fits.some((fit) => caveatsOf(fit) !== "") && { title: "Caveats", cell: caveatsOf, isText: true },
    ]),
  );
}

function caveatsOf({ curved, omittedSizes }: SweepGrowth): string {
  const caveats = [
    curved && "bends: not a pure power",
    omittedSizes.length > 0 && `without n = ${omittedSizes.slice(0, 8).join(", ")}`,
  ];
  return caveats.filter(Boolean).join("; ");
}

function growthChart(summary: SweepSummary, label: Labeller, family: string, fits: SweepGrowth[]): Promise<Markup> {
  const scenarios = summary.scenarios.filter(
    (scenario) => scenario.family !== null && label(scenario.family, scenario) === family,
  );
  const nameOf = (contender: string): string => {
    const fit = fits.find((candidate) => candidate.contender === contender);
    return fit ? `${contender}: ${fit.exponent.value.toFixed(2)}` : `${contender}: no fit`;
  };
  const [drawn] = capped(scenarios, Math.max(2, Math.floor(MAX_POINTS / fits.length)));
  const points = fits.flatMap(({ contender, sizes }) =>
    drawn
      .filter(({ nodes }) => sizes.includes(nodes))
      .flatMap(({ nodes, cells }) => {
        const values = cells.find((cell) => cell.contender === contender)?.metrics[summary.metric];
        return values ? [estimateRow(nameOf(contender), nodes, values.mean, values.meanInterval)] : [];
      }),
  );
  const lines = fits.flatMap(({ contender, sizes, coefficient, exponent }) =>
    [Math.min(...sizes), Math.max(...sizes)].map((x) => ({
      series: nameOf(contender),
      x,
      y: coefficient * x ** exponent.value,
    })),
  );
  const y = logAxis([...points, ...lines].map((row) => row.y as number));
  const yTitle = metricTitle(summary.metric);
  return chart(`Growth on ${family}`, {
    title: family,
    width: 310,
    height: 260,
    data: { values: points },
    encoding: {
      x: quantity("x", "nodes", logAxis(lines.map(({ x }) => x))),
      color: seriesColor(summary.contenders.map(nameOf), { title: "Exponent", symbolType: "circle" }),
    },
    layer: [
      {
        data: { values: lines },
        mark: { type: "line", strokeWidth: 1.2, clip: false },
        encoding: { y: quantity("y", yTitle, y) },
      },
      ...estimateLayers(yTitle, y),
    ],
  });
}
