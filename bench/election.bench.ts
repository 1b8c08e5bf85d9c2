import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { run } from "coppice";
import { generateGraph } from "#internal/graph/generators";
import { running } from "./rules/contenders.js";
import { plainElection, randomLevels, renumber } from "./rules/plain-loop.js";
import { type Contender, compare, target } from "./support/compare.js";

const method = { unit: "moves", repeats: 5, warmups: 1 };

function plain(spec: string): Contender {
  const tree = renumber(generateGraph(spec, 1));
  return () => {
    const levels = randomLevels(tree.order.length);
    const began = performance.now();
    const work = plainElection(tree, levels);
    return { seconds: (performance.now() - began) / 1000, work };
  };
}

for (const spec of ["random:1000000", "kary:1000000,3", "path:20000"]) {
  const graph = generateGraph(spec, 1);
  const { loop, one, two } = await compare(
    spec,
    { loop: plain(spec), one: running({ graph }), two: running({ graph, workers: 2 }) },
    method,
  );
  target("one worker's moves/s over the plain loop's", one.rate / loop.rate, "at least", 0.7);
  target("two workers' speed-up", one.seconds / two.seconds, "at least", 1.7);
}

const whole =
  (graph: string): Contender =>
  async () => ({ work: (await run({ protocol: "election", graph })).moves });
const shapes = await compare(
  "The whole call, with default workers",
  { random: whole("random:1000000"), star: whole("star:1000000") },
  method,
);
target("a star's time over a random tree's", shapes.star.seconds / shapes.random.seconds, "at most", 3);

// The same definition, loaded as a user's TypeScript file.
const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const mine = join(folder, "mine.ts");
const source = readFileSync(new URL("../../src/protocols/election.ts", import.meta.url), "utf8");
writeFileSync(mine, `${source.replace(/"\.\.\/model\/.*"/g, '"coppice"')}\nexport default election;`);
const graph = generateGraph("random:300000", 1);
const before = await compare(
  "Alone",
  { builtIn: running({ graph }), users: running({ graph, protocol: mine }) },
  method,
);
target("a user's protocol over the built-in", before.users.rate / before.builtIn.rate, "at least", 0.9);
rmSync(folder, { recursive: true });

for (const protocol of ["token-ring", "herman", "shortest-path", "matching", "id-election"]) {
  for (const policy of ["fifo", "random", "lifo", "maximal"])
    await run({ protocol, policy, graph: "ring:10001", workers: 1, maxMoves: 300_000 });
}
const after = await compare("After five other protocols, under four policies", { builtIn: running({ graph }) }, method);
target("the election's speed over what it was", after.builtIn.rate / before.builtIn.rate, "at least", 0.9);
