import { generateGraph } from "#internal/graph/generators";
import { running } from "./rules/contenders.js";
import { compare, target } from "./support/compare.js";

const method = { unit: "moves", repeats: 5, warmups: 2 };
// The unfair policies take far longer to converge, so all are timed over at most this many moves.
const maxMoves = 1_000_000;
const graph = generateGraph("random:100000", 1);

let fifo = 0;
for (const policy of ["fifo", "lifo", "random", "round-robin", "greedy"]) {
  const options = { graph, policy, maxMoves };
  const { plain, rounds } = await compare(
    `${policy} on random:100000`,
    { plain: running(options), rounds: running({ ...options, rounds: true }) },
    method,
  );
  fifo ||= plain.rate;
  if (policy !== "fifo")
    target("moves/s over fifo's", plain.rate / fifo, "at least", policy === "greedy" ? 0.05 : 0.25);
  target("time with rounds over time without", plain.rate / rounds.rate, "at most", 1.3);
}

for (const policy of ["fifo", "random", "round-robin"]) {
  const stars = { small: running({ graph: "star:100000", policy }), large: running({ graph: "star:1000000", policy }) };
  const { small, large } = await compare(`${policy} on stars of 100,000 and 1,000,000 nodes`, stars, {
    ...method,
    repeats: 3,
    warmups: 1,
  });
  target("growth in time (100 would be quadratic)", large.seconds / small.seconds, "under", 30);
}

const big = { graph: generateGraph("random:1000000", 1), policy: "maximal" };
const { one, two } = await compare(
  "maximal on random:1000000",
  { one: running(big), two: running({ ...big, workers: 2 }) },
  { ...method, warmups: 1 },
);
target("two workers' speed-up", one.seconds / two.seconds, "at least", 1.5);
