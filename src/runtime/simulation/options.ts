import { edgeCount } from "../../graph/graph.js";
import type { ActorTypes, DefinedActor } from "../../model/actor.js";
import type { ActorSetup } from "../../model/actors/setup.js";
import type { WireOptions } from "../../model/actors/wire.js";
import type { DeliveryPolicy } from "../../model/delivery-policy.js";
import type { BrokenCondition } from "../../model/execution.js";
import type { ParamValues } from "../../model/params.js";
import type { OutputValue } from "../../model/protocol.js";
import type { ProblemOptions } from "../problem-options.js";
import type { WorkerPool } from "../threads/pool.js";
import type { FaultPlan } from "./fault-schedule.js";

/** How actors that have been set up are run in virtual time. It is plain data. */
export interface SimulationSettings extends WireOptions, FaultPlan {
  /** The virtual time to stop at, in milliseconds. Default: when nothing is left to happen. */
  readonly until?: number;
  /** The virtual time between samples of the metrics. Default: the actor's own. */
  readonly sampleMs?: number;
  /** Skips the spot checks for slips, for a definition that earlier runs have checked. */
  readonly trusting?: boolean;
}

export const SETTINGS = [
  ...(["delay", "loss", "duplication", "reordering", "until", "sampleMs"] as const),
  ...(["faults", "churn", "turnover", "edgeChurn", "partitions", "downtime", "calmAfter"] as const),
];

export interface SimulationOptions<State = unknown, Types extends ActorTypes = ActorTypes>
  extends ProblemOptions,
    Omit<SimulationSettings, "trusting"> {
  /** The path or URL of a module whose default export is an actor; or a definition, which runs on the calling thread. */
  readonly actor: string | URL | DefinedActor<State, Types>;
  readonly config?: Types["config"];
  /** The order of messages and timers: `time` (the default), `random`, `newest-first`, `pct`, a module's path or a definition. */
  readonly policy?: string | URL | DeliveryPolicy;
  readonly policyParams?: ParamValues;
  /** A file for the trace. */
  readonly trace?: string;
  /** The run is the same on any number. Default: the fastest. */
  readonly workers?: number;
  /** Gets what the actors emit, in the order of the run. */
  onEvent?(event: Types["event"], id: number, timeMs: number): void;
  onProgress?(progress: { readonly events: number; readonly timeMs: number }): void;
  readonly signal?: AbortSignal;
  /** Default: a pool that the process shares. */
  readonly pool?: WorkerPool;
}

/** Each metric at one moment, before anything that happens at that very time. */
export interface Sample {
  readonly timeMs: number;
  readonly values: Readonly<Record<string, number>>;
}

export interface SimulationResult {
  readonly actor: string;
  readonly params: ParamValues;
  readonly seed: number;
  readonly nodes: number;
  readonly edges: number;
  readonly links: DefinedActor["links"];
  /** `idle`: nothing was left to happen. `until`: time ran out. `violation`: a condition failed. */
  readonly stopped: "idle" | "until" | "violation";
  readonly violation?: BrokenCondition;
  /** Handlers run. */
  readonly events: number;
  /** Sent by actors. */
  readonly messages: number;
  readonly timeMs: number;
  /** How often each kind of fault struck, for those that did: `drop`, `duplicate`, `crash` and so on. */
  readonly faults: Readonly<Record<string, number>>;
  readonly outputs: Readonly<Record<string, OutputValue>>;
  readonly samples: readonly Sample[];
  readonly workers: number;
  /** Why the run could not use more than one worker, if so. */
  readonly serial?: string;
  readonly seconds: { readonly run: number };
}

/** The part of a result that says what was run. */
export function subjectOf(
  { name, links }: DefinedActor,
  { params, seed, graph }: ActorSetup,
): Pick<SimulationResult, "actor" | "params" | "seed" | "nodes" | "edges" | "links"> {
  return { actor: name, params, seed, nodes: graph.nodes, edges: edgeCount(graph), links };
}
