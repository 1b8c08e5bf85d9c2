/** The neighbours of node `v` are `targets[offsets[v]]` up to, but not including, `targets[offsets[v + 1]]`. */
export interface Adjacency {
  readonly nodes: number;
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
}

/** The name of node `v` is the UTF-8 in `bytes` from `offsets[v]` to `offsets[v + 1]`. */
export interface NameTable {
  readonly bytes: Uint8Array;
  readonly offsets: Uint32Array;
}

/**
 * A simple undirected graph, numbered in node order, with each node's neighbours in that order too.
 * It is plain data in shared memory, so sending it to a thread copies nothing.
 */
export interface Graph extends Adjacency {
  /** Absent when every node's name is its index. */
  readonly names?: NameTable;
  /** The attributes that were asked for and occur in the source, by node; NaN where a node has none. */
  readonly nodeAttributes: Readonly<Record<string, Float64Array>>;
  /** The same for edges, parallel to `targets`. */
  readonly edgeAttributes: Readonly<Record<string, Float64Array>>;
  /** For a directed ring that does not run from the first node to the earlier of its neighbours. */
  readonly arrows?: "backward" | "opposed";
  /** What `loadGraph` was asked to keep, if its source may have had other attributes. */
  readonly keptOnly?: { readonly nodeAttributes?: readonly string[]; readonly edgeAttributes?: readonly string[] };
}

export function degreeOf({ offsets }: Adjacency, node: number): number {
  return offsets[node + 1] - offsets[node];
}

/** Each degree that occurs, once. */
export function degreesOf({ nodes, offsets }: Adjacency, maxDegree: number): number[] {
  const occurs = new Uint8Array(maxDegree + 1);
  for (let node = 0; node < nodes; node++) occurs[offsets[node + 1] - offsets[node]] = 1;
  const degrees: number[] = [];
  for (let degree = occurs.indexOf(1); degree >= 0; degree = occurs.indexOf(1, degree + 1)) degrees.push(degree);
  return degrees;
}

export function edgeCount({ offsets, nodes }: Adjacency): number {
  return offsets[nodes] / 2;
}

/** Where `neighbour` stands in `targets` among the neighbours of `node`, or -1 if they are not adjacent. */
export function slotOf({ offsets, targets }: Adjacency, node: number, neighbour: number): number {
  let low = offsets[node];
  let high = offsets[node + 1];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (targets[middle] === neighbour) return middle;
    if (targets[middle] < neighbour) low = middle + 1;
    else high = middle;
  }
  return -1;
}

/** Each edge once, with its lower end first. */
export function edgesOf({ nodes, offsets, targets }: Graph): [number, number][] {
  const edges: [number, number][] = [];
  for (let node = 0; node < nodes; node++) {
    for (let at = offsets[node]; at < offsets[node + 1] && targets[at] < node; at++) edges.push([targets[at], node]);
  }
  return edges;
}
