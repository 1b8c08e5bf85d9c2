import { CoppiceError, locatedMessageOf } from "../errors.js";
import { type Adjacency, degreeOf, edgeCount, type Graph } from "../graph/graph.js";
import { type Layout, plainLayout } from "../graph/layout.js";
import { orient } from "../graph/ring.js";
import { requireConnected, requireRing, requireTree } from "../graph/shape.js";
import { shared } from "../shared-memory.js";
import { type ConstantSource, constantValues } from "./constants.js";
import { type GraphSize, type ParamValues, resolveParams } from "./params.js";
import type { BoundContext, Protocol } from "./protocol.js";
import { strictCopy } from "./slip.js";

/** How a pointer field holds null. */
export const NO_PORT = -1;
const INT32_MAX = 2 ** 31 - 1;

/** All that stays fixed while a protocol runs on a graph. It is plain data, and everything in it is by slot. */
export interface Setup {
  readonly graph: Graph;
  readonly layout: Layout;
  readonly params: ParamValues;
  readonly seed: number;
  /** The number of fields. A state array holds field `f` of a slot at `slot * width + f`. */
  readonly width: number;
  /** Inclusive bounds of field `f` for a node of degree `d`, at `d * width + f`. */
  readonly lows: Int32Array;
  readonly highs: Int32Array;
  /** Under `low_NAME` and `high_NAME`, the range that a field may have at every degree. */
  readonly safeBounds: Readonly<Record<string, number>>;
  /** In the order of the protocol's constants. */
  readonly nodeConstants: readonly Float64Array[];
  readonly edgeConstants: readonly Float64Array[];
  readonly constantSources: Readonly<Record<string, ConstantSource>>;
  /** On a ring, each slot's port to its successor. */
  readonly successors?: Uint8Array;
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
  const { width, lows, highs, safeBounds } = tabulateDomains(protocol, graph, {
    ...size,
    params: strictCopy("params", params),
    largest: strictCopy("largest", largest),
  });
  const successors = protocol.topology === "ring" ? orient(layout, graph.arrows) : undefined;
  return {
    graph,
    layout,
    params,
    seed,
    width,
    lows,
    highs,
    safeBounds,
    nodeConstants,
    edgeConstants,
    constantSources,
    successors,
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

function tabulateDomains(
  protocol: Protocol,
  graph: Graph,
  context: Omit<BoundContext<unknown, string>, "degree">,
): Pick<Setup, "width" | "lows" | "highs" | "safeBounds"> {
  const fields = Object.entries(protocol.fields);
  const width = fields.length;
  const lows = new Int32Array((context.maxDegree + 1) * width);
  const highs = new Int32Array(lows.length);
  const safeBounds: Record<string, number> = {};
  const done = new Uint8Array(context.maxDegree + 1);
  for (let node = 0; node < graph.nodes; node++) {
    const degree = degreeOf(graph, node);
    if (done[degree]) continue;
    done[degree] = 1;
    const seen = strictCopy("the context of a bound", { ...context, degree });
    for (const [field, [name, spec]] of fields.entries()) {
      const bounds = spec === "pointer" ? [NO_PORT, degree - 1] : [spec.min ?? 0, spec.max];
      const [low, high] = bounds.map((bound) => (typeof bound === "function" ? bound(seen) : bound));
      if (!(Number.isInteger(low) && Number.isInteger(high) && -INT32_MAX <= low && low <= high && high <= INT32_MAX)) {
        const domain = `${protocol.name}: ${name} would range from ${low} to ${high}`;
        throw new CoppiceError("LIMIT", `${domain}, but bounds must be integers in order, within ±${INT32_MAX}`);
      }
      lows[degree * width + field] = low;
      highs[degree * width + field] = high;
      // `| 0` keeps them small integers, whatever arithmetic made them.
      safeBounds[`low_${name}`] = Math.max(safeBounds[`low_${name}`] ?? low, low) | 0;
      safeBounds[`high_${name}`] = Math.min(safeBounds[`high_${name}`] ?? high, high) | 0;
    }
  }
  return { width, lows, highs, safeBounds };
}
