import { ALPHA } from "../../study/statistics/inference.js";
import type { SweepCell, SweepScenario, SweepSummary } from "../../study/sweep/summary.js";
import { againstBest } from "../../study/sweep/summary.js";
import { sum } from "../../sums.js";
import { withInterval } from "../estimates.js";
import { type Content, html, type Markup, numeral, section, table } from "../html.js";
import { tallyText } from "../wording.js";
import { capped, contenderNoun, type Labeller, metricTitle } from "./labels.js";

const MAX_CELLS = 1500;
const MAX_FAILURES = 200;

export function failedTrials({ failures }: SweepCell): number {
  return sum(Object.values(failures));
}

function isLevelWithBest(scenario: SweepScenario, cell: SweepCell): boolean {
  const test = againstBest(scenario, cell);
  return cell.succeeded === scenario.cells[0].succeeded && test !== undefined && test.adjustedP >= ALPHA;
}

export function rankingSection(summary: SweepSummary, label: Labeller): Markup {
  const { metric, contenders, better } = summary;
  const [scenarios, omission] = capped(summary.scenarios, Math.max(2, Math.floor(MAX_CELLS / contenders.length)));
  const entry = (scenario: SweepScenario, contender: string): Content => {
    const cell = scenario.cells.find((candidate) => candidate.contender === contender);
    if (!cell) return "–";
    const values = cell.metrics[metric];
    const text = `${cell.rank !== 1 && isLevelWithBest(scenario, cell) ? "≈ " : ""}${numeral(values?.mean)}`;
    const mean = html`<span class="mean${cell.rank === 1 && " good"}">${text}</span>`;
    const margin = html`<small class="margin">${values?.meanInterval && `±${numeral(values.meanInterval.high - values.mean)}`}</small>`;
    return [
      mean,
      margin,
      failedTrials(cell) > 0 && html`<br><span class="mean bad">${numeral(failedTrials(cell))} failed</span>`,
    ];
  };
  return section(
    "Ranking",
    `Mean ${metricTitle(metric)} over the trials that succeeded, with 95% confidence; ${better} is better. Green marks the best ` +
      `${contenderNoun(summary)}, and ≈ any that a paired test cannot tell from it (p of ${ALPHA} or more, with Holm's correction). Failures rank behind any mean.${omission}`,
    html`<div class="ranking">${table(scenarios, [
      { title: "Graph", cell: (scenario) => label(scenario.graph, scenario), isText: true },
      ...contenders.map((contender) => ({
        title: contender,
        cell: (scenario: SweepScenario) => [
          html`<span class="heading" data-text="${contender}"></span>`,
          entry(scenario, contender),
        ],
      })),
    ])}</div>`,
  );
}

function cellsOf({ scenarios }: SweepSummary): { scenario: SweepScenario; cell: SweepCell }[] {
  return scenarios.flatMap((scenario) => scenario.cells.map((cell) => ({ scenario, cell })));
}

export function comparisonSection(summary: SweepSummary, label: Labeller): Markup | undefined {
  const pairs = cellsOf(summary).flatMap(({ scenario, cell }) => {
    const comparison = againstBest(scenario, cell);
    return comparison ? [{ scenario, ...comparison }] : [];
  });
  if (pairs.length === 0) return undefined;
  const [rows, omission] = capped(pairs, MAX_CELLS, "the folder");
  const comparisons = table(rows, [
    { title: "Graph", cell: ({ scenario }) => label(scenario.graph, scenario), isText: true },
    { title: "This", cell: ({ first }) => first, isText: true },
    { title: "Against", cell: ({ second }) => second, isText: true },
    { title: "Ratio", cell: ({ ratio }) => withInterval(ratio?.value, ratio?.interval) },
    { title: "Difference", cell: ({ difference }) => withInterval(difference.value, difference.interval) },
    {
      title: "Lower / same / higher",
      cell: ({ lower, equal, higher }) => [lower, equal, higher].map(numeral).join(" / "),
    },
    { title: "p", cell: ({ adjustedP }) => (adjustedP < 0.001 ? "< 0.001" : adjustedP.toFixed(3)) },
  ]);
  return section(
    "Paired comparisons",
    `Each ${contenderNoun(summary)} against the best, on the same graphs and starts, over the trials in which both ` +
      `succeeded. Intervals are 95%, and p has Holm's correction.${omission}`,
    folded(rows.length, comparisons),
  );
}

export function failureSection(summary: SweepSummary, label: Labeller): Markup | undefined {
  const [rows, omission] = capped(
    cellsOf(summary).filter(({ cell }) => failedTrials(cell) > 0),
    MAX_FAILURES,
  );
  if (rows.length === 0) return undefined;
  return section(
    "Failures",
    `These trials are in no mean, so a mean beside them flatters its ${contenderNoun(summary)}.${omission}`,
    table(rows, [
      { title: "Graph", cell: ({ scenario }) => label(scenario.graph, scenario), isText: true },
      { title: "Under", cell: ({ cell }) => cell.contender, isText: true },
      { title: "Trials", cell: ({ cell }) => tallyText(cell.failures), isText: true },
      {
        title: "The first",
        cell: ({ cell }) =>
          html`<code>${cell.firstFailure?.command}</code><p>${cell.firstFailure?.error?.slice(0, 500)}</p>`,
        isText: true,
      },
    ]),
  );
}

export function statisticsSection(summary: SweepSummary, label: Labeller): Markup {
  const all = cellsOf(summary).flatMap(({ scenario, cell }) =>
    Object.entries(cell.metrics).map(([metric, values]) => ({ scenario, cell, metric, values })),
  );
  const [rows, omission] = capped(all, MAX_CELLS);
  const quantiles = (["min", "p5", "p95", "p99", "max"] as const).map((title) => ({
    title,
    cell: ({ values }: (typeof all)[number]) => numeral(values[title]),
  }));
  const statistics = table(rows, [
    { title: "Graph", cell: ({ scenario }) => label(scenario.graph, scenario), isText: true },
    { title: "Under", cell: ({ cell }) => cell.contender, isText: true },
    { title: "Metric", cell: ({ metric }) => metricTitle(metric), isText: true },
    { title: "Trials", cell: ({ values }) => numeral(values.count) },
    { title: "Mean", cell: ({ values }) => withInterval(values.mean, values.meanInterval) },
    { title: "Median", cell: ({ values }) => withInterval(values.median, values.medianInterval) },
    ...quantiles,
  ]);
  return section(
    "Every metric",
    `Over the trials that succeeded, with 95% confidence intervals.${omission}`,
    folded(rows.length, statistics),
  );
}

/** A long table starts closed. */
function folded(rows: number, content: Markup): Markup {
  return rows <= 24 ? content : html`<details><summary>Show ${numeral(rows)} rows</summary>${content}</details>`;
}
