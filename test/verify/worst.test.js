import { fileURLToPath } from "node:url";
import { defineProtocol, replay, verify, worst } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { election } from "#internal/protocols/election";
import { electionFacts } from "../fixtures/verify/election-facts.js";
import { madeUp, roundsIn, stepsOf } from "../fixtures/verify/naive-measures.js";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const countdown = fileURLToPath(new URL("../fixtures/verify/countdown.js", import.meta.url));
const trace = scratch("worst.ndjson");
const brief = { runs: 20_000, seed: 1, workers: 2 };

async function assertNear(job, exact, share = 0.9) {
  const { moves, converged } = await worst({ ...brief, ...job, trace });
  assert.ok(converged && moves <= exact && moves >= share * exact, `${moves} of ${exact}`);
  const replayed = await replay(trace, { protocol: job.protocol });
  assert.equal([replayed.valid, replayed.converged, replayed.moves], [true, true, moves]);
}

test("a brief search comes near the election's worst case on each tree of 7 nodes, and never passes it", async () => {
  for (const { graph, longest } of electionFacts.filter(({ nodes }) => nodes === 7)) {
    await assertNear({ protocol: "election", graph }, longest);
  }
});

test("on branching trees too large to verify, it finds long executions", async () => {
  let total = 0;
  for (const seed of [1, 2, 3, 4]) {
    total += (await worst({ protocol: "election", graph: "random:18", seed, workers: 1, runs: 25_000 })).moves;
  }
  // Regular starts and rankings alone reach about 1,400.
  assert.ok(total >= 1600, `${total}`);
});

test("a brief search comes near the worst case of other protocols", async () => {
  for (const [protocol, graph] of [
    ["token-ring", "ring:6"],
    ["matching", "clique:6"],
    ["id-election", scratch("ids.dot", "graph { a [id=0]; b [id=3]; c [id=1]; d [id=2]; a -- b -- c -- d }")],
    ["shortest-path", "ring:4"],
  ]) {
    await assertNear({ protocol, graph }, (await verify({ protocol, graph, seed: 1 })).worstSteps);
  }
});

test("it searches the assignments of drawn constants, unless they are too many for a check", async () => {
  const job = { protocol: "id-election", graph: "path:4" };
  const { worstSteps } = await verify(job);
  for (const seed of [1, 2, 4]) await assertNear({ ...job, seed }, worstSteps, 1);
  assert.is((await replay(trace)).constants.id.source, "searched");
  assert.is((await worst({ ...job, graph: "path:9", runs: 10 })).constants.id.source, "seed");
});

test("it finds the published worst cases of Dijkstra's rings", async () => {
  const threeState = fileURLToPath(new URL("../../examples/three-state.ts", import.meta.url));
  await assertNear({ protocol: threeState, graph: "ring:6" }, 39, 1);
  await assertNear({ protocol: threeState, graph: "ring:10", runs: 2000 }, 137, 0.95);
  await assertNear({ protocol: threeState, graph: "ring:16", runs: 6000 }, 396, 0.95);
  await assertNear({ protocol: "token-ring", graph: "ring:20" }, 549, 0.95);
});

test("under every daemon, it finds the most steps and rounds of protocols made up at random", async () => {
  let compared = 0;
  for (let seed = 0; seed < 40; seed++) {
    const model = madeUp(seed, { nodes: 4, values: 3, randomized: false, chooses: seed % 2 === 0, noise: 0.05 });
    const policy = ["central", "independent", "maximal", "distributed", "synchronous"][seed % 5];
    const job = { protocol: model.protocol, graph: "path:4", policy, allowAdjacent: true, seed };
    const { convergence, worstSteps, worstRounds } = await verify({ ...job, measure: "rounds" });
    if (!convergence) continue;
    compared++;
    for (const [measure, exact] of [
      ["steps", worstSteps],
      ["rounds", worstRounds],
    ]) {
      const found = await worst({ ...job, measure, runs: 5000, trace });
      const steps = stepsOf(model, found.witness);
      assert.equal(
        [found[measure], measure === "steps" ? steps.length : roundsIn(steps)],
        [exact, exact],
        `seed ${seed}`,
      );
      const { valid, converged } = await replay(trace, { protocol: job.protocol });
      assert.ok(valid && converged);
    }
  }
  assert.ok(compared >= 10, String(compared));
});

test("a protocol that declares fairness is not shown an unfair cycle as a livelock", async () => {
  const protocol = defineProtocol({
    name: "blinker",
    fairness: "weak",
    fields: { done: "boolean", lit: "boolean" },
    rules: ["step"],
    move(node, next) {
      if (node.done && node.neighbor(0).done) return;
      next.done = true;
      next.lit = !node.lit;
      return "step";
    },
    legitimate: (system) => system.every((node) => node.done),
  });
  const job = { protocol, graph: "path:2", runs: 500, seed: 1 };
  await fails(() => worst(job), "USAGE", /weak fairness.*--measure rounds/);
  const { failure, rounds } = await worst({ ...job, measure: "rounds" });
  assert.equal([failure, rounds], [undefined, 1]);
});

test("a number of runs repeats exactly, from a name or from a definition", async () => {
  const job = { graph: "random:30", seed: 5, runs: 501 };
  const search = async (options) => ({ ...(await worst({ ...job, ...options })), seconds: 0 });
  const first = await search({ protocol: "election", workers: 2 });
  assert.equal(await search({ protocol: "election", workers: 2 }), first);
  assert.is(first.runs, 501);
  assert.equal(await search({ protocol: election }), await search({ protocol: "election", workers: 1 }));
});

test("a livelock or a deadlock ends the search, and is its witness", async () => {
  const looping = await worst({ protocol: "token-ring", graph: "ring:6", params: { K: 3 }, ...brief, trace });
  assert.equal([looping.converged, looping.failure], [false, "livelock"]);
  const { valid, cycleLength } = await replay(trace);
  assert.equal([valid, cycleLength], [true, looping.moves]);
  const { start, steps } = looping.witness;
  const end = start.map(({ node, state }) => steps.findLast(([move]) => move.node === node)?.[0].state ?? state);
  assert.equal(
    end,
    start.map(({ state }) => state),
  );

  const stuck = await worst({ protocol: countdown, graph: "path:2", params: { floor: 1 }, budget: 60 });
  assert.equal([stuck.converged, stuck.failure], [false, "deadlock"]);
});

test("an execution that outlasts the budget still counts, and replays with its draws", async () => {
  const { moves, converged } = await worst({ protocol: "herman", graph: "ring:5001", budget: 0.01, seed: 1, trace });
  const replayed = await replay(trace);
  assert.equal([converged, replayed.valid, replayed.moves], [false, true, moves]);
});

test("it reports progress, and an abort ends it", async () => {
  for (const protocol of ["election", election]) {
    const controller = new AbortController();
    const onProgress = ({ moves, runs }) => moves > 0 && runs > 0 && controller.abort(new Error("enough"));
    const searching = worst({ protocol, graph: "path:20", budget: 200, onProgress, signal: controller.signal });
    assert.is((await searching.catch((error) => error)).message, "enough");
  }
});

test("bad budgets and faulty protocols are refused", async () => {
  for (const budget of [0, -1, Number.NaN, Infinity, "5"]) {
    await fails(() => worst({ protocol: "election", graph: "path:4", budget }), "USAGE", /budget/);
  }
  const throwing = { protocol: countdown, graph: "path:1", params: { fault: "throw" } };
  await fails(() => worst(throwing), "PROTOCOL_FAULT", /node 0 in state \{"left":7\}: unlucky/);
});

test("the command says that its figure is a lower bound", () => {
  const { status, json } = coppice(
    "worst",
    "election",
    "--graph",
    "path:4",
    "--runs",
    5000,
    "--trace",
    trace,
    "--json",
  );
  assert.equal([status, json.moves, json.lowerBound], [0, 12, true]);
  assert.is(coppice("replay", trace, "--json").json.moves, 12);
  assert.match(
    coppice("worst", "election", "--graph", "path:4", "--budget", 0.1).stdout,
    /at least \d+ moves[\s\S]*lower bound/,
  );
  const looping = coppice("worst", "token-ring", "--graph", "ring:5", "--param", "K=2");
  assert.is(looping.status, 1);
  assert.match(looping.stdout, /Livelock/);
});

test.run();
