import { readFileSync, writeFileSync } from "node:fs";
import { replay, run, simulate, WorkerPool } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { auditedRun } from "./audited-run.js";
import { fixture, neighborsOf, readTrace, ruleR, seeds, trees, walkTrace } from "./support.js";

const pool = new WorkerPool({ keep: 9 });
const trace = scratch("run.ndjson");
const policies = fc.constantFrom("fifo", "round-robin", "random", "lifo", "greedy");
const partitions = fc.constantFrom("subtrees", "blocks", "stripes", "random");
const inits = fc.constantFrom("random", "zero");

/** The audit again, with nothing of the product's. */
function checkByHand(graph) {
  const neighbors = neighborsOf(graph);
  const ends = graph.nodes.map(() => -1);
  const last = walkTrace(readTrace(trace), (levels, [{ node, rule, state, start, end }]) => {
    assert.equal([rule, state.level], ruleR(neighbors, levels, Number(node), levels.length));
    assert.ok(neighbors[node].every((other) => ends[other] < start));
    ends[node] = end;
  });
  assert.ok(graph.nodes.every((node) => !ruleR(neighbors, last, node, last.length)));
}

test("parallel runs converge, and each replays", async () => {
  let waits = 0;
  const options = fc.record({
    graph: trees(3, 60),
    workers: fc.integer({ min: 1, max: 5 }),
    policy: policies,
    partition: partitions,
    init: inits,
    seed: seeds,
  });
  const property = fc.asyncProperty(options, async (chosen) => {
    const { workers } = await auditedRun({ ...chosen, pool }, trace);
    checkByHand(chosen.graph);
    for (const worker of workers) waits += worker.permitWaits;
  });
  await fc.assert(property, { seed: 2, numRuns: 120 });
  assert.ok(waits > 100, "the permits were put to work");
});

test("so do runs with a thread for each node", async () => {
  const property = fc.asyncProperty(trees(3, 8), inits, seeds, async (graph, init, seed) => {
    const { workers } = await auditedRun({ graph, init, seed, workers: graph.nodes.length, pool }, trace);
    assert.equal(
      workers.map(({ nodes }) => nodes),
      graph.nodes.map(() => 1),
    );
    checkByHand(graph);
  });
  await fc.assert(property, { seed: 3, numRuns: 40 });
});

test("without a trace, on the fast path, they converge too", async () => {
  for (const graph of ["random:30000", "path:1000", "star:5000", "caterpillar:3000"]) {
    for (const partition of ["subtrees", "stripes"]) {
      const { converged, moves, workers } = await run({
        protocol: "election",
        graph,
        partition,
        workers: 3,
        seed: 1,
        pool,
      });
      assert.ok(converged);
      assert.is(
        workers.reduce((sum, worker) => sum + worker.moves, 0),
        moves,
      );
    }
  }
});

test("a router without its permits is caught by the audit", async () => {
  const options = {
    protocol: "election",
    graph: "path:40",
    partition: "stripes",
    workers: 2,
    moveCostUs: 200,
    maxMoves: 400,
    pool,
    trace,
  };
  await run({ ...options, seed: 1, allowAdjacent: true });
  writeFileSync(trace, readFileSync(trace, "utf8").replace('"allowAdjacent":true', '"allowAdjacent":false'));
  assert.match((await replay(trace)).violation.message, /overlap|its rule gives|while it was disabled/);
  await run({ ...options, seed: 1 });
  assert.ok((await replay(trace)).valid);
});

test("the move limit is exact on any number of workers", async () => {
  for (const workers of [1, 2, 4]) {
    for (const maxMoves of [0, 1, 777]) {
      const result = await run({ protocol: "election", graph: "random:2000", workers, maxMoves, seed: 1, pool });
      assert.equal([result.moves, result.converged, result.stopped], [maxMoves, false, "max-moves"]);
    }
  }
});

test("a run that converges on its last allowed move has converged", async () => {
  const options = { protocol: "election", graph: "random:100", seed: 5 };
  assert.ok((await run({ ...options, maxMoves: (await run(options)).moves })).converged);
});

test("a seed alone means one worker, and the same run as on this thread", async () => {
  const options = { protocol: "election", graph: "random:250000", seed: 9 };
  const [threaded, here] = [await run(options), await simulate(options)];
  assert.is(threaded.workers.length, 1);
  assert.equal([threaded.rules, threaded.outputs], [here.rules, here.outputs]);
});

test("the default partition cuts few edges, and keeps a big star almost whole", async () => {
  const cut = (graph, partition) =>
    run({ protocol: "election", graph, partition, workers: 2, maxMoves: 0, seed: 1, pool });
  const { cutEdges, workers } = await cut("random:100000");
  assert.ok(cutEdges < 20 && Math.abs(workers[0].nodes - 50_000) < 1000);
  assert.is((await cut("star:100000")).cutEdges, 1);
  assert.is((await cut("path:100", "stripes")).cutEdges, 99);
  assert.equal(
    (await cut("path:100", fixture("tenth.mjs"))).workers.map(({ nodes }) => nodes),
    [10, 90],
  );
});

test("a move's cost is spent, and each worker's time is accounted for", async () => {
  const { workers } = await run({
    protocol: "election",
    graph: "random:100",
    workers: 2,
    moveCostUs: 300,
    seed: 1,
    pool,
  });
  for (const { moves, seconds } of workers) assert.ok(seconds.busy >= moves * 300e-6);
  assert.ok(workers.some(({ seconds }) => seconds.idle + seconds.blocked > 0));
});

test("over a lossy network the election converges, replays and counts its messages", async () => {
  const { network } = await auditedRun(
    { graph: "random:60", seed: 1, network: { delay: "uniform:1,9", loss: 0.2 } },
    trace,
  );
  assert.ok(network.timeMs > 0 && network.messages > 0 && network.lost > 0 && network.resends > 0);
});

test("a run that is long enough to get a loop of its own loses no move on the way", async () => {
  const top = 400_000;
  const protocol = scratch(
    "long.mjs",
    `import { defineProtocol } from "coppice";
    export default defineProtocol({ name: "long", fields: { x: { max: ${top} } }, rules: ["up"],
      legitimate: (system) => system.every((node) => node.x === ${top}),
      move(node, next) {
        for (let port = 0; port < node.degree; port++) if (node.neighbor(port).x < node.x) return;
        if (node.x < ${top}) { next.x++; return "up"; }
      } });`,
  );
  for (const workers of [1, 2]) {
    const { converged, moves } = await run({ protocol, graph: "path:100", init: "zero", workers });
    assert.equal([converged, moves], [true, 100 * top]);
  }
});

test.run();
