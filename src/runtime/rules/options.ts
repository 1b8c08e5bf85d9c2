import { CoppiceError, checkInteger } from "../../errors.js";
import type { WireOptions } from "../../model/actors/wire.js";
import type { Assumptions } from "../../model/assumptions.js";
import type { ParamValues } from "../../model/params.js";
import type { PinnedModule } from "../modules.js";
import type { ProblemOptions } from "../problem-options.js";
import { PROBLEM_OPTIONS } from "../problem-options.js";
import type { FaultPlan } from "../simulation/fault-schedule.js";
import type { WorkerPool } from "../threads/pool.js";
import type { Move } from "../trace/format.js";
import type { Fault, PlannedFault } from "./fault-kinds.js";
import type { FinalStates } from "./result.js";
import type { Init } from "./start.js";
import type { Activity, RuleSample, RunSummary } from "./summary.js";

/** The faults of a run. Time is counted in moves, and a rate is for each node or edge in 1,000 of them. */
export interface RuleFaultPlan extends Omit<FaultPlan, "faults"> {
  /** As text, a fault is `KIND:NODES@MOVES`, where the nodes and the time may be left out. */
  readonly faults?: readonly (PlannedFault | string)[];
  /** Once converged, corrupt this fraction of the nodes. */
  readonly corruptFraction?: number;
  /** After the faults without a time, this many nodes turn Byzantine. */
  readonly byzantine?: number;
}

/** What happens in a run, from its start on. */
export interface CourseOptions extends MoveOptions, RuleFaultPlan {
  /** Once converged for the last time, make this many more steps, and test closure and the invariants after each. */
  readonly continueSteps?: number;
}

/** What a result has beside its counts. */
export interface Aftermath {
  readonly recoveries: readonly Recovery[];
  /** How many faults that a rate drew were passed over, since the protocol could not take what they would leave. */
  readonly skippedFaults?: number;
  /** What followed the last convergence. The result's other counts leave it out. */
  readonly continued?: { readonly steps: number; readonly moves: number; readonly nodesMoved: number };
  /** Those of the last state, if the protocol has any. */
  readonly metrics?: RuleSample["values"];
  readonly samples?: readonly RuleSample[];
}

/** What followed a fault, up to convergence or the next fault. */
export interface Recovery extends Activity {
  readonly fault: Fault["kind"];
  /** How many nodes the fault touched. */
  readonly nodesHit: number;
  readonly nodesMoved: number;
  /** The most edges between a node that moved and the nearest one that was hit. */
  readonly radius: number;
  /** For each output, whether it differs from just before the fault. */
  readonly changed: Readonly<Record<string, boolean>>;
  readonly seconds: number;
}

/** A simulated network of reliable links: what the wire loses is sent again, and so comes later. */
export type NetworkSettings = WireOptions;

export interface RunOptions extends ProblemOptions, CourseOptions {
  /** A built-in's name, or the path or URL of a module whose default export is a protocol. */
  readonly protocol: string | URL;
  /** Likewise, as in `distributed:p=0.3`. Default: the protocol's own, which is `fifo` unless it says otherwise. */
  readonly policy?: string | URL;
  readonly policyParams?: ParamValues;
  /** Default: "random". */
  readonly init?: Init;
  /** At most one for each node. Default: the fastest number for the graph, or one where that makes a seed repeat. */
  readonly workers?: number;
  /** `subtrees` (the default), `blocks`, `stripes`, `random`, or a module whose default export is a `Partitioner`. */
  readonly partition?: string | URL;
  /** Run the nodes as message actors in virtual time. The network then decides the order, not a policy. */
  readonly network?: NetworkSettings;
  /** A file for the final state: DOT if its name ends in `.dot` or `.gv`, otherwise CSV. */
  readonly out?: string;
  /** A file for the trace. */
  readonly trace?: string;
  readonly signal?: AbortSignal;
  /** Default: a pool that the process shares. */
  readonly pool?: WorkerPool;
}

/** Moves, steps, rounds and times cover the whole run, recoveries included. */
export interface RunResult extends RunSummary, Assumptions, Aftermath, FinalStates {}

/** A built-in's name, or a module. */
export type Pinned = string | PinnedModule;

/** The options that workers need, as plain data. */
export interface Job
  extends Omit<RunOptions, "protocol" | "policy" | "partition" | "out" | "trace" | "signal" | "pool"> {
  readonly protocol: Pinned;
  readonly policy?: Pinned;
  readonly partition?: Pinned;
  readonly seed: number;
  /** Whether the user gave the seed, and so expects the run to repeat. */
  readonly seeded: boolean;
  readonly traced?: boolean;
}

export interface RunEvents {
  /** Ten times a second, and at the end. */
  progress: [{ readonly moves: number }];
  /** Every move, in order. Listen straight after `run`: a run that nobody listens to records nothing. */
  move: [Move];
  /** At first, and again after each fault. A listener may `inject` to keep the run going. */
  converged: [Activity];
}

/** How moves are made and counted. */
export interface MoveOptions {
  /** Stop rather than make more moves than this. */
  readonly maxMoves?: number;
  /** Count rounds under an ordered policy too. This takes one worker. */
  readonly rounds?: boolean;
  /** Let neighbours move together, even though the protocol needs them not to. */
  readonly allowAdjacent?: boolean;
  /** Microseconds to spend in every move, with its permits held. */
  readonly moveCostUs?: number;
  /** Sample the metrics every so many moves, or as many as there are nodes. An ordered policy then takes one worker. */
  readonly sampleMoves?: number | "nodes";
}

const FAULT_OPTIONS = [
  "faults",
  "corruptFraction",
  "byzantine",
  "churn",
  "turnover",
  "edgeChurn",
  "partitions",
  "downtime",
  "calmAfter",
] as const;

export function hasFaults(options: RuleFaultPlan): boolean {
  return FAULT_OPTIONS.some((name) => options[name] !== undefined && Object(options[name]).length !== 0);
}

/** The options that `run` and `simulate` share. */
export const COMMON_OPTIONS = [
  "protocol",
  ...PROBLEM_OPTIONS,
  "init",
  "policy",
  "policyParams",
  "maxMoves",
  "rounds",
  "allowAdjacent",
  "moveCostUs",
  "sampleMoves",
  "continueSteps",
  ...FAULT_OPTIONS,
] as const;

export function checkMoveOptions({
  maxMoves,
  moveCostUs = 0,
  sampleMoves = "nodes",
  continueSteps = 0,
}: CourseOptions): void {
  if (sampleMoves !== "nodes") checkInteger("the moves between samples", sampleMoves, 1);
  checkInteger("the steps to continue for", continueSteps, 0);
  if (maxMoves !== undefined) checkInteger("the move limit", maxMoves, 0);
  if (!(moveCostUs >= 0 && moveCostUs <= 6e7)) {
    throw new CoppiceError("USAGE", `the cost of a move must be from 0 to 60,000,000 microseconds, not ${moveCostUs}`);
  }
}
