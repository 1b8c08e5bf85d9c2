import type { Adjacency } from "../../../graph/graph.js";
import type { Partition } from "../../../graph/partition.js";
import type { ActorSetup } from "../../../model/actors/setup.js";
import type { PinnedModule } from "../../modules.js";
import type { RouterPlan } from "../../router/router.js";

/** What becomes of an actor that throws: the whole run fails, it stays stopped, or it starts afresh. */
export type Supervision = "fail" | "stop" | "restart";

/** A user's module with the actor as its default export, a built-in's name, or one of Coppice's modules, whose `createActor` takes the config. */
export type ActorModule = PinnedModule | string | { readonly builtIn: string };

/** All that a worker needs to host its shard. The main thread is the router's last shard. */
export interface ShardPlan extends Partition {
  readonly module: ActorModule;
  readonly setup: ActorSetup;
  /** The ids of each slot's neighbours. */
  readonly neighbors: Adjacency;
  readonly router: RouterPlan;
  readonly supervision: Supervision;
  readonly maxRestarts: number;
  readonly mailBudgetMb: number;
}

export interface ShardCounts {
  readonly actors: number;
  /** Messages that its actors sent, and how many of them went to another thread. */
  readonly messages: number;
  readonly remoteMessages: number;
}
