// How near the search comes to the election's exact worst cases, and how far past random runs it gets.
// An argument sets the size of the largest trees.
import { loadGraph, simulate, verifyTrees, worst } from "coppice";
import { target } from "./support/compare.js";

const protocol = "election";
/** The target allows 5 seconds a tree. A tenth of that is usually enough, and keeps the benchmark short. */
const [FIRST_SECONDS, REST_SECONDS] = [0.5, 4.5];

const most = Number(process.argv[2] ?? 8);
const { trees } = await verifyTrees({ protocol, nodes: most });
const shares: number[] = [];
for (const { nodes, edges, worstSteps } of trees) {
  const search = async (budget: number): Promise<number> => (await worst({ protocol, graph: { edges }, budget })).moves;
  const first = await search(FIRST_SECONDS);
  const moves = first === worstSteps ? first : Math.max(first, await search(REST_SECONDS));
  shares.push(moves / Number(worstSteps));
  if (nodes === most) console.log(`  ${moves} of ${worstSteps} on ${edges.map((edge) => edge.join("-")).join(" ")}`);
}
console.log(`  exact on ${shares.filter((share) => share === 1).length} of ${trees.length} trees`);
target(
  `the least share of the exact figure, on any tree of up to ${most} nodes`,
  Math.min(...shares),
  "at least",
  0.95,
);

const graph = await loadGraph("path:50");
let longestRandom = 0;
for (let seed = 0; seed < 10_000; seed++) {
  longestRandom = Math.max(longestRandom, (await simulate({ protocol, graph, policy: "random", seed })).moves);
}
const { moves } = await worst({ protocol, graph, budget: 5 });
console.log(`\n  path:50: ${moves} moves in 5 s, and ${longestRandom} in the longest of 10,000 random runs`);
target("the search over random runs", moves / longestRandom, "at least", 2);
