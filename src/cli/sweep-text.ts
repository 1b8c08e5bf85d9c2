import { count, plural, tallyText } from "../report/wording.js";
import { ALPHA } from "../study/statistics/inference.js";
import { axesOf, KINDS } from "../study/sweep/kinds.js";
import type { Series, SweepCell, SweepGrowth, SweepResult, SweepScenario } from "../study/sweep/summary.js";
import { againstBest } from "../study/sweep/summary.js";
import { figure, withInterval } from "./estimates.js";
import { duration, table } from "./output.js";

const MAX_ROWS = 120;
const MAX_FAILURES = 5;

function titleOf(graph: string, conditions: Series): string {
  const params = Object.entries(conditions.params).map(([name, value]) => `${name}=${value}`);
  const axes = Object.entries(axesOf(conditions)).map(([name, value]) => `${name} ${value}`);
  return [graph, ...params, ...axes.filter((axis) => axis !== "init random")].join(", ");
}

function againstBestText(cell: SweepCell, scenario: SweepScenario): string {
  const test = againstBest(scenario, cell);
  if (!test) return "";
  const { ratio, difference, adjustedP, equal, pairs } = test;
  if (equal === pairs) return "the same";
  const { value, interval } = ratio ?? difference;
  const times = ratio ? "x" : "";
  // On a fixed graph and start, a deterministic policy has no sampling error to report.
  if (interval && interval.high - interval.low < 1e-6 * Math.abs(value))
    return `${times}${figure(value)} in all ${count(pairs)} trials`;
  const p = adjustedP < 0.001 ? "p < 0.001" : `p = ${figure(adjustedP, 2)}`;
  return `${times}${withInterval(value, interval)}, ${p}${adjustedP < ALPHA ? "" : ": unclear"}`;
}

function rankingText(scenario: SweepScenario, { kind, metric, trialsPerCell }: SweepResult): string {
  const failed = scenario.cells.some(({ succeeded }) => succeeded < trialsPerCell);
  const rows = scenario.cells.map((cell) => {
    const values = cell.metrics[metric];
    const mean = values ? withInterval(values.mean, values.meanInterval) : "-";
    const quantiles = [values?.median, values?.p95, values?.p99].map((value) => figure(value));
    return [
      String(cell.rank ?? "-"),
      cell.contender,
      mean,
      ...quantiles,
      againstBestText(cell, scenario),
      tallyText(cell.failures),
    ];
  });
  const header = ["#", KINDS[kind].contender, `mean ${metric}`, "median", "p95", "p99"];
  const further = [rows.length > 1 ? "against the best" : "", failed ? "failed, and left out" : ""];
  return `${titleOf(scenario.graph, scenario)}\n${table([[...header, ...further], ...rows])}`;
}

function growthText(growth: readonly SweepGrowth[], metric: string): string {
  const fixed = (value: number): string => value.toFixed(3);
  const rows = growth.slice(0, MAX_ROWS).map((fit) => {
    const notes = fit.curved ? [`curved: ${fixed(fit.lastExponent)} between the two largest sizes`] : [];
    if (fit.omittedSizes.length > 0) notes.push(`without n = ${fit.omittedSizes.join(", ")}`);
    const exponent = withInterval(fit.exponent.value, fit.exponent.interval, fixed);
    return [titleOf(fit.family, fit), fit.contender, exponent, notes.join("; ")];
  });
  return `The exponent of mean ${metric} in n\n${table(rows)}`;
}

function failureTexts({ scenarios }: SweepResult): string[] {
  const failures = scenarios.flatMap(({ cells }) => cells.flatMap(({ firstFailure }) => firstFailure ?? []));
  return failures
    .slice(0, MAX_FAILURES)
    .map(({ status, error, command }) => `${status}${error ? `: ${error}` : ""}\n  ${command}`);
}

export function sweepText(result: SweepResult): string {
  const { protocol, trials, succeeded, resumed, seconds, seed, scenarios, contenders, growth, metric, out } = result;
  const shown = scenarios.slice(0, Math.ceil(MAX_ROWS / (contenders.length + 2)));
  const hidden = scenarios.length - shown.length;
  const earlier = resumed > 0 ? ` (${count(resumed)} from before)` : "";
  const verdict = succeeded === trials ? "all succeeded" : `${count(trials - succeeded)} FAILED`;
  const failures = failureTexts(result);
  return [
    `${protocol}: ${plural(trials, "trial")}${earlier} in ${duration(seconds)}, seed ${seed}; ${verdict}`,
    ...shown.map((scenario) => rankingText(scenario, result)),
    hidden > 0 && `summary.csv has ${plural(hidden, "further scenario")}.`,
    growth.length > 0 && growthText(growth, metric),
    failures.length > 0 && `To repeat a trial that failed\n${failures.join("\n")}`,
    `Brackets hold 95% confidence intervals. Comparisons are paired, with Holm's correction to p.\nThe results are in ${out}`,
  ]
    .filter(Boolean)
    .join("\n\n");
}
