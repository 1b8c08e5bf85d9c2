import type { Adjacency } from "../../../graph/graph.js";
import type { Partition } from "../../../graph/partition.js";
import type { ActorSetup } from "../../../model/actors/setup.js";
import type { Supervision } from "../../../model/actors/supervision.js";
import type { PinnedModule } from "../../modules.js";
import type { RouterPlan } from "../../router/router.js";
import type { Site } from "./border.js";

/** A user's module with the actor as its default export, a built-in's name, or one of Coppice's modules, whose `createActor` takes the config. */
export type ActorModule = PinnedModule | string | { readonly builtIn: string };

/** All that a worker needs to host its shard. The main thread is the router's last shard, and has the slots of other processes' nodes. */
export interface ShardPlan extends Partition {
  readonly module: ActorModule;
  readonly setup: ActorSetup;
  /** The ids of each slot's neighbours. */
  readonly neighbors: Adjacency;
  readonly router: RouterPlan;
  /** For the kinds that have none of their own. */
  readonly supervision: Supervision;
  /** Shared: the counts behind ids, how many actors each thread has, and until when handlers may run, by both clocks. */
  readonly issued: Float64Array;
  readonly populations: Int32Array;
  readonly permit: Float64Array;
  readonly site: Site | undefined;
  readonly mailBudgetMb: number;
}

export interface ShardCounts {
  /** Those that have not stopped. */
  readonly actors: number;
  /** Messages that its actors sent, and how many of them went to another thread. */
  readonly messages: number;
  readonly remoteMessages: number;
}
