// Collin and Dolev's depth-first tree: coppice run examples/dfs-tree.ts --graph grid:25 --out tree.csv
import { defineProtocol, type NodeView } from "coppice";

type Path = readonly number[];
type Node = NodeView<{ path: number[] }, unknown, "root">;

/** The root's path, so that the empty one is free to mean none. */
const ROOT = [-1];

/** Dictionary order, but no path at all comes last. */
function comesBefore(one: Path, other: Path): boolean {
  if (one.length === 0 || other.length === 0) return one.length > 0;
  const at = one.findIndex((port, nth) => port !== other[nth]);
  return at < 0 ? one.length < other.length : at < other.length && one[at] < other[at];
}

/** The paper cuts the head off a path that grows too long, which needs a fair daemon. Dropping the path does not. */
function pathVia(node: Node, port: number): number[] {
  const { path, back } = node.neighbor(port);
  return path.length === 0 || path.length === node.max.path ? [] : [...path, back];
}

/** The neighbour that offers the first path in dictionary order. */
function parent(node: Node): number | null {
  if (node.root) return null;
  let best = 0;
  for (let port = 1; port < node.degree; port++) if (comesBefore(pathVia(node, port), pathVia(node, best))) best = port;
  return best;
}

export default defineProtocol({
  name: "dfs-tree",
  exclusive: false,
  nodeConstants: { root: { default: ({ index }) => (index === 0 ? 1 : 0), missing: 0, sum: 1 } },
  // The ports that lead here from the root.
  fields: { path: { list: { min: -1, max: ({ maxDegree }) => maxDegree - 1 }, maxLength: ({ nodes }) => nodes } },
  rules: ["extend"],

  move(node, next) {
    const port = parent(node);
    next.path = port === null ? ROOT : pathVia(node, port);
    if (comesBefore(next.path, node.path) || comesBefore(node.path, next.path)) return "extend";
  },

  legitimate: (system) => system.enabled === 0,
  // In a depth-first tree, every edge joins a node to one of its ancestors.
  property: (system) =>
    system.every((node) => {
      for (let port = 0; port < node.degree; port++) {
        const { path } = node.neighbor(port);
        if (path.some((each, nth) => each !== (node.path[nth] ?? each))) return false;
      }
      return node.path[0] === ROOT[0];
    }),
  pointers: { parent },
});
