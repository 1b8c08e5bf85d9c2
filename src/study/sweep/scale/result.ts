import type { ModelledSpeedUp } from "../../../runtime/simulation/engine/window-loads.js";
import type { Distribution, Estimate } from "../../statistics/types.js";

/** One worker count at one move cost. Every figure is over the repetitions that converged, and null if none did. */
export interface ScaleRow {
  readonly moveCostUs: number;
  readonly workers: number;
  readonly converged: number;
  readonly cutEdges: number;
  /** From the first guard evaluated to detected convergence. */
  readonly seconds: Distribution | null;
  /** One worker's mean time over this row's, at the same move cost. */
  readonly speedUp: Estimate | null;
  readonly moves: Distribution | null;
  readonly permitWaits: Distribution | null;
  /** The shares of all workers' time, which add up to 1. */
  readonly shares: { readonly busy: number; readonly idle: number; readonly blocked: number } | null;
}

export interface ScaleResult {
  readonly protocol: string;
  readonly policy: string;
  readonly graph: string;
  readonly nodes: number;
  readonly seed: number;
  readonly repeats: number;
  readonly warmups: number;
  /** Whether every measured run did or, for an actor, broke no condition. */
  readonly converged: boolean;
  readonly machine: { readonly cores: number; readonly cpu: string; readonly node: string; readonly coppice: string };
  /** For an actor: the handlers that each run takes. Its rows have no moves, cut edges or permit waits. */
  readonly events?: number;
  /** For an actor: a model, not a measurement, of what more shards would gain. */
  readonly model?: readonly ModelledSpeedUp[];
  /** By move cost, then by worker count. */
  readonly rows: readonly ScaleRow[];
}
