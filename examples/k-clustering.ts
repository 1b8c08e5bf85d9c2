// Clusters of radius k, after Datta, Devismes, Heurtefeux, Larmore and Rivierre. It reads the tree that bfsTree builds:
// coppice run examples/k-clustering.ts --graph grid:400 --param k=3
import { type BfsState, bfsTree, defineProtocol, isTreeEdge, type NodeView } from "coppice";

type Node = NodeView<BfsState & { alpha: number }, { k: number }, "root">;

/** Below k, a node's alpha is how far its cluster reaches down from it. Above k, alpha - k is how far down its head is. */
function children(node: Node): { deepest: number; nearest: number; toNearest: number | null } {
  const { k } = node.params;
  let [deepest, nearest, toNearest] = [-1, 2 * k + 1, null as number | null];
  for (let port = 0; port < node.degree; port++) {
    if (port === node.parent || !isTreeEdge(node, port)) continue;
    const { alpha } = node.neighbor(port);
    if (alpha < k) deepest = Math.max(deepest, alpha);
    else if (alpha < nearest) [nearest, toNearest] = [alpha, port];
  }
  return { deepest, nearest, toNearest };
}

/** The way to the node's cluster head, or null at a head. */
function toHead(node: Node): number | null {
  const { alpha, params } = node;
  return alpha === params.k ? null : alpha < params.k ? node.parent : children(node).toNearest;
}

export default defineProtocol({
  name: "k-clustering",
  base: bfsTree,
  exclusive: false,
  params: { k: { default: 2, min: 1 } },
  fields: { alpha: { max: ({ params }) => 2 * params.k } },
  rules: ["measure"],

  move(node, next) {
    const { deepest, nearest } = children(node);
    next.alpha = 1 + (deepest + nearest <= 2 * node.params.k - 2 ? nearest : deepest);
    if (next.alpha !== node.alpha) return "measure";
  },

  legitimate: (system) => system.enabled === 0,
  invariants: {
    few: (system) => system.count((node) => toHead(node) === null) <= Math.ceil(system.nodes / (system.params.k + 1)),
    near: (system) =>
      system.every((_, index) => {
        for (let hops = 0, at = index; hops <= system.params.k; hops++) {
          const port = toHead(system.node(at));
          if (port === null) return true;
          at = system.neighbor(at, port);
        }
        return false;
      }),
  },
  pointers: { toHead },
  outputs: { clusters: (system) => system.count((node) => toHead(node) === null) },
});
