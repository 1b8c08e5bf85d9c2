import type { Layout } from "../../../graph/layout.js";

/** The slots in depth-first order from the first node, which on a ring or a path goes along it. */
export function tourOf({ nodes, offsets, targets, slots }: Layout): Int32Array {
  const tour = new Int32Array(nodes);
  const seen = new Uint8Array(nodes);
  const stack = Array.from(slots).reverse();
  for (let length = 0; length < nodes; ) {
    const slot = stack.pop() as number;
    if (seen[slot] === 1) continue;
    seen[slot] = 1;
    tour[length++] = slot;
    for (let edge = offsets[slot + 1] - 1; edge >= offsets[slot]; edge--) stack.push(targets[edge]);
  }
  return tour;
}
