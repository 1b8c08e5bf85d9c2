import { type GraphSource, loadGraph } from "../../graph/index.js";
import { type ActorTypes, type DefinedActor, defineActor } from "../../model/actor.js";
import type { VirtualNetwork } from "./network.js";
import type { NetworkOptions } from "./virtual/options.js";

export {
  type Actor,
  type ActorContext,
  type ActorPlace,
  type ActorTypes,
  type Address,
  type AskOptions,
  type DefinedActor,
  defineActor,
  type EffectResult,
  type EffectSpec,
  type Reply,
} from "../../model/actor.js";
export { embed, type Part, type Wiring } from "../../model/actor-part.js";
export type { Delay } from "../../model/actors/delay.js";
export type { RestartPolicy, Supervision } from "../../model/actors/supervision.js";
export type { PackedError } from "../../packed-error.js";
export type { RunEnd, RunLimits } from "./network.js";
export type { ActorRun, ActorRunEvents, ActorTotals } from "./threads/actor-run.js";
export type { EffectCall, Effects } from "./threads/effects.js";
export type { RequestOptions } from "./threads/requests.js";
export type { NetworkFaults, Traffic } from "./virtual/options.js";
export type { NetworkOptions, VirtualNetwork };

/**
 * Puts an actor on each node of a graph, in a simulated network that runs in virtual time on this thread.
 * `source` is a definition, or the path of a module whose default export is one.
 */
export async function createNetwork<State, Types extends ActorTypes>(
  source: DefinedActor<State, Types> | string | URL,
  options: Omit<NetworkOptions<Types>, "graph"> & { readonly graph?: GraphSource },
): Promise<VirtualNetwork<State, Types>> {
  const [{ VirtualNetwork }, { checkNetworkOptions }, { chooseSeed }] = await Promise.all([
    import("./network.js"),
    import("./virtual/options.js"),
    import("../../random.js"),
  ]);
  checkNetworkOptions(options);
  const seed = chooseSeed(options.seed);
  const graph = options.graph === undefined ? undefined : await loadGraph(options.graph, { seed });
  const isPath = typeof source === "string" || source instanceof URL;
  const actor = isPath ? await (await import("./load.js")).loadActor(source) : defineActor(source as DefinedActor);
  return new VirtualNetwork(actor as DefinedActor<State, Types>, { ...options, graph, seed });
}
