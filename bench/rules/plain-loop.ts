// The baseline: rule R as one would write it for speed alone. It uses nothing of Coppice.

export interface Tree {
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
}

/** Renumbers a tree in preorder, so that neighbours lie close in memory. `order` gives each new number's old one. */
export function renumber({ offsets, targets }: Tree): Tree & { readonly order: Int32Array } {
  const n = offsets.length - 1;
  const numbers = new Int32Array(n).fill(-1);
  const order = new Int32Array(n);
  const stack = new Int32Array(n);
  for (let top = 1, next = 0; top > 0; next++) {
    const node = stack[--top];
    numbers[node] = next;
    order[next] = node;
    for (let edge = offsets[node]; edge < offsets[node + 1]; edge++)
      if (numbers[targets[edge]] < 0) stack[top++] = targets[edge];
  }
  const newOffsets = new Int32Array(n + 1);
  const newTargets = new Int32Array(targets.length);
  for (let node = 0, at = 0; node < n; node++) {
    for (let edge = offsets[order[node]]; edge < offsets[order[node] + 1]; edge++)
      newTargets[at++] = numbers[targets[edge]];
    newOffsets[node + 1] = at;
  }
  return { offsets: newOffsets, targets: newTargets, order };
}

/**
 * Runs to convergence from a FIFO worklist, and returns the number of moves. It knows what a general runtime cannot:
 * a leaf never needs waking, and a node that has moved is still enabled only if it has just reached C.
 */
export function plainElection({ offsets, targets }: Tree, levels: Int32Array): number {
  const n = levels.length;
  const C = n;
  const mask = (2 << (31 - Math.clz32(n))) - 1;
  const queue = new Int32Array(mask + 1);
  const queued = new Uint8Array(n).fill(1);
  for (let node = 0; node < n; node++) queue[node] = node;
  const cursor = Float64Array.of(0, n, 0);
  // In slices, so that the loop is compiled as a whole function rather than entered midway.
  while (cursor[0] !== cursor[1]) slice(offsets, targets, levels, queue, queued, C, mask, cursor);
  return cursor[2];
}

function slice(
  offsets: Int32Array,
  targets: Int32Array,
  levels: Int32Array,
  queue: Int32Array,
  queued: Uint8Array,
  C: number,
  mask: number,
  cursor: Float64Array,
): void {
  let head = cursor[0] | 0;
  let tail = cursor[1] | 0;
  let moves = 0;
  for (let left = 4096; left > 0 && head !== tail; left--) {
    const node = queue[head];
    head = (head + 1) & mask;
    const first = offsets[node];
    const end = offsets[node + 1];
    const level = levels[node];
    let next = 0;
    if (end - first === 1) {
      if (level === 0) continue;
    } else {
      queued[node] = 0;
      let below = -1;
      let above = -1;
      let notBelow = 0;
      for (let edge = first; edge < end; edge++) {
        const other = levels[targets[edge]];
        if (other < level) below = Math.max(below, other);
        else {
          above = Math.max(above, other);
          notBelow++;
        }
      }
      if (notBelow <= 1 && level > below + 1) next = below + 1;
      else if (level < C && (notBelow >= 2 || above === level)) next = Math.min(above + 1, C);
      else continue;
    }
    levels[node] = next;
    moves++;
    for (let edge = first; edge < end; edge++) {
      const neighbor = targets[edge];
      if (queued[neighbor] !== 0) continue;
      queued[neighbor] = 1;
      queue[tail] = neighbor;
      tail = (tail + 1) & mask;
    }
    if (next !== C) continue;
    queued[node] = 1;
    queue[tail] = node;
    tail = (tail + 1) & mask;
  }
  cursor[0] = head;
  cursor[1] = tail;
  cursor[2] += moves;
}

export function randomLevels(n: number): Int32Array {
  const levels = new Int32Array(n);
  for (let node = 0; node < n; node++) levels[node] = Math.random() * (n + 1);
  return levels;
}
