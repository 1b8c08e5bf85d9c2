import type { Adjacency } from "../graph/graph.js";

/** Where in `targets` the edge from one node to another is, or -1. */
export function findEdge({ nodes, offsets, targets }: Adjacency, from: number, to: number): number {
  if (from >= nodes) return -1;
  let low = offsets[from];
  let high = offsets[from + 1] - 1;
  while (low <= high) {
    const middle = (low + high) >>> 1;
    const target = targets[middle];
    if (target === to) return middle;
    if (target < to) low = middle + 1;
    else high = middle - 1;
  }
  return -1;
}

/** The base of a host's context: it answers for whichever actor `id` names. Ids past the graph have no neighbours. */
export class GraphPlace {
  id = 0;
  protected readonly graph: Adjacency;

  constructor(graph: Adjacency = { nodes: 0, offsets: new Int32Array(1), targets: new Int32Array(0) }) {
    this.graph = graph;
  }

  get degree(): number {
    const { nodes, offsets } = this.graph;
    return this.id < nodes ? offsets[this.id + 1] - offsets[this.id] : 0;
  }

  neighbour(port: number): number {
    if (!(port >= 0 && port < this.degree)) throw new RangeError(`it has no port ${port}`);
    return this.graph.targets[this.graph.offsets[this.id] + port];
  }

  portOf(id: number): number {
    const edge = findEdge(this.graph, this.id, id);
    return edge < 0 ? -1 : edge - this.graph.offsets[this.id];
  }
}
