import { CoppiceError } from "../../../errors.js";
import { buildGraph } from "../../../graph/build.js";
import type { Graph } from "../../../graph/graph.js";
import type { Protocol } from "../../../model/protocol.js";
import { sizeOf } from "../../../model/setup.js";

/** Each rooted tree once, as the parents of nodes 1 and up in preorder: Beyer and Hedetniemi's level sequences. */
function* rootedTrees(nodes: number): Iterable<number[]> {
  const levels = Array.from({ length: nodes }, (_, node) => node);
  for (;;) {
    yield levels.slice(1).map((level, before) => levels.lastIndexOf(level - 1, before));
    const last = levels.findLastIndex((level) => level > 1);
    if (last < 0) return;
    const period = last - levels.lastIndexOf(levels[last] - 1, last);
    for (let node = last; node < nodes; node++) levels[node] = levels[node - period];
  }
}

/** A text that two trees share exactly if they have the same shape. */
function shapeOf({ nodes, offsets, targets }: Graph): string {
  const below = (node: number, parent: number): string => {
    const children = [...targets.subarray(offsets[node], offsets[node + 1])].filter((other) => other !== parent);
    return `(${children.map((child) => below(child, node)).sort()})`;
  };
  return Array.from({ length: nodes }, (_, root) => below(root, -1)).sort()[0];
}

/**
 * One tree of each shape that the protocol accepts, from the largest down. Node constants, such as a root, can single
 * out node 0, so a protocol that has any gets each shape with node 0 in each distinct place.
 */
export function* treesFor(protocol: Protocol, most: number): Iterable<Graph> {
  const { name, topology, minNodes, nodeConstants } = protocol;
  if (topology === "ring") throw new CoppiceError("BAD_GRAPH", `${name} runs on rings, not on trees`);
  const rooted = Object.keys(nodeConstants).length > 0;
  const seen = new Set<string>();
  for (let nodes = most; nodes >= Math.max(minNodes, 1); nodes--) {
    for (const parents of rootedTrees(nodes)) {
      const tree = buildGraph({ nodes, from: parents, to: parents.map((_, before) => before + 1) });
      const shape = rooted ? parents.join() : shapeOf(tree);
      if (seen.has(shape) || protocol.refuse?.(sizeOf(tree))) continue;
      seen.add(shape);
      yield tree;
    }
  }
  if (seen.size === 0) throw new CoppiceError("BAD_GRAPH", `${name} runs on no tree of up to ${most} nodes`);
}
