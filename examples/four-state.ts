// Dijkstra's token passing with four states, on a line of nodes: coppice verify examples/four-state.ts --graph path:6
import { defineProtocol, type NodeView } from "coppice";

type Node = NodeView<{ x: boolean; up: boolean }, unknown, "place">;
type Rule = "rise" | "turn" | "fall";

function beside(node: Node, step: number): ReturnType<Node["neighbor"]> {
  for (let port = 0; port < node.degree; port++) {
    if (node.neighbor(port).place === node.place + step) return node.neighbor(port);
  }
  throw new Error("the nodes' places must count from 0 along the line");
}

/** The bottom always counts as up, and the top never does. */
function privileges(node: Node): Rule[] {
  const top = node.nodes - 1;
  const rules: Rule[] = [];
  if (node.place > 0 && beside(node, -1).x !== node.x) rules.push("rise");
  if (node.place < top && (node.up || node.place === 0)) {
    const above = beside(node, 1);
    if (above.x === node.x && (!above.up || above.place === top)) rules.push(node.place === 0 ? "turn" : "fall");
  }
  return rules;
}

export default defineProtocol({
  name: "four-state",
  topology: "tree",
  minNodes: 2,
  refuse: ({ maxDegree }) => (maxDegree > 2 ? "needs a path" : undefined),
  exclusive: false,
  silent: false,
  nodeConstants: { place: { default: ({ index }) => index, unique: true } },
  fields: { x: "boolean", up: "boolean" },
  rules: ["rise", "turn", "fall"],

  move(node, next) {
    const rules = privileges(node);
    if (rules.length === 0) return;
    // Where a node has both privileges, the paper leaves it to the daemon which one it uses.
    const rule = rules[node.choose(rules.length)];
    if (rule !== "fall") next.x = !node.x;
    next.up = rule !== "fall";
    return rule;
  },

  tally: (node) => privileges(node).length,
  legitimate: (system) => system.tally === 1,
  marks: { token: (node) => privileges(node).length > 0 },
});
