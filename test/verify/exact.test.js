import { readFileSync } from "node:fs";
import { defineProtocol, replay, verify, verifyTrees } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { madeUp, naiveMeasures, roundsIn, stepsOf } from "../fixtures/verify/naive-measures.js";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const trace = scratch("exact.ndjson");

function assertNear(value, truth, bound) {
  assert.ok(truth === null ? value === null : Math.abs(value - truth) <= bound, `${value} is not ${truth}`);
}

function isFair(steps, fairness) {
  const owed = (node) => fairness === "strong" || steps.every(({ enabled }) => enabled.includes(node));
  const moves = (node) => steps.some(({ moved }) => moved.includes(node));
  return steps.flatMap(({ enabled }) => enabled).every((node) => moves(node) || !owed(node));
}

test("Herman's ring takes the published numbers of steps, from three tokens spread evenly", async () => {
  for (const [nodes, steps] of [
    [3, 4 / 3],
    [5, 16 / 5],
    [7, 48 / 7],
    [9, 12],
    [11, 192 / 11],
    [15, 100 / 3],
  ]) {
    const result = await verify({ protocol: "herman", graph: `ring:${nodes}`, measure: "expected-steps" });
    assert.ok(result.errorBound < 1e-6);
    assertNear(result.expectedSteps, steps, result.errorBound);
    const bits = result.worstStart.map(({ state }) => state.bit);
    const tokens = [...bits.keys()].filter((node) => bits[node] === bits.at(node - 1));
    const [a, b] = [tokens[1] - tokens[0], tokens[2] - tokens[1]];
    assert.is(tokens.length, 3);
    assertNear((4 * a * b * (nodes - a - b)) / nodes, steps, 1e-9);
  }
});

test("the bound holds where the values creep, so that stopping on a small change would be wrong", async () => {
  for (const chance of [1e-3, 1e-7]) {
    const protocol = defineProtocol({
      name: "creep",
      randomized: true,
      fields: { left: { max: 3 } },
      rules: ["try"],
      move(node, next) {
        if (node.left === 0) return;
        next.left = node.left > 1 ? node.left - 1 : node.chance(chance) ? 0 : 3;
        return "try";
      },
      legitimate: (system) => system.every(({ left }) => left === 0),
    });
    const result = await verify({ protocol, graph: "path:1", measure: "expected-steps", within: 6 });
    assertNear(result.expectedSteps, 3 / chance, result.errorBound);
    assert.ok(result.errorBound < (chance > 1e-4 ? 1e-6 : 1e-6 * result.expectedSteps), String(result.errorBound));
    assertNear(result.probabilityWithin, 1 - (1 - chance) ** 2, 1e-15);
  }
});

test("every measure and each fairness agree with brute force, on protocols made up at random", async () => {
  const traits = fc.record({
    size: fc.constantFrom({ nodes: 2, values: 3 }, { nodes: 3, values: 2 }),
    randomized: fc.boolean(),
    chooses: fc.boolean(),
    noise: fc.constantFrom(0.1, 0.3, 0.6),
    policy: fc.constantFrom("central", "central", "independent", "distributed", "synchronous"),
  });
  const seen = new Set();
  const check = async (seed, { size, policy, ...rest }) => {
    const model = madeUp(seed, { ...size, ...rest });
    const { protocol } = model;
    const verdicts = [];
    for (const fairness of ["none", "weak", "strong"]) {
      const wanted = { measure: ["expected-steps", "rounds"], within: 3, fairness };
      const result = await verify({
        protocol,
        graph: `path:${size.nodes}`,
        policy,
        allowAdjacent: true,
        trace,
        ...wanted,
      });
      for (const [name, truth] of Object.entries(naiveMeasures(model, policy, fairness, 3))) {
        assertNear(result[name], truth, name.endsWith("Steps") ? result.errorBound + 1e-11 : 1e-12);
      }
      assert.ok((await replay(trace, { protocol })).valid);
      const steps = stepsOf(model, result.witness);
      if (result.failure === "livelock" && fairness !== "none") assert.ok(isFair(steps, fairness));
      if (result.holds && result.worstRounds !== null) assert.is(roundsIn(steps), result.worstRounds);
      verdicts.push(result.failure ?? "holds");
    }
    seen.add(verdicts.join(" "));
  };
  await fc.assert(fc.asyncProperty(fc.nat(), traits, check), { seed: 1, numRuns: 150 });
  for (const verdicts of [
    "holds holds holds",
    "livelock holds holds",
    "livelock livelock holds",
    "livelock livelock livelock",
  ]) {
    assert.ok(seen.has(verdicts), verdicts);
  }
});

test("a protocol without draws expects its longest execution, and measures combine over trees", async () => {
  const result = await verifyTrees({ protocol: "election", nodes: 4, measure: ["expected-steps", "rounds"] });
  assert.is(result.expectedSteps, result.worstSteps);
  assert.is(result.worstRounds, Math.max(...result.trees.map(({ worstRounds }) => worstRounds)));
  assert.ok(result.bestDaemonSteps < result.expectedSteps && result.worstRounds <= result.worstSteps);
  await fails(
    () => verify({ protocol: "election", graph: "path:3", measure: "round" }),
    "USAGE",
    /expected-steps, rounds/,
  );
  await fails(() => verify({ protocol: "election", graph: "path:3", fairness: "fair" }), "USAGE", /none, weak, strong/);
});

test("the command and its page say what fairness they assumed, which a protocol can declare", () => {
  // A node that is done blinks for as long as a neighbour is not.
  const text = (more) => `import { defineProtocol } from "coppice";
export default defineProtocol({
  name: "blinker", ${more} fields: { done: "boolean", lit: "boolean" }, rules: ["finish", "blink"],
  move(node, next) {
    if (node.done && node.neighbor(0).done) return;
    next.done = true;
    next.lit = !node.lit;
    return node.done ? "blink" : "finish";
  },
  legitimate: (system) => system.every((node) => node.done),
});`;
  const [plain, declared] = [scratch("plain.js", text("")), scratch("fair.js", text('fairness: "weak",'))];
  const unfair = coppice("verify", plain, "--graph", "path:2");
  assert.equal([unfair.status, /--fairness weak/.test(unfair.stdout)], [1, true]);
  const page = scratch("fair.html");
  const fair = coppice("verify", plain, "--graph", "path:2", "--fairness", "weak", "--report", page);
  assert.equal([fair.status, /holds under the weakly fair central daemon/.test(fair.stdout)], [0, true]);
  assert.match(readFileSync(page, "utf8"), /Holds under weak fairness/);
  const { json } = coppice("verify", declared, "--graph", "path:2", "--measure", "rounds", "--json");
  assert.equal(
    [json.holds, json.fairness, json.needsFairness, json.worstSteps, json.worstRounds],
    [true, "weak", true, null, 1],
  );
  const { stdout } = coppice("verify", "herman", "--graph", "ring:5", "--measure", "expected-steps", "--within", 2);
  assert.match(stdout, /expected steps +3\.2 /);
});

test.run();
