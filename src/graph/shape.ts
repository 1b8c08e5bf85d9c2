import { CoppiceError } from "../errors.js";
import { scratch } from "../shared-memory.js";
import { degreeOf, edgeCount, type Graph } from "./graph.js";
import { quotedName } from "./names.js";
import { breadthFirstParents } from "./search.js";

const NAMED_NODES = 12;

/** Union-find. A set's root is its first node in node order. */
export class Components {
  count: number;
  private readonly parents: Int32Array;

  constructor(nodes: number) {
    this.count = nodes;
    this.parents = scratch(Int32Array, nodes);
    for (let node = 0; node < nodes; node++) this.parents[node] = node;
  }

  rootOf(start: number): number {
    const { parents } = this;
    let node = start;
    while (parents[node] !== node) {
      parents[node] = parents[parents[node]];
      node = parents[node];
    }
    return node;
  }

  join(one: number, other: number): void {
    const first = this.rootOf(one);
    const second = this.rootOf(other);
    if (first === second) return;
    this.parents[Math.max(first, second)] = Math.min(first, second);
    this.count--;
  }
}

/** By their `targets`, which copies of a graph share. */
const knownConnected = new WeakSet<Int32Array>();

/** Spares a graph that is connected by construction the check, which costs half as much as building it. */
export function vouchConnected(graph: Graph): Graph {
  knownConnected.add(graph.targets);
  return graph;
}

export function requireConnected(graph: Graph): void {
  const { nodes, offsets, targets } = graph;
  if (knownConnected.has(targets)) return;
  const components = new Components(nodes);
  for (let node = 1; node < nodes; node++) {
    for (let slot = offsets[node]; slot < offsets[node + 1] && targets[slot] < node; slot++) {
      components.join(node, targets[slot]);
    }
  }
  if (components.count > 1) throw notConnected(graph, components);
  vouchConnected(graph);
}

function notConnected(graph: Graph, components: Components): CoppiceError {
  const { nodes } = graph;
  const roots: number[] = [];
  for (let node = 0; node < nodes && roots.length <= NAMED_NODES; node++) {
    if (components.rootOf(node) === node) roots.push(node);
  }
  const examples = nameList(graph, roots, ", ");
  // A header that was taken for an edge is a component of the first two nodes.
  const isStrayLine =
    roots[1] === 2 &&
    components.count === 2 &&
    graph.names &&
    nodes > 4 &&
    degreeOf(graph, 0) + degreeOf(graph, 1) === 2;
  const advice = `. If ${nameList(graph, [0, 1], " and ")} are headings, change them to source and target`;
  return new CoppiceError(
    "BAD_GRAPH",
    `the graph is not connected: it has ${components.count} components, and no path joins any two of the nodes ${examples}${isStrayLine ? advice : ""}`,
  );
}

export function requireTree(graph: Graph): void {
  requireConnected(graph);
  if (edgeCount(graph) < graph.nodes) return;
  const cycle = findCycle(graph);
  throw new CoppiceError(
    "BAD_GRAPH",
    `the graph is not a tree: it has a cycle of ${cycle.length} nodes, ${nameList(graph, [...cycle, cycle[0]], " - ")}. ` +
      "Use --spanning-tree to run on a spanning tree of it",
  );
}

export function requireRing(graph: Graph): void {
  for (let node = 0; node < graph.nodes; node++) {
    const degree = degreeOf(graph, node);
    if (degree === 2) continue;
    const neighbours = `${degree} neighbour${degree === 1 ? "" : "s"}`;
    throw new CoppiceError(
      "BAD_GRAPH",
      `the graph is not a ring: node ${quotedName(graph, node)} has ${neighbours}, not 2. The generator ring:N makes one`,
    );
  }
  requireConnected(graph);
  if (graph.arrows !== "opposed") return;
  const advice = "Turn them all one way, or make the graph undirected";
  throw new CoppiceError("BAD_GRAPH", `the ring's arrows point against each other, so it has no direction. ${advice}`);
}

/** The cycle that the first edge outside the search tree closes. */
function findCycle(graph: Graph): number[] {
  const { offsets, targets } = graph;
  const parents = breadthFirstParents(graph);
  const pathFromRoot = (end: number): number[] => {
    const path = [end];
    for (let node = end; node !== 0; node = parents[node]) path.push(parents[node]);
    return path.reverse();
  };
  for (let node = 0, slot = 0; ; slot++) {
    while (slot === offsets[node + 1]) node++;
    if (parents[node] === targets[slot] || parents[targets[slot]] === node) continue;
    const [down, up] = [pathFromRoot(node), pathFromRoot(targets[slot])];
    const fork = down.findLastIndex((ancestor, depth) => ancestor === up[depth]);
    return down.slice(fork).concat(up.slice(fork + 1).reverse());
  }
}

function nameList(graph: Graph, nodes: number[], separator: string): string {
  const names = nodes.slice(0, NAMED_NODES).map((node) => quotedName(graph, node));
  return [...names, ...(nodes.length > NAMED_NODES ? ["…"] : [])].join(separator);
}
