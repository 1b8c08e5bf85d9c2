import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { defineProtocol, verify, verifyTrees } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { election } from "#internal/protocols/election";
import { treesFor } from "#internal/study/verify/exhaustive/trees";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const countdown = fileURLToPath(new URL("../fixtures/verify/countdown.js", import.meta.url));

test("the number of threads never shows in the result", async () => {
  for (const job of [
    { protocol: "election", graph: "kary:7,2", policy: "synchronous", allowAdjacent: true },
    { protocol: "token-ring", graph: "ring:8", params: { K: 6 } },
  ]) {
    const [one, three] = await Promise.all([1, 3].map((workers) => verify({ ...job, seed: 1, workers })));
    assert.equal({ ...three, seconds: 0 }, { ...one, seconds: 0 });
  }
});

test("executions too long for one byte, or for two, are counted exactly", async () => {
  for (const from of [253, 254, 65_533, 65_534]) {
    const { worstSteps, witness } = await verify({ protocol: countdown, graph: "path:1", params: { from } });
    assert.equal([worstSteps, witness.steps.length], [from, Math.min(from, 1000)]);
  }
  const wide = await verify({ protocol: countdown, graph: "path:3", params: { from: 900 }, workers: 2 });
  assert.is(wide.worstSteps, 1800);
  const stuck = await verify({ protocol: countdown, graph: "path:1", params: { from: 300, floor: 1 } });
  assert.equal([stuck.failure, stuck.divergentStarts, stuck.witness.start[0].state], ["deadlock", 300, { left: 1 }]);
});

test("there are as many trees as there should be, rooted for a protocol with node constants", () => {
  const sizes = (protocol) => Object.values(Array.from(treesFor(protocol, 9)).reduce(count, {}));
  const count = (counts, { nodes }) => Object.assign(counts, { [nodes]: (counts[nodes] ?? 0) + 1 });
  assert.equal(sizes(election), [1, 2, 3, 6, 11, 23, 47]);
  assert.equal(sizes({ ...election, nodeConstants: { root: {} } }), [2, 4, 9, 20, 48, 115, 286]);
});

test("a state space too large is refused with its size", async () => {
  await fails(() => verify({ protocol: "election", graph: "path:10" }), "LIMIT", /25,937,424,601 states/);
  await fails(() => verify({ protocol: "election", graph: "random:1000" }), "LIMIT", /about 10\^3000 states/);
  await fails(() => verifyTrees({ protocol: "election", nodes: 10 }), "LIMIT", /25,937,424,601 states/);
});

test("bad options are refused by name", async () => {
  const job = { protocol: "election", graph: "path:4" };
  await fails(() => verify({ ...job, daemon: "distributed" }), "USAGE", /no option "daemon"/);
  await fails(() => verify({ ...job, policy: "fifo" }), "USAGE", /one of central, .* not fifo/);
  await fails(() => verify({ ...job, policy: "distributed" }), "USAGE", /--allow-adjacent/);
  await fails(() => verify({ ...job, graph: "ring:4" }), "BAD_GRAPH", /cycle/);
  await fails(() => verify({ ...job, protocol: election, workers: 2 }), "USAGE", /module's path/);
  await fails(() => verifyTrees({ protocol: "token-ring", nodes: 4 }), "BAD_GRAPH", /rings/);
  await fails(() => verifyTrees({ protocol: "election", nodes: 2 }), "BAD_GRAPH", /no tree of up to 2/);
  const graph = scratch("graph.txt", "a b\nb c\n");
  await fails(() => verify({ ...job, graph, trace: graph }), "USAGE", /named twice/);
});

test("a protocol's fault names the node and its state", async () => {
  const throwing = { protocol: countdown, graph: "path:1", params: { fault: "throw" } };
  await fails(() => verify(throwing), "PROTOCOL_FAULT", /node 0 in state \{"left":7\}: unlucky/);
  const drawing = (move) => ({
    protocol: defineProtocol({ ...election, randomized: true, move }),
    graph: "path:3",
  });
  const fickle = drawing((node) => (node.chance(0.5) ? "reset" : undefined));
  await fails(() => verify(fickle), "PROTOCOL_FAULT", /a draw decided whether the node is enabled/);
  const endless = drawing((node) => {
    while (!node.chance(0.5));
  });
  await fails(() => verify(endless), "PROTOCOL_FAULT", /draws over 64 times/);
});

test("progress runs to the end of each phase", async () => {
  const reports = [];
  await verify({ protocol: "herman", graph: "ring:5", onProgress: (progress) => reports.push(progress) });
  const finished = reports.filter(({ done, total }) => done === 32 && total === 32).map(({ phase }) => phase);
  assert.equal([...new Set(finished)], ["legitimacy", "schedules", "draws"]);
});

test("an abort ends a check on any thread, even a stuck one, and keeps the old trace", async () => {
  const trace = scratch("kept.ndjson", "old");
  for (const job of [
    { protocol: "election", graph: "path:8" },
    { protocol: election, graph: "path:8" },
    { protocol: countdown, graph: "path:1", params: { fault: "hang" } },
  ]) {
    const controller = new AbortController();
    // Reports come from a timer, so one in the middle of a phase also shows that the event loop turns.
    const onProgress = ({ done, total }) => done < total && controller.abort(new Error("enough"));
    const outcome = await verify({ ...job, trace, onProgress, signal: controller.signal }).catch((error) => error);
    assert.is(outcome.message, "enough");
  }
  assert.is(readFileSync(trace, "utf8"), "old");
  assert.not(readdirSync(dirname(trace)).some((name) => name.endsWith(".part")));
});

test("the command gives the verdict as JSON and as its status, and a witness that replays", () => {
  const trace = scratch("witness.ndjson");
  const graph = scratch("named.txt", "ash birch\nbirch cedar\ncedar damson\n");
  const { status, json } = coppice("verify", "election", "--graph", graph, "--trace", trace, "--json");
  assert.equal([status, json.holds, json.states, json.legitimateStates, json.worstSteps], [0, true, 625, 2, 12]);
  const replayed = coppice("replay", trace, "--json");
  assert.equal([replayed.status, replayed.json.moves, replayed.json.converged], [0, 12, true]);

  const report = scratch("livelock.html");
  const together = ["--policy", "synchronous", "--allow-adjacent"];
  const failed = coppice("verify", "election", "--graph", graph, ...together, "--report", report);
  assert.is(failed.status, 1);
  assert.match(failed.stdout, /fails from 101 starts[\s\S]*cycle of 2 steps[\s\S]*birch raise to 2; cedar raise to 2/);
  assert.ok(existsSync(report));
});

test("the command checks all trees, and refuses bad usage with status 2", () => {
  assert.match(coppice("verify", "election", "--all-trees", 5).stdout, /on 6 trees holds[\s\S]*22 steps/);
  for (const args of [[], ["--graph", "path:4", "--all-trees", 4], ["--graph", "path:12"]]) {
    const { status, stderr } = coppice("verify", "election", ...args);
    assert.is(status, 2);
    assert.not.match(stderr, /\n\s+at /);
  }
});

test.run();
