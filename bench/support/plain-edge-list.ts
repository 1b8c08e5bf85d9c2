// The plain script that Coppice's edge-list reader is measured against. It checks nothing and sorts nothing.
import { readFileSync } from "node:fs";

export interface PlainGraph {
  readonly nodes: number;
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
}

function adjacency(nodes: number, ends: Int32Array, count: number): PlainGraph {
  const offsets = new Int32Array(nodes + 1);
  for (let at = 0; at < count; at++) offsets[ends[at]]++;
  for (let node = 0; node < nodes; node++) offsets[node + 1] += offsets[node];
  const targets = new Int32Array(count);
  for (let at = 0; at < count; at++) targets[--offsets[ends[at]]] = ends[at ^ 1];
  return { nodes, offsets, targets };
}

/** Reads any names, by hashing their bytes where they lie in the file. It is told how many nodes to expect. */
export function readNamed(path: string, expected: number): PlainGraph {
  const bytes = readFileSync(path);
  const mask = 2 ** Math.ceil(Math.log2(2 * expected)) - 1;
  const slots = new Int32Array(mask + 1);
  const starts = new Int32Array(expected + 1);
  const ends = new Int32Array(2 * expected);
  let nodes = 0;
  let count = 0;
  for (let at = 0; at < bytes.length; at++) {
    const start = at;
    let hash = 0x811c9dc5 | 0;
    for (; bytes[at] > 32; at++) hash = Math.imul(hash ^ bytes[at], 0x01000193);
    let slot = (hash ^ (hash >>> 15)) & mask;
    for (; slots[slot] !== 0; slot = (slot + 1) & mask) {
      const shift = starts[slots[slot]] - start;
      let same = start;
      while (same < at && bytes[same] === bytes[same + shift]) same++;
      if (same === at && bytes[at + shift] <= 32) break;
    }
    if (slots[slot] === 0) {
      slots[slot] = ++nodes;
      starts[nodes] = start;
    }
    ends[count++] = slots[slot] - 1;
  }
  return adjacency(nodes, ends, count);
}
