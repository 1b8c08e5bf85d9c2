import { CoppiceError, locatedMessageOf } from "../errors.js";
import { type Adjacency, degreeOf, edgeCount, type Graph } from "../graph/graph.js";
import { type Layout, plainLayout } from "../graph/layout.js";
import { orient } from "../graph/ring.js";
import { requireConnected, requireRing, requireTree } from "../graph/shape.js";
import { shared } from "../shared-memory.js";
import { type ConstantSource, constantValues } from "./constants.js";
import { type TabulatedDomains, tabulateDomains } from "./domains.js";
import { type GraphSize, type ParamValues, resolveParams } from "./params.js";
import type { Protocol } from "./protocol.js";
import { strictCopy } from "./slip.js";

/** All that stays fixed while a protocol runs on a graph. It is plain data, and everything in it is by slot. */
export interface Setup extends TabulatedDomains {
  readonly graph: Graph;
  readonly params: ParamValues;
  readonly seed: number;
  /** In the order of the protocol's constants. */
  readonly nodeConstants: readonly Float64Array[];
  readonly edgeConstants: readonly Float64Array[];
  readonly constantSources: Readonly<Record<string, ConstantSource>>;
  /** On a ring, each slot's port to its successor. */
  readonly successors?: Uint8Array;
  /** If any node follows no rules: each slot's index in `FAILINGS`. Conditions and outputs pass over such nodes. */
  readonly faulty: Uint8Array | undefined;
}

export interface SetupOptions {
  readonly params?: ParamValues;
  readonly seed: number;
  /** Default: every node in the slot of its own index. */
  readonly layout?: Layout;
}

export function sizeOf(graph: Adjacency): GraphSize {
  let maxDegree = 0;
  for (let node = 0; node < graph.nodes; node++) maxDegree = Math.max(maxDegree, degreeOf(graph, node));
  return strictCopy("the graph's size", { nodes: graph.nodes, edges: edgeCount(graph), maxDegree });
}

export type GraphDemands = Pick<Protocol, "name" | "topology" | "minNodes" | "refuse">;

/** Refuses a graph that the protocol is not for. */
export function checkGraph(protocol: GraphDemands, graph: Graph): void {
  const { name, topology, minNodes } = protocol;
  const problem =
    graph.nodes < minNodes
      ? `needs at least ${minNodes} nodes, and the graph has ${graph.nodes}`
      : declaring(protocol, () => protocol.refuse?.(sizeOf(graph)));
  if (problem) throw new CoppiceError("BAD_GRAPH", `${name} ${problem}`);
  if (topology === "tree") requireTree(graph);
  if (topology === "ring") requireRing(graph);
  if (topology === "connected") requireConnected(graph);
}

/** Binds a protocol to a graph that `checkGraph` has accepted. */
export function createSetup(protocol: Protocol, graph: Graph, options: SetupOptions): Setup {
  return declaring(protocol, () => bind(protocol, graph, options));
}

/** Runs `action`, which calls the functions among the protocol's declarations. */
export function declaring<Result>({ name }: Pick<Protocol, "name">, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    if (cause instanceof CoppiceError) throw cause;
    throw new CoppiceError("BAD_DEFINITION", `protocol ${name}: ${locatedMessageOf(cause)}`, { cause });
  }
}

function bind(protocol: Protocol, graph: Graph, options: SetupOptions): Setup {
  const { seed, layout = plainLayout(graph) } = options;
  const size = sizeOf(graph);
  const params = resolveParams(protocol.name, protocol.params, options.params ?? {}, size);
  const largest: Record<string, number> = {};
  const constantSources: Record<string, ConstantSource> = {};
  const constants = (on: "node" | "edge"): Float64Array[] =>
    Object.entries(protocol[`${on}Constants`]).map(([name, spec]) => {
      const values = constantValues(graph, on, name, spec, seed, constantSources);
      largest[name] = values.reduce((most, value) => Math.max(most, value), values[0] ?? 0);
      return on === "node" ? nodesBySlot(values, layout) : edgesBySlot(values, graph, layout);
    });
  const nodeConstants = constants("node");
  const edgeConstants = constants("edge");
  const { fields, width, portWidth, lows, highs, safeBounds, mostCells } = tabulateDomains(protocol, layout, {
    nodes: size.nodes,
    edges: size.edges,
    maxDegree: size.maxDegree,
    params: strictCopy("params", params),
    largest: strictCopy("largest", largest),
  });
  const successors = protocol.topology === "ring" ? orient(layout, graph.arrows) : undefined;
  return {
    graph,
    params,
    seed,
    layout,
    fields,
    width,
    portWidth,
    lows,
    highs,
    safeBounds,
    mostCells,
    nodeConstants,
    edgeConstants,
    constantSources,
    successors,
    faulty: undefined,
  };
}

function nodesBySlot(values: Float64Array, { nodes, order }: Layout): Float64Array {
  const bySlot = shared(Float64Array, nodes);
  for (let slot = 0; slot < nodes; slot++) bySlot[slot] = values[order[slot]];
  return bySlot;
}

function edgesBySlot(values: Float64Array, graph: Graph, { nodes, offsets, slots }: Layout): Float64Array {
  const bySlot = shared(Float64Array, values.length);
  for (let node = 0, edge = 0; node < nodes; node++) {
    for (let to = offsets[slots[node]]; edge < graph.offsets[node + 1]; ) bySlot[to++] = values[edge++];
  }
  return bySlot;
}
