import { describe, type Execution } from "../execution.js";
import { executionOf } from "../exhaustive/evidence.js";
import type { StateSpace } from "../exhaustive/space.js";
import { ENDLESS, GOAL, type Table } from "../exhaustive/table.js";
import type { DaemonName } from "../options.js";
import type { Pause } from "./digraph.js";
import { type Aim, expectedSteps, probabilitiesWithin } from "./expectation.js";
import { checkFairly } from "./fairness.js";
import type { Fairness, Measures, Wanted } from "./measures.js";
import { buildProcess, type DecisionProcess } from "./process.js";
import { worstRounds } from "./rounds.js";

/** What the verdict has settled, which tells the measures that have no bound. */
export interface Known {
  /** Under every daemon, fair or not. */
  readonly alwaysConverges: boolean;
  readonly convergence: boolean;
  readonly deadlock: boolean;
}

/** The answers that need every step stored. The table must know the goals, and the states that may never reach one. */
export class ExactAnalysis {
  private readonly isStart = (state: number): boolean => this.space.isStart(state);
  private readonly isGoal = (state: number): boolean => this.table[state] === GOAL;

  constructor(
    private readonly space: StateSpace,
    private readonly daemon: DaemonName,
    private readonly table: Table,
    private readonly pause: Pause,
  ) {}

  async fairly(fairness: Fairness): Promise<{ divergentStarts: number; cycle?: Execution }> {
    const { space, table, isStart, pause } = this;
    const isEndless = (state: number): boolean => table[state] === ENDLESS;
    const process = await buildProcess(space, this.daemon, isEndless, pause);
    const isDeadlock = (state: number): boolean => isEndless(state) && process.enabled[state] === 0;
    const { divergentStarts, cycle } = await checkFairly(process, fairness, { isDeadlock, isStart }, pause);
    return { divergentStarts, cycle: cycle && executionOf(space, cycle) };
  }

  /** `mostRounds` is an execution that takes the worst number of rounds. */
  async measure({ measures, within }: Wanted, known: Known): Promise<{ measures: Measures; mostRounds?: Execution }> {
    const { space, isStart, pause } = this;
    const process = await buildProcess(space, this.daemon, (state) => !this.isGoal(state), pause);
    const inRounds = measures.includes("rounds");
    const longest = inRounds && !known.deadlock ? await worstRounds(process, isStart, pause) : null;
    return {
      measures: {
        ...(measures.includes("expected-steps") && (await this.expectations(process, known))),
        ...(inRounds && { worstRounds: longest?.rounds ?? null }),
        ...(within !== undefined && (await this.probabilities(process, within))),
      },
      mostRounds: longest ? executionOf(space, longest.walk) : undefined,
    };
  }

  private async expectations(process: DecisionProcess, known: Known): Promise<Measures> {
    const { space, pause } = this;
    const most = known.alwaysConverges ? await expectedSteps(process, "most", pause) : undefined;
    const needsLeast = known.convergence && (!most || hasChoices(process));
    const least = needsLeast ? await expectedSteps(process, "least", pause) : most;
    const worst = most && this.extreme(most.values, "most");
    const start = worst && executionOf(space, { from: worst.state, steps: [] });
    const unsettled = least && this.extreme(least.values, "least", (state) => !this.isGoal(state));
    return {
      expectedSteps: worst?.value ?? null,
      bestDaemonSteps: least ? this.extreme(least.values, "most").value : null,
      bestExpectedSteps: unsettled && unsettled.state >= 0 ? unsettled.value : null,
      errorBound: Math.max(most?.errorBound ?? 0, least?.errorBound ?? 0),
      worstStart: start ? describe(space.machine.protocol, space.machine.setup, start).start : null,
    };
  }

  private async probabilities(process: DecisionProcess, steps: number): Promise<Measures> {
    const fromWorstStart = async (aim: Aim): Promise<number> => {
      const values = await probabilitiesWithin(process, aim, steps, this.isGoal, this.pause);
      // Rounding can carry a sum of chances just past 1.
      return Math.min(1, this.extreme(values, "least").value);
    };
    const probabilityWithin = await fromWorstStart("least");
    const bestDaemonProbability = hasChoices(process) ? await fromWorstStart("most") : probabilityWithin;
    return { probabilityWithin, bestDaemonProbability };
  }

  /** The first start with the greatest or the least value. */
  private extreme(
    values: Float64Array,
    aim: Aim,
    counts: (state: number) => boolean = () => true,
  ): { state: number; value: number } {
    const sign = aim === "most" ? 1 : -1;
    let best = -1;
    for (let state = 0; state < values.length; state++) {
      if ((best < 0 || sign * values[state] > sign * values[best]) && this.isStart(state) && counts(state))
        best = state;
    }
    return { state: best, value: values[best] };
  }
}

function hasChoices({ states, offsets }: DecisionProcess): boolean {
  for (let state = 0; state < states; state++) if (offsets[state + 1] - offsets[state] > 1) return true;
  return false;
}
