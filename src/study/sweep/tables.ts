import { join } from "node:path";
import type { Distribution, Estimate } from "../statistics/types.js";
import { prefixed, STATUSES } from "./batch.js";
import { type Row, writeTable } from "./csv.js";
import { axesOf, KINDS } from "./kinds.js";
import type { Series, SweepCell, SweepScenario, SweepSummary } from "./summary.js";

export function estimateCells(name: string, estimate: Estimate | null | undefined): Row {
  return {
    [name]: estimate?.value,
    [`${name}Low`]: estimate?.interval?.low,
    [`${name}High`]: estimate?.interval?.high,
  };
}

function distributionCells(distribution: Distribution | undefined): Row {
  const { count = 0, sd, min, p5, p25, p75, p95, p99, max } = distribution ?? {};
  const [mean, median] = (["mean", "median"] as const).map((name) =>
    estimateCells(name, distribution && { value: distribution[name], interval: distribution[`${name}Interval`] }),
  );
  return { count, ...mean, sd, min, p5, p25, ...median, p75, p95, p99, max };
}

/** Writes the four tables that follow from trials.csv. */
export async function writeTables(folder: string, summary: SweepSummary): Promise<void> {
  const { kind, metric, scenarios, growth, trialsPerCell: trials } = summary;
  const { contender } = KINDS[kind];
  const series = (conditions: Series): Row => ({ ...axesOf(conditions), ...prefixed("param", conditions.params) });
  const where = (scenario: SweepScenario): Row => {
    const { graph, family, nodes } = scenario;
    return { graph, family, nodes, ...series(scenario) };
  };
  const eachCell = (rows: (cell: SweepCell, scenario: SweepScenario) => Row[]): Row[] =>
    scenarios.flatMap((scenario) =>
      scenario.cells.flatMap((cell) =>
        rows(cell, scenario).map((row) => ({ ...where(scenario), [contender]: cell.contender, ...row })),
      ),
    );

  const ranking = eachCell(({ rank, succeeded, successRate, failures, metrics }, { maxMoves }) => [
    {
      rank,
      trials,
      succeeded,
      ...Object.fromEntries(STATUSES.slice(1).map((status) => [`failed.${status}`, failures[status] ?? 0])),
      ...estimateCells("successRate", successRate),
      ...(maxMoves !== undefined && { maxMoves }),
      metric,
      ...distributionCells(metrics[metric]),
    },
  ]);
  const metrics = eachCell((cell) =>
    Object.entries(cell.metrics).map(([name, values]) => ({ trials, metric: name, ...distributionCells(values) })),
  );
  const comparisons = scenarios.flatMap((scenario) =>
    scenario.comparisons.map(({ difference, ratio, ...rest }) => ({
      ...where(scenario),
      ...rest,
      metric,
      ...estimateCells("difference", difference),
      ...estimateCells("ratio", ratio),
    })),
  );
  const fits = growth.map((fit) => {
    const { family, coefficient, lastExponent, curved } = fit;
    const sizes = { sizes: fit.sizes.join(" "), omittedSizes: fit.omittedSizes.join(" ") };
    const figures = { ...estimateCells("exponent", fit.exponent), coefficient, lastExponent, curved };
    return { family, ...series(fit), [contender]: fit.contender, metric, ...figures, ...sizes };
  });

  const columns = (before: Row, rest: string): string[] => [...Object.keys(before), ...rest.split(" ")];
  const [first] = scenarios;
  const tested = "first second metric pairs difference differenceLow differenceHigh ratio ratioLow ratioHigh";
  const fitted = "metric exponent exponentLow exponentHigh coefficient lastExponent curved sizes omittedSizes";
  const described = Object.keys(distributionCells(undefined)).join(" ");
  await writeTable(join(folder, "summary.csv"), Object.keys(ranking[0]), ranking);
  await writeTable(
    join(folder, "metrics.csv"),
    columns(where(first), `${contender} trials metric ${described}`),
    metrics,
  );
  await writeTable(
    join(folder, "comparisons.csv"),
    columns(where(first), `${tested} lower equal higher p adjustedP`),
    comparisons,
  );
  await writeTable(
    join(folder, "growth.csv"),
    columns({ family: "", ...series(first) }, `${contender} ${fitted}`),
    fits,
  );
}
