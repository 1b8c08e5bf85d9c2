import { loadGraph, run, simulate } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { CACHED_NODES } from "#internal/policies/cache";
import { random } from "#internal/policies/random";
import { Random } from "#internal/random";

const NODES = CACHED_NODES + 1;

test("round-robin gives the same run when it reorders moves, and stops in the same state", async () => {
  for (const [protocol, spec, maxMoves] of [
    ["election", `random:${NODES}`, undefined],
    ["election", `random:${NODES}`, 3 * NODES],
    ["matching", `regular:${NODES + 1},3`, undefined],
  ]) {
    const options = { protocol, graph: await loadGraph(spec, { seed: 1 }), policy: "round-robin", seed: 2, maxMoves };
    // Counting rounds keeps every move in its place.
    const [reordered, inOrder] = [await simulate(options), await simulate({ ...options, rounds: true })];
    assert.equal([reordered.moves, reordered.rules], [inOrder.moves, inOrder.rules]);
    for (let node = 0; node < NODES; node += 101) assert.equal(reordered.state(node), inOrder.state(node));
  }
});

test("random gives the same run on a large shard whether or not it is watched", async () => {
  const options = { protocol: "election", graph: `random:${NODES}`, policy: "random", seed: 2, maxMoves: 2 * NODES };
  const [plain, watched] = [await simulate(options), await simulate({ ...options, rounds: true, sampleMoves: NODES })];
  assert.equal(plain.rules, watched.rules);
  for (let node = 0; node < NODES; node += 101) assert.equal(plain.state(node), watched.state(node));
});

test("each of two shards reorders its own nodes", async () => {
  const graph = `random:${2 * NODES + 9000}`;
  assert.ok((await run({ protocol: "election", graph, policy: "round-robin", seed: 1, workers: 2 })).converged);
});

test("random stays uniform when it draws ahead, however the urn grows and shrinks", () => {
  const [OLD, CYCLES] = [5000, 4000];
  let fetches = 0;
  const urn = random.create({ size: NODES, random: new Random(1, "test"), prefetch: () => fetches++ });
  for (let node = 0; node < OLD; node++) urn.woke(node);
  // After each influx, a few picks show whether the newest nodes have their fair chance at once.
  let [newest, expected, next] = [0, 0, OLD];
  for (let cycle = 0; cycle < CYCLES; cycle++) {
    const influx = cycle % 2 ? 100 : 600;
    const first = next;
    while (next < first + influx) urn.woke(next++);
    for (let picks = 0, left = influx; picks < influx; picks++) {
      const isNewest = urn.pick() >= first;
      if (picks < 8) [newest, expected] = [newest + isNewest, expected + left / (OLD + influx - picks)];
      left -= isNewest;
    }
  }
  assert.ok(fetches > CYCLES);
  assert.ok(Math.abs(newest - expected) < 4 * Math.sqrt(expected), `${newest} against ${expected}`);
});

test.run();
