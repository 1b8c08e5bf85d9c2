// Dijkstra's token ring with three states: coppice verify examples/three-state.ts --graph ring:6
import { defineProtocol, type NodeView } from "coppice";

type Node = NodeView<{ value: number }, unknown, "bottom">;

/** A node between the bottom and the top can hold two, one from each side. */
function privileges(node: Node): number {
  const [left, right] = [node.neighbor(node.predecessor), node.neighbor(node.successor)];
  const above = (node.value + 1) % 3;
  if (node.bottom) return Number(right.value === above);
  if (right.bottom) return Number(left.value === right.value && node.value !== (left.value + 1) % 3);
  return Number(left.value === above) + Number(right.value === above);
}

export default defineProtocol({
  name: "three-state",
  topology: "ring",
  minNodes: 3,
  exclusive: false,
  silent: false,
  nodeConstants: { bottom: { default: ({ index }) => (index === 0 ? 1 : 0), missing: 0, sum: 1 } },
  fields: { value: { max: 2 } },
  rules: ["bottom", "top", "pass"],

  move(node, next) {
    if (privileges(node) === 0) return;
    const isTop = node.neighbor(node.successor).bottom === 1;
    const from = isTop ? node.neighbor(node.predecessor) : node;
    next.value = (from.value + (node.bottom ? 2 : 1)) % 3;
    return node.bottom ? "bottom" : isTop ? "top" : "pass";
  },

  tally: privileges,
  legitimate: (system) => system.tally === 1,
  metrics: { privileges: (system) => system.tally },
  marks: { token: (node) => privileges(node) > 0 },
});
