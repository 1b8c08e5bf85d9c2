import { defineProtocol } from "../model/define-protocol.js";
import type { NodeView } from "../model/node-view.js";
import type { Protocol } from "../model/protocol.js";

type Node = NodeView<{ level: number }, { C: number }>;

/** Antonoiu and Srimani's self-stabilizing leader election for trees. */
export const election: Protocol<{ level: number }, { C: number }, never, never> = defineProtocol({
  name: "election",
  topology: "tree",
  minNodes: 3,
  params: { C: { default: ({ nodes }) => nodes, min: ({ nodes }) => nodes } },
  fields: { level: { max: ({ params }) => params.C, wrap: true } },
  // `lower` is the paper's D-move, and `raise` its I-move.
  rules: ["reset", "lower", "raise"],

  // Rule R.
  move(node, next) {
    const { level, degree } = node;
    if (degree === 1) {
      // A leaf never reaches the other clauses: at level 0 they would livelock.
      if (level === 0) return;
      next.level = 0;
      return "reset";
    }
    let m = -1; // the highest level below this node's
    let M = -1; // the highest level not below it
    let notBelow = 0; // |N_G ∪ N_E|
    for (let port = 0; port < degree; port++) {
      const other = node.neighbor(port).level;
      if (other < level) m = Math.max(m, other);
      else {
        M = Math.max(M, other);
        notBelow++;
      }
    }
    if (notBelow <= 1 && level > m + 1) {
      next.level = m + 1;
      return "lower";
    }
    // With one neighbour not below, M = level says that N_G is empty and |N_E| = 1; Ψ is false, or it had lowered.
    const { C } = node.params;
    if (level < C && (notBelow >= 2 || M === level)) {
      next.level = Math.min(M + 1, C);
      return "raise";
    }
  },

  legitimate: (system) => system.every(isSettled),
  property: (system) => system.count(isStrictlyMaximal) === 1,
  // An unsettled node can make more moves the further it has to climb, and a leaf's reset can unsettle many.
  potential: (node) => (isSettled(node) ? 0 : node.degree === 1 ? 2 * node.params.C : node.params.C - node.level),
  pointers: { parent },
  outputs: {
    leader(system) {
      const maximal = system.names(isStrictlyMaximal);
      return maximal.length === 1 ? maximal[0] : null;
    },
  },
});

/** Definition 5, for one node. */
function isSettled(node: Node): boolean {
  const { level, degree } = node;
  if (degree === 1) return level === 0;
  let greater = 0;
  let supported = false;
  for (let port = 0; port < degree; port++) {
    const other = node.neighbor(port).level;
    if (other === level) return false;
    if (other > level) greater++;
    if (other === level - 1) supported = true;
  }
  return level < node.params.C && greater <= 1 && supported;
}

function isStrictlyMaximal(node: Node): boolean {
  for (let port = 0; port < node.degree; port++) if (node.neighbor(port).level >= node.level) return false;
  return true;
}

/** The predecessor pointer of Lemma 4: the one higher neighbour, if there is just one. */
function parent(node: Node): number | null {
  let higher: number | null = null;
  for (let port = 0; port < node.degree; port++) {
    if (node.neighbor(port).level <= node.level) continue;
    if (higher !== null) return null;
    higher = port;
  }
  return higher;
}
