// The standard daemons on graphs that outgrow the cache. Arguments, such as `1000000`, replace the sizes.
import { generateGraph } from "#internal/graph/generators";
import { running } from "./rules/contenders.js";
import { compare, target } from "./support/compare.js";

for (const nodes of process.argv.length > 2 ? process.argv.slice(2).map(Number) : [1e6, 1e7]) {
  const graph = generateGraph(`random:${nodes}`, 1);
  const under = (policy: string): ReturnType<typeof running> => running({ graph, policy });
  const rates = await compare(
    `To convergence on random:${nodes}`,
    { fifo: under("fifo"), random: under("random"), "round-robin": under("round-robin") },
    { unit: "moves", repeats: nodes > 1e6 ? 1 : 3, warmups: 0 },
  );
  for (const policy of ["random", "round-robin"] as const)
    target(`${policy}'s moves/s over fifo's`, rates[policy].rate / rates.fifo.rate, "at least", 0.25);
}
