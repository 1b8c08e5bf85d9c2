import type { WireOptions } from "../../model/actors/wire.js";
import type { Assumptions } from "../../model/assumptions.js";
import type { ParamValues } from "../../model/params.js";
import type { NamedState } from "../../model/states.js";
import type { PinnedModule } from "../modules.js";
import type { WorkerPool } from "../threads/pool.js";
import type { MoveOptions } from "./leg.js";
import type { ProblemOptions } from "./problem.js";
import type { FinalStates } from "./result.js";
import type { Init } from "./start.js";
import type { Activity, RunSummary } from "./summary.js";

type Name = string | number;

export type Fault =
  /** Gives random states to the named nodes or to a fraction of all, and the given states to theirs. */
  | {
      readonly kind: "corrupt";
      readonly nodes?: readonly Name[];
      readonly fraction?: number;
      readonly states?: Readonly<Record<string, NamedState>>;
    }
  /** The leaf starts as under `init: "zero"`. `constants` are those of the leaf and of its edge. */
  | {
      readonly kind: "add-leaf";
      readonly parent: Name;
      readonly name?: Name;
      readonly constants?: Readonly<Record<string, number>>;
    }
  | { readonly kind: "remove-leaf"; readonly node: Name }
  /** Cuts the edge that leads from `node` toward `parent`, and joins the two directly. */
  | { readonly kind: "move-subtree"; readonly node: Name; readonly parent: Name };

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

export interface RunOptions extends ProblemOptions, MoveOptions {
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
  /** Applied in order, each once the system has converged, or `afterMoves` moves after the one before. */
  readonly faults?: readonly (Fault & { readonly afterMoves?: number })[];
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
export interface RunResult extends RunSummary, Assumptions, FinalStates {
  readonly recoveries: readonly Recovery[];
}

/** A built-in's name, or a module. */
export type Pinned = string | PinnedModule;

/** The options that workers need, as plain data. */
export interface Job
  extends Omit<RunOptions, "protocol" | "policy" | "partition" | "faults" | "out" | "trace" | "signal" | "pool"> {
  readonly protocol: Pinned;
  readonly policy?: Pinned;
  readonly partition?: Pinned;
  readonly seed: number;
  /** Whether the user gave the seed, and so expects the run to repeat. */
  readonly seeded: boolean;
  readonly traced?: boolean;
}
