import { usage } from "../../errors.js";
import { sumOf } from "../../sums.js";
import { type Observations, STATUSES } from "./batch.js";
import { Contest } from "./contest.js";
import { growthOf } from "./growth.js";
import { KINDS } from "./kinds.js";
import { type Plan, type Scenario, scenariosOf, trialSeed } from "./plan.js";
import { repeatCommand } from "./repeat.js";
import type { SweepCell, SweepScenario, SweepSummary } from "./summary.js";

/** A ranking by what was never measured would name a best policy that nothing was compared with. */
function requireValues(metric: string, cells: readonly SweepCell[]): void {
  const succeeded = cells.filter((cell) => cell.succeeded > 0);
  const lacking = succeeded.filter((cell) => !cell.metrics[metric]);
  if (lacking.length === 0) return;
  if (metric === "rounds") {
    const advice = "sweep again with --rounds, in another folder";
    usage(`this sweep did not count rounds under ${lacking[0].contender}: ${advice}`);
  }
  if (lacking.length === succeeded.length) {
    usage(`${metric} is not a number in any trial: the rows are kept, so give another metric`);
  }
}

/** Takes a sweep's rows in order, in memory that follows the grid and not the number of trials. */
export class Analysis {
  /** The trials that every cell has had. The rows of a trial that is only begun are not yet counted. */
  trials = 0;
  readonly cells: number;
  private readonly scenarios: readonly Scenario[];
  private readonly contests: readonly Contest[];
  private readonly current: Float64Array;
  private filled = 0;
  /** By cell. */
  private readonly firstFailures = new Map<number, { trial: number; status: string; error?: string }>();

  constructor(
    private readonly plan: Plan,
    private readonly measured: readonly string[],
  ) {
    this.scenarios = scenariosOf(plan);
    this.contests = this.scenarios.map(() => new Contest(plan.survey.contenders, measured));
    this.cells = this.scenarios.length * plan.survey.contenders.length;
    this.current = new Float64Array(this.cells * (1 + measured.length));
  }

  add({ values, errors }: Observations): void {
    const { current, contests, firstFailures } = this;
    const width = 1 + this.measured.length;
    for (let at = 0; at < values.length; at += width) {
      const cell = this.filled++;
      for (let column = 0; column < width; column++) current[cell * width + column] = values[at + column] ?? Number.NaN;
      if (values[at] !== 0 && !firstFailures.has(cell)) {
        const error = errors[this.trials * this.cells + cell];
        firstFailures.set(cell, {
          trial: this.trials,
          status: STATUSES[values[at] as number],
          ...(error && { error }),
        });
      }
      if (this.filled < this.cells) continue;
      const stride = current.length / contests.length;
      for (let scenario = 0; scenario < contests.length; scenario++)
        contests[scenario].addTrial(current, scenario * stride);
      this.filled = 0;
      this.trials++;
    }
  }

  summary(direction?: SweepSummary["better"]): SweepSummary {
    const { grid, survey, code } = this.plan;
    const [metric] = this.measured;
    const better = direction ?? (KINDS[grid.kind].higher?.includes(metric) ? "higher" : "lower");
    const scenarios = this.scenarios.map((scenario, index): SweepScenario => {
      const { seedKey, graphDigest, startDigest, ...conditions } = scenario;
      const { cells, comparisons } = this.contests[index].standings(this.trials, better);
      return { ...conditions, cells: cells.map((cell) => this.withFirstFailure(cell, index)), comparisons };
    });
    const cells = scenarios.flatMap((scenario) => scenario.cells);
    requireValues(metric, cells);
    return {
      kind: grid.kind,
      protocol: grid.protocol,
      version: code.version,
      seed: grid.seed,
      settings: grid.settings,
      trialsPerCell: this.trials,
      trials: this.trials * this.cells,
      succeeded: sumOf(cells, "succeeded"),
      metric,
      better,
      contenders: survey.contenders,
      scenarios,
      growth: growthOf(scenarios, survey.contenders, metric, this.trials),
    };
  }

  private withFirstFailure(cell: SweepCell, index: number): SweepCell {
    const { contenders } = this.plan.survey;
    const first = this.firstFailures.get(index * contenders.length + contenders.indexOf(cell.contender));
    if (!first || first.trial === this.trials) return cell;
    const { trial, ...failure } = first;
    const scenario = this.scenarios[index];
    const command = repeatCommand(this.plan.grid, scenario, cell.contender, trialSeed(scenario, trial));
    return { ...cell, firstFailure: { ...failure, command } };
  }
}
