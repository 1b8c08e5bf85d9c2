import type { Assumptions } from "../../model/assumptions.js";
import type { ParamValues } from "../../model/params.js";
import type { Protocol } from "../../model/protocol.js";
import type { NamedState } from "../../model/states.js";
import type { Source } from "../../runtime/definitions.js";
import type { ProblemOptions } from "../../runtime/problem-options.js";
import type { WorkerPool } from "../../runtime/threads/pool.js";
import type { FAILURES } from "../../runtime/trace/format.js";
import type { ExactOptions, Fairness, Measures } from "./exact/measures.js";

export type DaemonName = "central" | "independent" | "maximal" | "distributed" | "synchronous";

export interface StudyOptions extends ProblemOptions {
  /** A built-in's name, a module's path or URL, or a definition, which stays on the calling thread. */
  readonly protocol: Source<Protocol>;
  /** Which sets of enabled nodes may move in a step. Default: the daemon that covers the protocol's own policy. */
  readonly policy?: DaemonName;
  /** Let neighbours move together, though the protocol forbids it. */
  readonly allowAdjacent?: boolean;
  /** Write the witness or counterexample to this file, for `replay`. */
  readonly trace?: string;
  /** The most threads to use. Default: one for each core. */
  readonly workers?: number;
  readonly pool?: WorkerPool;
  readonly signal?: AbortSignal;
}

export interface VerifyProgress {
  /** Each phase counts through the states; `draws` may do so several times. */
  readonly phase: "legitimacy" | "schedules" | "draws";
  readonly done: number;
  readonly total: number;
}

export interface VerifyOptions extends StudyOptions, ExactOptions {
  onProgress?(progress: VerifyProgress): void;
}

export interface VerifyTreesOptions extends Omit<VerifyOptions, "graph" | "format" | "spanningTree" | "constants"> {
  /** Check every tree of up to this many nodes. */
  readonly nodes: number;
}

/** What makes an execution long. */
export type Length = "steps" | "moves" | "rounds";

export interface WorstProgress {
  /** The longest execution so far: its moves, and its length by the measure. */
  readonly moves: number;
  readonly length: number;
  readonly runs: number;
  readonly seconds: number;
}

export interface WorstOptions extends StudyOptions {
  /** Default: "steps". */
  readonly measure?: Length;
  /** Seconds to search for. Default: 5, or no limit if `runs` is given. */
  readonly budget?: number;
  /** Stop after this many executions. With the same seed and workers, the result is then the same. */
  readonly runs?: number;
  onProgress?(progress: WorstProgress): void;
}

export interface WitnessMove {
  readonly node: string;
  readonly rule: string;
  /** The node's state after the move. */
  readonly state: NamedState;
  readonly draws?: readonly number[];
  readonly choices?: readonly number[];
}

export interface Witness {
  /** The first 1,000 nodes, in node order. */
  readonly start: readonly { readonly node: string; readonly state: NamedState }[];
  /** The first 1,000 steps, each with its moves. The trace has all of both. */
  readonly steps: readonly (readonly WitnessMove[])[];
  /** The invariant that its last state breaks, if any. */
  readonly broken?: string;
  /** If there, the execution is this many steps that lead back to its start. */
  readonly cycleLength?: number;
}

/**
 * `deadlock`: a state that is not legitimate has no move. `livelock`: the daemon can put off convergence for ever.
 * `closure`: a step leaves the legitimate states. `property`: a legitimate state lacks the protocol's property.
 */
export type Failure = (typeof FAILURES)[number];

export interface Verdict extends Measures {
  /** Whether convergence, closure and the property all hold. */
  readonly holds: boolean;
  readonly convergence: boolean;
  readonly closure: boolean;
  /** Null if the protocol has none. */
  readonly property: boolean | null;
  /** The failure that `witness` shows. */
  readonly failure?: Failure;
  /** How many assignments of the constants were checked. The counts of states are sums over them. */
  readonly assignments: number;
  readonly states: number;
  /** For a protocol with `mayStart`: how many states that allows. `states` then counts those that they lead to. */
  readonly starts?: number;
  readonly legitimateStates: number;
  /** The starts from which the daemon can prevent convergence. */
  readonly divergentStarts: number;
  /** The steps of the longest execution. Null if there is none: convergence fails, or rests on luck or fairness. */
  readonly worstSteps: number | null;
  /** Convergence holds, but an unfair daemon could prevent it. */
  readonly needsFairness?: boolean;
  /** The counterexample, or else the longest execution, or else a cycle that is unfair or has probability 0. */
  readonly witness: Witness;
}

export interface StudyReport extends Assumptions {
  readonly protocol: string;
  readonly policy: DaemonName;
  /** The protocol's own policy, where the daemon stands in for it and can do more. */
  readonly declaredPolicy?: string;
  /** What a check assumed of the daemon. */
  readonly fairness?: Fairness;
  readonly seed: number;
  readonly seconds: number;
}

interface Instance {
  readonly nodes: number;
  readonly params: ParamValues;
}

/** For a file of many graphs, counts are sums, and the rest is of the first graph that fails, or else of the worst. */
export interface Verification extends StudyReport, Instance, Verdict {
  /** Each graph's result, in the file's order, if there are several. */
  readonly graphs?: readonly TreeVerdict[];
  /** The index in `graphs` of the witness's graph. */
  readonly witnessGraph?: number;
}

export interface TreeVerdict extends Instance, Verdict, Pick<Assumptions, "constants"> {
  /** Nodes are named 0 to `nodes - 1`. */
  readonly edges: readonly (readonly [number, number])[];
}

/** Counts are sums over the trees. The witness is that of the smallest tree that fails, or else of the worst. */
export interface TreesVerification extends StudyReport, Verdict {
  readonly trees: readonly TreeVerdict[];
  /** The index in `trees` of the witness's tree. */
  readonly witnessTree: number;
}

export interface WorstCase extends StudyReport, Instance {
  /** The moves of the longest execution found: a lower bound on the worst case. */
  readonly moves: number;
  readonly steps: number;
  /** If they were the measure. */
  readonly rounds?: number;
  readonly measure: Length;
  readonly lowerBound: true;
  /** False if the search came upon a failure, or if its time or room ended before that execution did. */
  readonly converged: boolean;
  readonly failure?: Exclude<Failure, "closure">;
  readonly runs: number;
  readonly workers: number;
  readonly witness: Witness;
}
