import { type Assumptions, type ConstantSources, sourcesOf } from "../../model/assumptions.js";
import type { ParamValues } from "../../model/params.js";
import type { NamedState } from "../../model/states.js";
import type { Fault } from "../rules/fault-kinds.js";
import type { TracedGraph } from "./graph-text.js";

/** A whole system. Arrays run in node order. */
export interface Snapshot {
  readonly params: ParamValues;
  readonly graph: TracedGraph;
  /** By field. */
  readonly state: Readonly<Record<string, readonly NamedState[string][]>>;
  /** Each node's worker, where there are several. */
  readonly shards?: readonly number[];
  /** How often each node has moved, which keys a randomized protocol's draws. */
  readonly moveCounts?: readonly number[];
  /** If any node follows no rules: for each, 0, or 1 if it has crashed, 2 if it is paused and 3 if it is Byzantine. */
  readonly faulty?: readonly number[];
}

/** What a header says about the run, beside its snapshot. */
export interface RunInfo {
  readonly policy: string;
  readonly workers: number;
  /** Whether the run was told to let neighbours move together. */
  readonly allowAdjacent: boolean;
  /** The first release wrote none of these three. */
  readonly graphName?: string;
  readonly links?: string;
  readonly constantSources?: ConstantSources;
  /** For a witness: what it is the witness of. */
  readonly finding?: Finding;
}

export const FAILURES = ["deadlock", "livelock", "closure", "property"] as const;

/** What `verify` or `worst` concluded. Without a failure, the first proved the protocol and the second gave a bound. */
export interface Finding {
  readonly tool: "verify" | "worst";
  readonly failure?: (typeof FAILURES)[number];
  /** Convergence holds only with probability 1, and the witness is a cycle of bad luck. */
  readonly byLuck?: boolean;
  /** What a check assumed of the daemon, and whether convergence needs that. The witness is then an unfair cycle. */
  readonly fairness?: "weak" | "strong";
  readonly byFairness?: boolean;
  /** The witness is the worst case in rounds instead, and takes this many. */
  readonly rounds?: number;
  /** What a check covered. */
  readonly states?: number;
  /** If the protocol restricts its starts: how many it allows. */
  readonly starts?: number;
  readonly graphs?: number;
  readonly assignments?: number;
}

export function runInfo(
  policy: string,
  workers: number,
  { graph, constants, links, allowAdjacent }: Assumptions,
): RunInfo {
  return { policy, workers, allowAdjacent, graphName: graph, links, constantSources: sourcesOf(constants) };
}

export interface TraceHeader extends RunInfo, Snapshot {
  readonly protocol: string;
  readonly builtIn: boolean;
  readonly seed: number;
}

export interface Move {
  readonly node: string;
  readonly rule: string;
  /** The node's state after the move. */
  readonly state: NamedState;
  readonly worker: number;
  /** Tickets from one counter that all workers share, drawn before the node reads and after it writes. */
  readonly start: number;
  readonly end: number;
  /** In lockstep, counted from 1. Moves of one step all read the state before it. */
  readonly step?: number;
  /** The move's random draws, where a search chose them instead of the seed. `chance` draws 1 for true. */
  readonly draws?: readonly number[];
  /** The daemon's answers to the move's calls of `node.choose`. */
  readonly choices?: readonly number[];
}

export interface CorruptionLine {
  readonly fault: "corrupt";
  readonly nodes: readonly { readonly node: string; readonly state: NamedState }[];
}

export interface EditLine extends Snapshot {
  readonly fault: Exclude<Fault["kind"], "corrupt">;
  /** The nodes that it touched. The first release left this out. */
  readonly hit?: readonly string[];
}

/** The state is legitimate here, and the run goes on to test closure. */
export interface ContinuationLine {
  readonly legitimate: true;
}

export interface TraceFooter {
  readonly moves: number;
  readonly converged: boolean;
  /** For a livelock: the last this many steps lead from the final state back to it. */
  readonly cycleLength?: number;
}
