import { defineProtocol } from "../model/define-protocol.js";
import type { NodeView } from "../model/node-view.js";
import type { Protocol } from "../model/protocol.js";

/** Herman's randomized token ring. Every node moves in every step; tokens that meet cancel. */
export const herman: Protocol<{ bit: number }, { p: number }, never, never> = defineProtocol({
  name: "herman",
  topology: "ring",
  minNodes: 3,
  refuse: ({ nodes }) => (nodes % 2 === 0 ? `needs an odd number of nodes, and the ring has ${nodes}` : undefined),
  exclusive: false,
  silent: false,
  randomized: true,
  policy: "synchronous",
  params: { p: { default: 0.5, min: 0, max: 1, real: true } },
  fields: { bit: { max: 1 } },
  rules: ["toss", "copy"],

  move(node, next) {
    if (holdsToken(node)) {
      next.bit = node.chance(node.params.p) ? 1 : 0;
      return "toss";
    }
    next.bit = node.neighbor(node.predecessor).bit;
    return "copy";
  },

  tally: (node) => (holdsToken(node) ? 1 : 0),
  legitimate: (system) => system.tally === 1,
  marks: { token: holdsToken },
  outputs: { tokens: (system) => system.tally },
});

function holdsToken(node: NodeView<{ bit: number }>): boolean {
  return node.bit === node.neighbor(node.predecessor).bit;
}
