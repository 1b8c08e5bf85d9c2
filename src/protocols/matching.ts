import { defineProtocol } from "../model/define-protocol.js";
import type { NodeView } from "../model/node-view.js";
import type { Protocol } from "../model/protocol.js";

type Node = NodeView<{ partner: number | null }>;

/** Hsu and Huang's maximal matching. Two nodes are matched when they point at each other. */
export const matching: Protocol<{ partner: number | null }, unknown, never, never> = defineProtocol({
  name: "matching",
  topology: "any",
  fields: { partner: "pointer" },
  rules: ["accept", "propose", "withdraw"],

  move(node, next) {
    if (node.partner !== null) {
      if (node.neighbor(node.partner).partner === null || isMatched(node)) return;
      next.partner = null;
      return "withdraw";
    }
    let free: number | null = null;
    for (let port = 0; port < node.degree; port++) {
      const other = node.neighbor(port);
      if (other.partner === null) free ??= port;
      else if (other.partner === other.back) {
        next.partner = port;
        return "accept";
      }
    }
    if (free === null) return;
    next.partner = free;
    return "propose";
  },

  legitimate: (system) => system.every((node) => isMatched(node) || (node.partner === null && allTaken(node))),
  potential: (node) => (isMatched(node) ? 0 : 1),
  marks: { pair: (node) => (isMatched(node) ? node.partner : null) },
  outputs: { pairs: (system) => system.count(isMatched) / 2 },
});

function isMatched(node: Node): boolean {
  return node.partner !== null && node.neighbor(node.partner).partner === node.neighbor(node.partner).back;
}

function allTaken(node: Node): boolean {
  for (let port = 0; port < node.degree; port++) if (node.neighbor(port).partner === null) return false;
  return true;
}
