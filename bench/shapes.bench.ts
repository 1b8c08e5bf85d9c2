// Looks for trouble rather than for a ratio: each policy, protocol and feature, on shapes that nothing was tuned to,
// at two sizes. A cost for each unit of work that grows with the size is a gap.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type RunOptions, replay, run } from "coppice";
import { type Contender, compare } from "./support/compare.js";

const SMALL = 20_000;
const MOVES_A_NODE = 5;
const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const trace = join(folder, "run.ndjson");

/** The whole call, with moves capped in proportion to the size, since deep shapes take quadratically many. */
function call(shape: string, nodes: number, options: Partial<RunOptions>): ReturnType<typeof run> {
  const graph = `${shape}:${nodes + 1}`;
  return run({ protocol: "election", graph, seed: 1, workers: 1, maxMoves: MOVES_A_NODE * nodes, ...options });
}

async function atTwoSizes(title: string, work: (nodes: number) => PromiseLike<{ moves: number }>): Promise<void> {
  const sized =
    (nodes: number): Contender =>
    async () => ({ work: nodes + (await work(nodes)).moves });
  const { small, large } = await compare(
    title,
    { small: sized(SMALL), large: sized(10 * SMALL) },
    { unit: "nodes and moves", repeats: 1, warmups: 1 },
  );
  console.log(`  at ten times the size, each costs ${(small.rate / large.rate).toFixed(2)} times as much`);
}

const groups: Record<string, () => Promise<void>> = {
  async policies(): Promise<void> {
    for (const shape of ["broom", "spider", "preferential"]) {
      for (const policy of ["fifo", "random", "round-robin", "independent", "maximal"]) {
        await atTwoSizes(`${policy} on ${shape}`, (nodes) => call(shape, nodes, { policy }));
      }
      await atTwoSizes(`two workers on ${shape}`, (nodes) => call(shape, nodes, { workers: 2 }));
    }
    for (const policy of ["lifo", "greedy"])
      await atTwoSizes(`${policy} on spider`, (nodes) => call("spider", nodes, { policy }));
  },

  async protocols(): Promise<void> {
    for (const protocol of ["token-ring", "herman"])
      await atTwoSizes(protocol, (nodes) => call("ring", nodes, { protocol }));
    for (const protocol of ["shortest-path", "matching", "id-election"]) {
      for (const shape of ["preferential", "unit-disk", "broom"]) {
        await atTwoSizes(`${protocol} on ${shape}`, (nodes) => call(shape, nodes, { protocol }));
      }
    }
  },

  async features(): Promise<void> {
    const features: Record<string, Partial<RunOptions>> = {
      rounds: { rounds: true },
      "a trace": { trace },
      "a CSV": { out: join(folder, "out.csv") },
      DOT: { out: join(folder, "out.dot") },
      "a random partition": { workers: 2, partition: "random" },
      "two faults": {
        faults: [
          { kind: "corrupt", fraction: 0.1 },
          { kind: "add-leaf", parent: 5 },
        ],
      },
      "a network": { network: { delay: "exponential:5" } },
    };
    for (const [name, options] of Object.entries(features))
      await atTwoSizes(`with ${name}`, (nodes) => call("preferential", nodes, options));
    await atTwoSizes("with move events", (nodes) => call("preferential", nodes, {}).on("move", () => {}));
    await atTwoSizes("with a trace, replayed", (nodes) =>
      call("preferential", nodes, { trace }).then(() => replay(trace)),
    );
  },
};

for (const [name, group] of Object.entries(groups)) if ((process.argv[2] ?? name) === name) await group();
rmSync(folder, { recursive: true });
