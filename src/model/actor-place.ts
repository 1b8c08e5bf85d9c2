import { type Adjacency, slotOf } from "../graph/graph.js";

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

  neighbor(port: number): number {
    if (!(port >= 0 && port < this.degree)) throw new RangeError(`it has no port ${port}`);
    return this.graph.targets[this.graph.offsets[this.id] + port];
  }

  /** Where in the graph's `targets` the edge to an actor is, or -1. */
  protected edgeTo(id: number): number {
    return this.id < this.graph.nodes ? slotOf(this.graph, this.id, id) : -1;
  }

  portOf(id: number): number {
    const edge = this.edgeTo(id);
    return edge < 0 ? -1 : edge - this.graph.offsets[this.id];
  }
}
