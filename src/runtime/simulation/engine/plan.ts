import type { ActorSetup } from "../../../model/actors/setup.js";
import type { RouterPlan } from "../../router/router.js";
import type { SimulationSettings } from "../options.js";

/** Every pair of shards has a link. */
export const MAX_SHARDS = 64;

/** What every shard of a simulation is told. It is plain data. */
export interface SimulationPlan {
  readonly setup: ActorSetup;
  readonly settings: SimulationSettings;
  /** With more than one shard. */
  readonly router?: RouterPlan;
  readonly wantsEvents?: boolean;
  readonly wantsSteps?: boolean;
  /** Whether the shards should give up if their windows are too small to share. */
  readonly tentative?: boolean;
  /** Whether to work out what more shards could gain. */
  readonly modelled?: boolean;
  /** The start of a window in which a handler threw. It is taken in order, to find the first that does, and is the last. */
  readonly suspect?: number;
}
