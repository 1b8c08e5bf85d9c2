// A maximal independent set, after Shukla, Rosenkrantz and Ravi: coppice run examples/independent-set.ts --graph grid:100
import { defineProtocol, type NodeView } from "coppice";

function hasMemberBeside(node: NodeView<{ member: boolean }>): boolean {
  for (let port = 0; port < node.degree; port++) if (node.neighbor(port).member) return true;
  return false;
}

export default defineProtocol({
  name: "independent-set",
  topology: "any",
  fields: { member: "boolean" },
  rules: ["join", "leave"],

  move(node, next) {
    next.member = !hasMemberBeside(node);
    if (next.member !== node.member) return next.member ? "join" : "leave";
  },

  legitimate: (system) => system.enabled === 0,
  invariants: {
    independent: (system) => system.every((node) => !(node.member && hasMemberBeside(node))),
    maximal: (system) => system.every((node) => node.member || hasMemberBeside(node)),
  },
  outputs: { members: (system) => system.count((node) => node.member) },
});
