// The election as a SPIN user would check it, with all that makes SPIN faster: one process, a byte for each node,
// indivisible steps, and a search for safety alone. It therefore does less than `verify`, which also looks for cycles.
import type { Graph } from "#internal/graph/graph";
import type { Sample } from "../support/compare.js";
import { compilePan } from "./pan.js";

function modelOf({ nodes, offsets, targets }: Graph): string {
  const levels = Array.from({ length: nodes }, (_, node) => `level${node}`);
  const moves: string[] = [];
  const settled: string[] = [];
  for (const [node, own] of levels.entries()) {
    const around = Array.from(targets.subarray(offsets[node], offsets[node + 1]), (other) => levels[other]);
    if (around.length === 1) {
      moves.push(`${own} > 0 -> ${own} = 0`);
      settled.push(`${own} == 0`);
      continue;
    }
    const count = (test: string): string => `(${around.map((other) => `(${other} ${test})`).join(" + ")})`;
    const highest = (eligible: (other: string) => string): string =>
      ["best = -1", ...around.map((other) => `best = (${eligible(other)} && ${other} > best -> ${other} : best)`)].join(
        "; ",
      );
    const [notBelow, equal, justBelow] = [`>= ${own}`, `== ${own}`, `== ${own} - 1`].map(count);
    moves.push(
      `${notBelow} <= 1 && ${own} > 0 && ${justBelow} == 0 -> ${highest((other) => `${other} < ${own}`)}; ${own} = best + 1`,
      `${own} < ${nodes} && (${notBelow} >= 2 || (${equal} == 1 && (${own} == 0 || ${justBelow} > 0))) -> ` +
        `${highest(() => "true")}; ${own} = (best < ${nodes} -> best + 1 : best)`,
    );
    settled.push(`${own} < ${nodes} && ${equal} == 0 && ${notBelow} <= 1 && ${justBelow} > 0`);
  }
  const anyValue = (level: string): string =>
    `if ${Array.from({ length: nodes + 1 }, (_, value) => `:: ${level} = ${value}`).join(" ")} fi`;
  return `byte ${levels.join(", ")};
hidden short best;
active proctype daemon() {
  atomic { ${levels.map(anyValue).join(";\n    ")} };
  do
  ${moves.map((move) => `:: d_step { ${move} }`).join("\n  ")}
  :: else -> assert(${settled.join(" && ")}); break
  od
}
`;
}

export function spinChecker(graph: Graph, folder: string): () => Sample {
  const states = (graph.nodes + 1) ** graph.nodes;
  const pan = compilePan(modelOf(graph), folder, states, ["-DNOREDUCE"]);
  return () => {
    const { seconds, work } = pan();
    // Beyond ours, it has a first state and a few last ones for each leader.
    if (!(work >= states && work < states + 100)) throw new Error(`SPIN has ${work} states, not ${states}`);
    return { seconds, work: states };
  };
}
