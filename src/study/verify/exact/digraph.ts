import { grown } from "../../../grown.js";

/** The edges of vertex v are those from `offsets[v]` up to `offsets[v + 1]`. */
export interface Digraph {
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
}

/** Await it often in a long loop: it reports progress, lets the event loop turn, and throws once the job is dropped. */
export type Pause = () => Promise<void> | undefined;

/** A loop pauses when its counter has none of these bits. */
export const PAUSE_BITS = (1 << 13) - 1;

/** A typed array that grows. */
export class Column<Items extends Uint8Array | Int32Array | Float64Array> {
  length = 0;
  items: Items;

  constructor(empty: Items) {
    this.items = empty;
  }

  push(value: number): void {
    if (this.length === this.items.length) this.items = grown(this.items, 64);
    this.items[this.length++] = value;
  }

  finish(): Items {
    return this.items.subarray(0, this.length) as Items;
  }
}

export interface Components {
  /** By vertex. No edge leads to a component with a higher number. */
  readonly componentOf: Int32Array;
  /** The vertices, component by component. */
  readonly order: Int32Array;
}

/** The strongly connected components, by Tarjan's algorithm, over the edges that are not `closed`. */
export async function components(
  { offsets, targets }: Digraph,
  pause: Pause,
  closed?: Uint8Array,
): Promise<Components> {
  const vertices = offsets.length - 1;
  const [componentOf, order, lows, waiting, path] = Array.from({ length: 5 }, () => new Int32Array(vertices));
  // A vertex that waits for its component is known by its place in `waiting`, from 1.
  const places = new Int32Array(vertices);
  const cursors = offsets.slice();
  let [depth, top, ordered, count, work] = [0, 0, 0, 0, 0];
  componentOf.fill(-1);
  for (let root = 0; root < vertices; root++) {
    if (places[root] === 0) path[depth++] = root;
    while (depth > 0) {
      if ((++work & PAUSE_BITS) === 0) await pause();
      const vertex = path[depth - 1];
      if (places[vertex] === 0) {
        waiting[top++] = vertex;
        places[vertex] = lows[vertex] = top;
      }
      let edge = cursors[vertex];
      for (const end = offsets[vertex + 1]; edge < end; edge++) {
        const target = targets[edge];
        if (closed?.[edge] || componentOf[target] >= 0) continue;
        if (places[target] === 0) break;
        lows[vertex] = Math.min(lows[vertex], lows[target]);
      }
      cursors[vertex] = edge;
      if (edge < offsets[vertex + 1]) {
        path[depth++] = targets[edge];
        continue;
      }
      depth--;
      if (lows[vertex] < places[vertex]) continue;
      while (top >= places[vertex]) {
        order[ordered++] = waiting[--top];
        componentOf[waiting[top]] = count;
      }
      count++;
    }
  }
  return { componentOf, order };
}

/** The edges of a shortest path from a vertex, along `usable` edges, whose last edge is `wanted`. There must be one. */
export function shortestPath(
  { offsets, targets }: Digraph,
  from: number,
  usable: (edge: number, source: number) => boolean,
  wanted: (edge: number) => boolean,
): number[] {
  const vertices = offsets.length - 1;
  const [arrivals, sources, queue] = Array.from({ length: 3 }, () => new Int32Array(vertices));
  sources.fill(-1);
  queue[0] = sources[from] = from;
  for (let head = 0, tail = 1; head < tail; head++) {
    const source = queue[head];
    for (let edge = offsets[source]; edge < offsets[source + 1]; edge++) {
      if (!usable(edge, source)) continue;
      if (wanted(edge)) {
        const edges = [edge];
        for (let vertex = source; vertex !== from; vertex = sources[vertex]) edges.push(arrivals[vertex]);
        return edges.reverse();
      }
      const target = targets[edge];
      if (sources[target] >= 0) continue;
      sources[target] = source;
      arrivals[target] = edge;
      queue[tail++] = target;
    }
  }
  throw new Error("the path that the analysis promised does not exist");
}
