import type { Recovery } from "./options.js";

export const RECOVERY_FIGURES = ["moves", "steps", "rounds", "nodesMoved", "radius", "converged"] as const;

/** Over all of a run's faults. */
export interface RecoveryFigures {
  /** Sums. The last two are there where the run counts them. */
  readonly moves: number;
  readonly nodesMoved: number;
  readonly steps?: number;
  readonly rounds?: number;
  /** The greatest. */
  readonly radius: number;
  /** The share of the faults after which the system converged, before the next one came. */
  readonly converged: number;
}

export function recoveryFigures(recoveries: readonly Recovery[]): RecoveryFigures {
  const sum = (name: Exclude<keyof RecoveryFigures, "radius">): number =>
    recoveries.reduce((total, recovery) => total + Number(recovery[name]), 0);
  const counted = (name: "steps" | "rounds"): number | undefined => (Number.isNaN(sum(name)) ? undefined : sum(name));
  return {
    moves: sum("moves"),
    nodesMoved: sum("nodesMoved"),
    steps: counted("steps"),
    rounds: counted("rounds"),
    radius: recoveries.reduce((most, { radius }) => Math.max(most, radius), 0),
    converged: recoveries.length === 0 ? 1 : sum("converged") / recoveries.length,
  };
}
