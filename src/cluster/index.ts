import { usage } from "../errors.js";
import type { ActorTypes, DefinedActor } from "../model/actor.js";
import type { ActorRun } from "../runtime/actors/threads/actor-run.js";
import type { ThreadOptions } from "../runtime/actors/threads/start.js";
import { type ClusterOptions, clusterSettings } from "./options.js";

export type { ClusterPlace } from "../runtime/actors/threads/border.js";
export type { ClusterOptions };

export interface ActorRunOptions<Types extends ActorTypes = ActorTypes> extends ThreadOptions<Types> {
  /** Splits the run over several processes, of which this is one. */
  readonly cluster?: ClusterOptions;
}

type StateOf<Definition> = Definition extends { init(place: never): infer State } ? State : never;
type TypesOf<Definition> = Definition extends { readonly types?: infer Types extends ActorTypes } ? Types : never;

/**
 * Runs actors on worker threads. Each thread loads `module`, whose default export runs on each node of the graph, or
 * once if there is none. Its named exports are further kinds to spawn. For its types, write `startActors<typeof actor>(...)`.
 */
export async function startActors<Definition = DefinedActor>(
  module: string | URL,
  options: ActorRunOptions<TypesOf<Definition>> = {},
): Promise<ActorRun<StateOf<Definition>, TypesOf<Definition>>> {
  if (typeof module !== "string" && !(module instanceof URL)) {
    usage("threads cannot share a definition: give the path of the module that exports it");
  }
  const [{ startActorRun }, { pinModule }] = await Promise.all([
    import("../runtime/actors/threads/start.js"),
    import("../runtime/modules.js"),
  ]);
  const pinned = pinModule(module);
  if (options?.cluster === undefined) return startActorRun(pinned, options);
  const { joinCluster, seedOf } = await import("./join.js");
  const { cluster, ...rest } = options;
  const settings = clusterSettings(cluster);
  const seed = rest.seed ?? seedOf(settings);
  return startActorRun(pinned, { ...rest, seed }, (request) => joinCluster(settings, pinned, request));
}
