import { defineProtocol, replay, verify, worst } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const graph = "path:3";

function draining(change, more) {
  return defineProtocol({
    name: "draining",
    fields: { left: { max: 3 } },
    rules: ["drain"],
    move(node, next) {
      if (node.left === 0) return;
      change(node, next);
      return "drain";
    },
    legitimate: (system) => system.enabled === 0,
    ...more,
  });
}

function saveDraining(left) {
  const text = `import { defineProtocol } from "coppice";
    export default defineProtocol({
      name: "draining", fields: { left: { max: 3 } }, rules: ["drain"],
      move(node, next) { if (node.left > 0) { next.left = ${left}; return "drain"; } },
      legitimate: (system) => system.enabled === 0,
    });`;
  return scratch("draining.js", text);
}

test("saving the module in mid-check changes only the next check", async () => {
  const onProgress = () => saveDraining("0");
  const protocol = saveDraining("node.left - 1");
  assert.is((await verify({ protocol, graph, onProgress })).worstSteps, 9);
  assert.is((await verify({ protocol, graph })).worstSteps, 3);

  saveDraining("node.left - 1");
  const { witness } = await worst({ protocol, graph, runs: 500, seed: 1, workers: 1, onProgress });
  assert.is(witness.steps[0][0].state.left, 2);
});

test("a move that is impure, or that assigns to its node, gets no verdict", async () => {
  for (const study of [verify, (options) => worst({ ...options, runs: 10 })]) {
    const impure = draining((node, next) => (next.left = Math.floor(Math.random() * node.left)));
    await fails(() => study({ protocol: impure, graph }), "PROTOCOL_FAULT", /two answers in one state/);
    const misdirected = draining((node) => (node.left = 0));
    await fails(() => study({ protocol: misdirected, graph }), "PROTOCOL_FAULT", /assign to next/);
  }
});

test("a property that returns a list does not pass for true", async () => {
  const protocol = draining((_, next) => (next.left = 0), { property: (system) => system.names(() => false) });
  await fails(() => verify({ protocol, graph }), "BAD_DEFINITION", /property must return true or false/);
});

test("a draw that can fall only one way does not hide a livelock from the search", async () => {
  const protocol = draining((node, next) => (next.left = node.chance(1) ? 1 + node.random(1) : 0), {
    randomized: true,
  });
  assert.is((await worst({ protocol, graph, seed: 1, budget: 10 })).failure, "livelock");
});

test("a cycle of bad luck does not replay as a livelock", async () => {
  const trace = scratch("unlucky.ndjson");
  const { holds, witness } = await verify({ protocol: "herman", graph: "ring:5", trace });
  const { valid, steps, cycleLength } = await replay(trace);
  assert.equal([holds, valid, steps, cycleLength], [true, true, witness.cycleLength, undefined]);
});

test.run();
