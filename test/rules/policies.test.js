import { definePolicy, defineProtocol, replay, run, simulate, WorkerPool } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { election } from "#internal/protocols/election";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import {
  example,
  neighborsOf,
  range,
  readTrace,
  ruleR,
  seeds,
  startOf,
  trees,
  valuesOf,
  walkTrace,
} from "./support.js";

const pool = new WorkerPool({ keep: 9 });
const trace = scratch("run.ndjson");
const lazyCounter = new URL("../fixtures/rules/lazy-counter.js", import.meta.url);
const longestWaiting = `${example("longest-waiting.ts")}:k=3`;

/** Calls `visit(movers, enabled, levels, neighbors)` for each step of an election on random trees. */
async function eachStep(options, visit, numRuns = 30) {
  const property = fc.asyncProperty(trees(3, 40), seeds, async (graph, seed) => {
    const result = await run({ protocol: "election", graph, seed, pool, trace, workers: 1, ...options });
    const neighbors = neighborsOf(graph);
    const enabledIn = (levels) => graph.nodes.filter((node) => ruleR(neighbors, levels, node, levels.length));
    const steps = [];
    const last = walkTrace(readTrace(trace), (levels, moves) => {
      steps.push({ movers: moves.map(({ node }) => Number(node)), enabled: enabledIn(levels), levels: [...levels] });
    });
    await visit({
      steps,
      neighbors,
      result,
      finallyEnabled: enabledIn(last),
      again: { protocol: "election", graph, seed, ...options },
    });
  });
  await fc.assert(property, { seed: 4, numRuns });
}

function naiveRounds({ steps, finallyEnabled }) {
  let [rounds, pending] = [0, []];
  for (const [at, { movers, enabled }] of steps.entries()) {
    if (pending.length === 0) [rounds, pending] = [rounds + 1, enabled];
    pending = pending.filter(
      (node) => !movers.includes(node) && (steps[at + 1]?.enabled ?? finallyEnabled).includes(node),
    );
  }
  return rounds;
}

const [stack, sifted] = [
  ["stack", "pick: () => woken.pop() ?? -1"],
  ["sifted", "sifted: true, pick: () => woken.splice(random.below(woken.length || 1), 1)[0] ?? -1"],
].map(([name, members]) =>
  scratch(
    `${name}.mjs`,
    `import { definePolicy } from "coppice";
     export default definePolicy({ name: "${name}", scope: "shard", lazy: true, create({ random }) {
       const woken = [];
       return { woke: (node) => woken.push(node), ${members} };
     } });`,
  ),
);

for (const policy of [
  "fifo",
  "lifo",
  "random",
  "round-robin",
  "greedy",
  stack,
  sifted,
  "independent",
  "maximal",
  longestWaiting,
]) {
  test(`${policy.split("/").at(-1)}: rounds and steps are the naive count's, and counting changes nothing`, () =>
    eachStep({ policy, rounds: true }, async (seen) => {
      assert.equal([seen.result.rounds, seen.result.steps], [naiveRounds(seen), seen.steps.length]);
      assert.equal((await simulate({ ...seen.again, rounds: false })).states(), seen.result.states());
      assert.is((await simulate(seen.again)).rounds, seen.result.rounds);
    }));
}

test("rounds stay exact when one outlasts the counter's log", async () => {
  for (const seed of range(5)) {
    const result = await run({
      protocol: "election",
      graph: "path:60",
      init: seed ? "random" : "zero",
      seed,
      policy: stack,
      rounds: true,
      trace,
    });
    const neighbors = neighborsOf(readTrace(trace).header.graph);
    const steps = [];
    walkTrace(readTrace(trace), (levels, [{ node }]) =>
      steps.push({ movers: [Number(node)], enabled: range(60).filter((i) => ruleR(neighbors, levels, i, 60)) }),
    );
    assert.is(result.rounds, naiveRounds({ steps, finallyEnabled: [] }));
  }
});

test("rounds stay exact when a node that has had its move waits longer than the rest", async () => {
  const protocol = defineProtocol({
    name: "count-up",
    topology: "any",
    fields: { count: { max: 1000 } },
    rules: ["count"],
    move(node, next) {
      if (node.count === 1000) return;
      next.count = node.count + 1;
      return "count";
    },
    legitimate: (system) => system.every((node) => node.count === 1000),
  });
  // Node 1 fills the log, and node 2 ends the first round. The second then waits for node 0.
  const script = [0, ...Array(100).fill(1), 2, 1, 2, 0, 1];
  for (const [moves, rounds] of [
    [102, 1],
    [103, 2],
    [105, 2],
    [106, 3],
  ]) {
    const create = (system, picks = [...script]) => ({ woke() {}, pick: () => system.nodeAt(picks.shift()) });
    const policy = definePolicy({ name: "script", scope: "shard", lazy: true, create });
    const result = await simulate({ protocol, policy, graph: "path:3", init: "zero", rounds: true, maxMoves: moves });
    assert.is(result.rounds, rounds);
  }
});

test("a sifted scheduler is spared disabled nodes, and holds every enabled one", async () => {
  const wakes = [];
  for (const sifted of [false, true]) {
    const policy = definePolicy({
      name: "checking",
      scope: "shard",
      lazy: true,
      create(system) {
        const woken = [];
        const pick = () => {
          for (const node of range(system.nodes)) assert.ok(woken.includes(node) || !system.rule(node));
          return woken.shift() ?? -1;
        };
        return { sifted, pick, woke: (node) => woken.push(node) && wakes.push(sifted) };
      },
    });
    assert.ok((await simulate({ protocol: "election", graph: "random:60", policy, seed: 1 })).converged);
  }
  assert.ok(wakes.filter(Boolean).length < 0.4 * wakes.length);
});

test("sifting leaves a trace its choices, and a border its wakings", async () => {
  for (const [protocol, workers] of [
    ["election", 3],
    ["matching", 1],
    ["matching", 3],
    [lazyCounter, 1],
  ]) {
    const result = await run({ protocol, graph: "random:200", policy: sifted, seed: 3, pool, trace, workers });
    const { violation, moves } = await replay(trace, { protocol });
    assert.equal([result.converged, violation, moves], [true, undefined, result.moves]);
  }
});

test("round-robin moves the next enabled node in node order", () =>
  eachStep({ policy: "round-robin" }, ({ steps }) => {
    let cursor = 0;
    for (const { movers, enabled } of steps) {
      assert.is(movers[0], enabled.find((node) => node >= cursor) ?? enabled[0]);
      cursor = movers[0] + 1;
    }
  }));

test("round-robin finds sparse nodes in a large graph", async () => {
  const graph = { nodes: range(2048), edges: range(2047).map((node) => [node >> 1, node + 1]) };
  const options = { protocol: "election", graph, seed: 1, policy: "round-robin" };
  const levels = valuesOf(await simulate({ ...options, maxMoves: 0 }), "level");
  const neighbors = neighborsOf(graph);
  let moves = 0;
  for (let node = 0, quiet = 0; quiet < 2048; node = (node + 1) % 2048) {
    const move = ruleR(neighbors, levels, node, 2048);
    [quiet, moves, levels[node]] = move ? [0, moves + 1, move[1]] : [quiet + 1, moves, levels[node]];
  }
  const result = await simulate(options);
  assert.equal([result.moves, valuesOf(result, "level")], [moves, levels]);
});

test("lifo moves a node that the last move enabled, if there is one", () =>
  eachStep({ policy: "lifo" }, ({ steps }) => {
    for (const [at, { movers, enabled }] of steps.slice(1).entries()) {
      const fresh = enabled.filter((node) => !steps[at].enabled.includes(node) || node === steps[at].movers[0]);
      if (fresh.length > 0) assert.ok(fresh.includes(movers[0]));
    }
  }));

test("greedy makes the move that leaves the most potential", () =>
  eachStep({ policy: "greedy" }, ({ steps, neighbors }) => {
    const C = neighbors.length;
    const viewOf = (levels, node) => ({
      level: levels[node],
      degree: neighbors[node].length,
      params: { C },
      neighbor: (port) => ({ level: levels[neighbors[node][port]] }),
    });
    const potential = (levels) => range(C).reduce((sum, node) => sum + election.potential(viewOf(levels, node)), 0);
    for (const { movers, enabled, levels } of steps) {
      const after = enabled.map((node) => potential(levels.with(node, ruleR(neighbors, levels, node, C)[1])));
      assert.is(after[enabled.indexOf(movers[0])], Math.max(...after));
    }
  }));

test("greedy takes more moves than fifo", async () => {
  for (const graph of ["path:100", "random:200"]) {
    const [greedy, fifo] = await Promise.all(
      ["greedy", "fifo"].map((policy) => simulate({ protocol: "election", graph, policy, seed: 1 })),
    );
    assert.ok(greedy.moves > fifo.moves);
  }
});

test("random is uniform over the enabled nodes, however many others are woken", async () => {
  const start = [1, 1, 2, 3, 4, 9, 9, 2, 1, 5];
  const neighbors = neighborsOf({ nodes: range(10), edges: range(9).map((node) => [node, node + 1]) });
  const enabled = range(10).filter((node) => ruleR(neighbors, start, node, 10));
  const counts = new Map(enabled.map((node) => [node, 0]));
  for (const seed of range(3000)) {
    const result = await simulate({
      protocol: "election",
      graph: "path:10",
      init: startOf(start),
      policy: "random",
      maxMoves: 1,
      seed,
    });
    const mover = valuesOf(result, "level").findIndex((level, node) => level !== start[node]);
    counts.set(mover, counts.get(mover) + 1);
  }
  const expected = 3000 / enabled.length;
  assert.ok(enabled.length > 3 && enabled.length < 8 && counts.size === enabled.length);
  assert.ok([...counts.values()].reduce((sum, count) => sum + (count - expected) ** 2 / expected, 0) < 20);
});

test("independent and maximal choose enabled nodes that are not adjacent, and maximal leaves none out", async () => {
  for (const policy of ["independent", "independent:p=0", "maximal"]) {
    await eachStep({ policy, workers: 2 }, ({ steps, neighbors }) => {
      for (const { movers, enabled } of steps) {
        const beside = (node) => neighbors[node].some((other) => movers.includes(other));
        assert.ok(movers.every((node) => enabled.includes(node) && !beside(node)));
        if (policy === "maximal") assert.ok(enabled.every((node) => movers.includes(node) || beside(node)));
        if (policy.endsWith("p=0")) assert.is(movers.length, 1);
      }
    });
  }
});

test("synchronous moves every enabled node, and distributed each with its probability", async () => {
  await eachStep({ policy: "synchronous", allowAdjacent: true }, ({ steps }) => {
    for (const { movers, enabled } of steps)
      assert.equal(
        movers.toSorted((one, other) => one - other),
        enabled,
      );
  });
  const { moves } = await simulate({
    protocol: "herman",
    graph: "ring:10001",
    policy: "distributed:p=0.3",
    maxMoves: 4000,
    seed: 1,
  });
  assert.ok(Math.abs(moves - 3000) < 150);
});

test("set policies give the same run on 1, 2 and 8 workers, and it replays", async () => {
  const cases = [
    { protocol: "election", graph: "random:500", policy: "independent" },
    { protocol: "election", graph: "random:500", policy: "maximal", maxMoves: 1000 },
    { protocol: "election", graph: "random:100", policy: longestWaiting },
    { protocol: "election", graph: "random:100", policy: "distributed:p=0.05", allowAdjacent: true },
    { protocol: "election", graph: "path:12", policy: "synchronous", init: "zero", allowAdjacent: true },
    { protocol: "matching", graph: "grid:100", policy: "maximal" },
    { protocol: "token-ring", graph: "ring:30", policy: "distributed" },
    { protocol: "herman", graph: "ring:21" },
  ];
  for (const options of cases) {
    const seen = [];
    for (const [workers, partition] of [[1], [2], [8, "random"]]) {
      const result = await run({
        ...options,
        seed: 7,
        workers,
        partition,
        pool,
        trace: workers === 2 ? undefined : trace,
      });
      const { moves, steps, rounds, stopped, cycleLength, outputs } = result;
      seen.push([moves, steps, rounds, stopped, cycleLength, outputs, result.states()]);
      assert.is((await replay(trace)).violation, undefined);
    }
    assert.equal(seen.slice(1), [seen[0], seen[0]]);
  }
});

test("a livelock's cycle length is the least number of steps after which its state repeats", async () => {
  const { stopped, cycleLength } = await run({
    protocol: "election",
    graph: "path:4",
    init: "zero",
    policy: "synchronous",
    allowAdjacent: true,
    trace,
  });
  const states = [];
  const last = String(walkTrace(readTrace(trace), (levels) => states.push(String(levels))));
  assert.equal([stopped, cycleLength], ["livelock", states.length - states.lastIndexOf(last)]);
});

test("a policy's wrong choices are errors that name the step and the nodes", async () => {
  const choosing = (scope, pick, more) =>
    simulate({
      protocol: "election",
      graph: "path:5",
      init: "zero",
      policy: definePolicy({
        name: "mine",
        scope,
        ...more,
        create: () => (more?.lazy ? { woke() {}, pick } : { pick }),
      }),
    });
  const second = (choice) => (step) => (step === 1 ? 1 : choice);
  for (const scope of ["shard", "graph"]) {
    await fails(() => choosing(scope, second(4)), "POLICY_FAULT", /mine, at step 2, chose node 4, which is disabled/);
    await fails(() => choosing(scope, second(undefined)), "POLICY_FAULT", /step 2, chose no node, though node 2/);
    await fails(() => choosing(scope, second(99)), "POLICY_FAULT", /step 2, chose 99/);
    await fails(() => choosing(scope, () => null.pick), "POLICY_FAULT", /step 1, threw/);
  }
  await fails(() => choosing("graph", second([])), "POLICY_FAULT", /step 2, chose no node/);
  await fails(() => choosing("graph", second([2, 3])), "POLICY_FAULT", /step 2, chose the adjacent nodes 2 and 3/);
  await fails(() => choosing("shard", () => -1, { lazy: true }), "POLICY_FAULT", /step 1, chose no node/);
  await fails(() => choosing("shard", () => 0, { lazy: true }), "POLICY_FAULT", /chose node 0/);
  await fails(() => choosing("shard", () => undefined, { lazy: true }), "POLICY_FAULT", /chose no node/);
  const synchronous = { protocol: "election", graph: "path:4", init: "zero", policy: "synchronous", workers: 2 };
  await fails(
    () => run(synchronous),
    "POLICY_FAULT",
    /step 1, chose the adjacent nodes [12] and [12].*--allow-adjacent/,
  );
});

test("a shard's policy hears of every change, waiting for permits included", async () => {
  const policy = scratch(
    "bookkeeper.mjs",
    `import { definePolicy } from "coppice";
     export default definePolicy({ name: "bookkeeper", scope: "shard", params: { strict: { default: false } }, create(system) {
       const mine = new Set();
       const drop = (node) => mine.delete(node);
       return { enabled: (node) => mine.add(node), disabled: drop, moved: drop,
         waiting(node) { if (system.params.strict) throw new Error("heard of waiting"); drop(node); },
         pick() {
           if (String([...mine]) !== String([...system.candidates])) throw new Error("out of step");
           return system.candidates.oldest;
         } };
     } });`,
  );
  const options = { protocol: "election", graph: "random:200", workers: 3, partition: "random", seed: 1, pool };
  assert.ok((await run({ ...options, policy })).converged);
  await fails(() => run({ ...options, policy: `${policy}:strict=true` }), "POLICY_FAULT", /heard of waiting/);
});

test("looking ahead shows the move and takes it back", async () => {
  const seen = [];
  const create = (system) => ({
    pick() {
      const look = () => [system.field(1, "level"), system.rule(1), system.rule(2)];
      seen.push(look(), system.lookAhead(1, look), look());
      return 1;
    },
  });
  await simulate({
    protocol: "election",
    graph: "path:4",
    init: "zero",
    maxMoves: 1,
    policy: definePolicy({ name: "seer", scope: "shard", create }),
  });
  assert.equal(seen, [
    [0, "raise", "raise"],
    [1, undefined, "raise"],
    [0, "raise", "raise"],
  ]);
});

test.run();
