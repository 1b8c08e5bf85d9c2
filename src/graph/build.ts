import { CoppiceError } from "../errors.js";
import { scratch, shared, sharedCopy, sharedPart } from "../shared-memory.js";
import { type Adjacency, type Graph, type NameTable, slotOf } from "./graph.js";
import { quotedName } from "./names.js";
import { arrowsOf } from "./ring.js";

export const MAX_NODES = 50_000_000;
const MAX_EDGES = 100_000_000;

/** Edge `e` joins `from[e]` and `to[e]`, in any order and direction. */
export interface EdgeArrays {
  readonly nodes: number;
  readonly from: ArrayLike<number>;
  readonly to: ArrayLike<number>;
  /** The edges are arrows, which set the way that a ring runs. */
  readonly directed?: boolean;
  readonly names?: NameTable;
  /** By node; NaN where a node has none. */
  readonly nodeAttributes?: Readonly<Record<string, ArrayLike<number>>>;
  /** Parallel to `from` and `to`; NaN where an edge has none. */
  readonly edgeAttributes?: Readonly<Record<string, ArrayLike<number>>>;
}

const INSERTION_SORT_DEGREE = 24;
const BLOCK = 256;
/** Where each end of a block's edges goes. */
const places = new Int32Array(2 * BLOCK);

export function checkSize(nodes: number, edges: number): void {
  const [count, limit, what] = nodes > MAX_NODES ? [nodes, MAX_NODES, "nodes"] : [edges, MAX_EDGES, "edges"];
  if (count <= limit) return;
  throw new CoppiceError("LIMIT", `a graph may have up to ${limit.toLocaleString("en")} ${what}, and this has more`);
}

/** Parallel edges merge, and self-loops are dropped: a node is not its own neighbour. */
export function buildGraph(edges: EdgeArrays): Graph {
  const { nodes, from, to, names } = edges;
  const offsets = sharedPart(Int32Array, nodes + 1);
  const counts = scratch(Uint8Array, nodes + 1);
  countEnds(counts, offsets, from, to);
  countEnds(counts, offsets, to, from);
  findRowEnds(counts, offsets);
  const rows = sharedPart(Int32Array, offsets[nodes]);
  for (let end = from.length; end > 0; end -= BLOCK) fillRows(offsets, rows, edges, Math.max(0, end - BLOCK), end);
  const length = tidyRows(offsets, rows);
  const targets = length === rows.length ? rows : sharedCopy(Int32Array, rows.subarray(0, length));
  const nodeAttributes: Record<string, Float64Array> = {};
  const edgeAttributes: Record<string, Float64Array> = {};
  for (const [name, values] of Object.entries(edges.nodeAttributes ?? {})) {
    nodeAttributes[name] = sharedCopy(Float64Array, values);
  }
  for (const [name, values] of Object.entries(edges.edgeAttributes ?? {})) {
    edgeAttributes[name] = spreadOverSlots({ nodes, offsets, targets }, edges, name, values);
  }
  const arrows = edges.directed ? arrowsOf({ nodes, offsets, targets }, from, to) : undefined;
  return { nodes, offsets, targets, names, nodeAttributes, edgeAttributes, ...(arrows && { arrows }) };
}

/** Counts in bytes, which stay in the cache, and carries into `offsets` what they cannot hold. */
function countEnds(counts: Uint8Array, offsets: Int32Array, ends: ArrayLike<number>, others: ArrayLike<number>): void {
  for (let edge = 0; edge < ends.length; edge++) {
    if (ends[edge] !== others[edge] && ++counts[ends[edge]] === 256) offsets[ends[edge]] += 256;
  }
}

function findRowEnds(counts: Uint8Array, offsets: Int32Array): void {
  for (let node = 0, end = 0; node < offsets.length; node++) {
    end += offsets[node] + counts[node];
    offsets[node] = end;
  }
}

/**
 * Fills each row from its end, which turns row ends into row starts with no second array of cursors. Finding all of a
 * block's places first lets the cache misses overlap.
 */
function fillRows(offsets: Int32Array, rows: Int32Array, { from, to }: EdgeArrays, start: number, end: number): void {
  for (let edge = end - 1, at = 0; edge >= start; edge--) {
    if (from[edge] === to[edge]) continue;
    places[at++] = --offsets[from[edge]];
    places[at++] = --offsets[to[edge]];
  }
  for (let edge = end - 1, at = 0; edge >= start; edge--) {
    if (from[edge] === to[edge]) continue;
    rows[places[at++]] = to[edge];
    rows[places[at++]] = from[edge];
  }
}

/** Sorts each row and drops its repeats, in place. Returns the length that remains. */
function tidyRows(offsets: Int32Array, rows: Int32Array): number {
  const nodes = offsets.length - 1;
  let kept = 0;
  for (let node = 0; node < nodes; node++) {
    const start = offsets[node];
    const end = offsets[node + 1];
    sortRow(rows, start, end);
    offsets[node] = kept;
    let previous = -1;
    for (let at = start; at < end; at++) {
      if (rows[at] === previous) continue;
      previous = rows[at];
      rows[kept++] = previous;
    }
  }
  offsets[nodes] = kept;
  return kept;
}

function sortRow(rows: Int32Array, start: number, end: number): void {
  for (let at = start + 1; at < end; at++) {
    const value = rows[at];
    if (rows[at - 1] <= value) continue;
    if (end - start > INSERTION_SORT_DEGREE) {
      rows.subarray(start, end).sort();
      return;
    }
    let hole = at;
    for (; hole > start && rows[hole - 1] > value; hole--) rows[hole] = rows[hole - 1];
    rows[hole] = value;
  }
}

function spreadOverSlots(graph: Adjacency, edges: EdgeArrays, name: string, values: ArrayLike<number>): Float64Array {
  const { from, to } = edges;
  const slots = shared(Float64Array, graph.targets.length).fill(Number.NaN);
  for (let edge = 0; edge < from.length; edge++) {
    const value = values[edge];
    if (from[edge] === to[edge] || Number.isNaN(value)) continue;
    const slot = slotOf(graph, from[edge], to[edge]);
    if (!Number.isNaN(slots[slot]) && slots[slot] !== value) {
      const ends = `${quotedName(edges, from[edge])} and ${quotedName(edges, to[edge])}`;
      throw new CoppiceError("BAD_GRAPH", `the edges between ${ends} disagree on ${name}: ${slots[slot]} and ${value}`);
    }
    slots[slot] = value;
    slots[slotOf(graph, to[edge], from[edge])] = value;
  }
  return slots;
}
