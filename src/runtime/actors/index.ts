import { type GraphSource, loadGraph } from "../../graph/index.js";
import type { ActorTypes, DefinedActor } from "../../model/actor.js";
import type { VirtualNetwork } from "./network.js";
import type { NetworkOptions } from "./virtual/options.js";

export {
  type Actor,
  type ActorContext,
  type ActorPlace,
  type ActorTypes,
  type DefinedActor,
  defineActor,
} from "../../model/actor.js";
export { embed, type Part, type Wiring } from "../../model/actor-part.js";

export type { RunEnd, RunLimits } from "./network.js";
export type { Delay } from "./virtual/delay.js";
export type { NetworkFaults, Traffic } from "./virtual/options.js";
export type { NetworkOptions, VirtualNetwork };

/** Puts an actor on each node of a graph, in a simulated network that runs in virtual time on this thread. */
export async function createNetwork<State, Types extends ActorTypes>(
  actor: DefinedActor<State, Types>,
  options: Omit<NetworkOptions<Types>, "graph"> & { readonly graph?: GraphSource },
): Promise<VirtualNetwork<State, Types>> {
  const [{ VirtualNetwork }, { chooseSeed }] = await Promise.all([import("./network.js"), import("../../random.js")]);
  const seed = chooseSeed(options.seed);
  const graph = options.graph === undefined ? undefined : await loadGraph(options.graph, { seed });
  return new VirtualNetwork(actor, { ...options, graph, seed });
}
