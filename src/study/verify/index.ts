import type { ActorTypes } from "../../model/actor.js";
import type { FuzzOptions, FuzzResult } from "./fuzz/options.js";
import type { Exploration, ExploreOptions } from "./interleavings/options.js";
import type {
  TreesVerification,
  Verification,
  VerifyOptions,
  VerifyTreesOptions,
  WorstCase,
  WorstOptions,
} from "./options.js";

export type { ActorCheckOptions, ActorVerdict, ActorViolation, FaultBounds } from "./actor-options.js";
export type {
  Exploration,
  ExploredStep,
  ExploredViolation,
  ExploreOptions,
  World as ExploredWorld,
} from "./interleavings/options.js";
export type {
  DaemonName,
  TreesVerification,
  TreeVerdict,
  Verification,
  VerifyOptions,
  VerifyProgress,
  VerifyTreesOptions,
  Witness,
  WitnessMove,
  WorstCase,
  WorstOptions,
  WorstProgress,
} from "./options.js";
export type { FuzzOptions, FuzzResult };

/** Checks convergence, closure and the protocol's property over every start and every choice of the daemon. */
export async function verify(options: VerifyOptions): Promise<Verification> {
  return (await import("./verify.js")).verify(options);
}

/** Runs `verify` on every tree of up to `nodes` nodes. */
export async function verifyTrees(options: VerifyTreesOptions): Promise<TreesVerification> {
  return (await import("./verify.js")).verifyTrees(options);
}

/** Searches starts and schedules for the longest execution under the protocol's daemon. It gives a lower bound. */
export async function worst(options: WorstOptions): Promise<WorstCase> {
  return (await import("./worst.js")).worst(options);
}

/** Tries every interleaving of a few message actors, on the calling thread, and checks conditions in each state. */
export async function explore<State, Types extends ActorTypes, Monitor = undefined>(
  options: ExploreOptions<State, Types, Monitor>,
): Promise<Exploration<State, Types, Monitor>> {
  const exploration = await (await import("./interleavings/explore.js")).explore(options as ExploreOptions);
  return exploration as Exploration<State, Types, Monitor>;
}

/** Tries seeded schedules and faults on every core, stops at the first violation, and shrinks it. */
export async function fuzz<State, Types extends ActorTypes>(options: FuzzOptions<State, Types>): Promise<FuzzResult> {
  return (await import("./fuzz/fuzz.js")).fuzz(options as FuzzOptions);
}
