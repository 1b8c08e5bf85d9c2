import { defineProtocol } from "../model/define-protocol.js";
import type { Protocol } from "../model/protocol.js";

/** Dijkstra's K-state token ring. A node holds a token while it is enabled. */
export const tokenRing: Protocol<{ value: number }, { K: number }, "root", never> = defineProtocol({
  name: "token-ring",
  topology: "ring",
  minNodes: 3,
  exclusive: false,
  silent: false,
  // K ≥ n always stabilizes. A smaller K is allowed, so that a check can show where it stops doing so.
  params: { K: { default: ({ nodes }) => nodes, min: 2 } },
  nodeConstants: { root: { default: ({ index }) => (index === 0 ? 1 : 0), missing: 0, min: 0, max: 1, sum: 1 } },
  fields: { value: { max: ({ params }) => params.K - 1 } },
  rules: ["advance", "copy"],

  move(node, next) {
    const before = node.neighbor(node.predecessor).value;
    if (node.root && node.value === before) {
      next.value = (before + 1) % node.params.K;
      return "advance";
    }
    if (!node.root && node.value !== before) {
      next.value = before;
      return "copy";
    }
  },

  legitimate: (system) => system.enabled === 1,
  marks: { token: (node) => (node.value === node.neighbor(node.predecessor).value) === (node.root === 1) },
  outputs: { tokens: (system) => system.enabled },
});
