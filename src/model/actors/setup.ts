import type { Graph } from "../../graph/graph.js";
import { shared } from "../../shared-memory.js";
import type { DefinedActor } from "../actor.js";
import { type ConstantSource, constantValues } from "../constants.js";
import { type ParamValues, resolveParams } from "../params.js";
import { sizeOf } from "../setup.js";

type Columns = Readonly<Record<string, Float64Array>>;

/** All that stays fixed while actors run on a graph. It is plain data, and everything in it is in node order. */
export interface ActorSetup {
  readonly graph: Graph;
  readonly seed: number;
  readonly params: ParamValues;
  readonly config: unknown;
  /** The same, unless it is the actor's default. */
  readonly givenConfig?: unknown;
  readonly nodeConstants: Columns;
  /** Parallel to the graph's `targets`. */
  readonly edgeConstants: Columns;
  readonly constantSources: Readonly<Record<string, ConstantSource>>;
}

export interface ActorSetupOptions {
  readonly seed: number;
  readonly params?: ParamValues;
  readonly config?: unknown;
}

type Declared = Pick<DefinedActor, "name" | "params" | "defaultConfig" | "nodeConstants" | "edgeConstants">;

export function edgelessGraph(nodes: number): Graph {
  const [offsets, targets] = [shared(Int32Array, nodes + 1), shared(Int32Array, 0)];
  return { nodes, offsets, targets, nodeAttributes: {}, edgeAttributes: {} };
}

export function createActorSetup(actor: Declared, graph: Graph, options: ActorSetupOptions): ActorSetup {
  const { seed } = options;
  const params = resolveParams(actor.name, actor.params, options.params ?? {}, sizeOf(graph));
  const { config = actor.defaultConfig(graph, params) } = options;
  const constantSources: Record<string, ConstantSource> = {};
  const columns = (on: "node" | "edge"): Columns =>
    Object.fromEntries(
      Object.entries(actor[`${on}Constants`]).map(([name, spec]) => [
        name,
        constantValues(graph, on, name, spec, seed, constantSources),
      ]),
    );
  return {
    graph,
    seed,
    params,
    config,
    givenConfig: options.config,
    nodeConstants: columns("node"),
    edgeConstants: columns("edge"),
    constantSources,
  };
}

/**
 * The id of the `nth` actor, from 1, that was spawned in the family of a node: by the node's actor, or by one that
 * descends from it. A family stays on one thread in a simulation, so ids do not depend on the number of threads.
 */
export function spawnedId(parent: number, nth: number, nodes: number): number {
  return familyOf(parent, nodes) + nth * Math.max(1, nodes);
}

export function familyOf(id: number, nodes: number): number {
  return id % Math.max(1, nodes);
}
