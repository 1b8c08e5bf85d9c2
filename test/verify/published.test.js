// Figures that were known before Coppice.
import { loadGraph, replay, verify, verifyTrees } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { createMachine, DISABLED } from "#internal/model/machine";
import { createSetup } from "#internal/model/setup";
import { election } from "#internal/protocols/election";
import { electionFacts } from "../fixtures/verify/election-facts.js";
import { scratch } from "../support/cli.js";

const together = { policy: "synchronous", allowAdjacent: true };

test("the election's states, legitimate states and worst case on every tree of 3 to 7 nodes", async () => {
  for (const { nodes, graph, legitimate, longest } of electionFacts) {
    const { holds, states, legitimateStates, worstSteps, witness } = await verify({ protocol: "election", graph });
    assert.equal([holds, states, legitimateStates, worstSteps], [true, (nodes + 1) ** nodes, legitimate, longest]);
    assert.is(witness.steps.length, longest);
  }
});

test("each known worst start allows an execution that long", async () => {
  for (const { graph, longest, levels } of electionFacts) {
    const machine = createMachine(election, createSetup(election, await loadGraph(graph), { seed: 0 }));
    const known = new Map();
    const longestFrom = (state) => {
      if (known.has(state.join())) return known.get(state.join());
      const lengths = state.map((_, node) => {
        machine.state.set(state);
        return machine.evaluate(node) === DISABLED ? 0 : 1 + longestFrom(state.with(node, machine.pending[0]));
      });
      known.set(state.join(), Math.max(...lengths));
      return Math.max(...lengths);
    };
    assert.is(longestFrom(levels), longest);
  }
});

test("the starts from which the election livelocks when neighbours move together", async () => {
  const trace = scratch("synchronous.ndjson");
  for (const { graph, livelocks } of electionFacts.filter(({ nodes }) => nodes <= 6)) {
    const { holds, failure, divergentStarts } = await verify({ protocol: "election", graph, ...together, trace });
    assert.equal([holds, divergentStarts], [livelocks === 0, livelocks]);
    const { valid, cycleLength } = await replay(trace);
    assert.equal([valid, failure, cycleLength], holds ? [true, undefined, undefined] : [true, "livelock", 2]);
  }
});

test("moving independent sets, as the paper's daemon does, leaves the worst case as it is", async () => {
  for (const { graph, longest } of electionFacts.filter(({ nodes }) => nodes <= 5)) {
    assert.is((await verify({ protocol: "election", graph, policy: "independent" })).worstSteps, longest);
  }
});

test("all trees up to a size are those same trees", async () => {
  const facts = electionFacts.filter(({ nodes }) => nodes <= 6);
  const { holds, trees, worstSteps, witnessTree, states } = await verifyTrees({ protocol: "election", nodes: 6 });
  assert.equal(
    trees.map((tree) => `${tree.nodes} ${tree.legitimateStates} ${tree.worstSteps}`).sort(),
    facts.map(({ nodes, legitimate, longest }) => `${nodes} ${legitimate} ${longest}`).sort(),
  );
  assert.equal([holds, worstSteps, states], [true, 35, 64 + 2 * 625 + 3 * 7776 + 6 * 117_649]);
  assert.is((await verify({ protocol: "election", graph: { edges: trees[witnessTree].edges } })).worstSteps, 35);
  const failing = await verifyTrees({ protocol: "election", nodes: 5, ...together });
  assert.equal([failing.holds, failing.trees[failing.witnessTree].nodes, failing.divergentStarts], [false, 4, 1412]);
});

test("the election livelocks if leaves fall through to the later clauses", async () => {
  const protocol = new URL("../fixtures/verify/leaf-fall-through.js", import.meta.url);
  const trace = scratch("fall-through.ndjson");
  const { holds, failure, witness } = await verifyTrees({ protocol, nodes: 5, trace });
  assert.equal([holds, failure], [false, "livelock"]);
  assert.equal(witness.steps.map(([{ rule }]) => rule).sort(), ["raise", "reset"]);
  const { valid, converged, cycleLength } = await replay(trace, { protocol });
  assert.equal([valid, converged, cycleLength], [true, false, 2]);
});

test("Dijkstra's ring with K = N takes 3, 13, 24 and 38 steps under the distributed daemon", async () => {
  for (const [at, steps] of [3, 13, 24, 38].entries()) {
    const result = await verify({ protocol: "token-ring", graph: `ring:${at + 3}`, policy: "distributed" });
    assert.equal([result.holds, result.worstSteps], [true, steps]);
  }
});

test("under a central daemon Dijkstra's ring stabilizes with K = N - 1, and not with less", async () => {
  const check = (K) => verify({ protocol: "token-ring", graph: "ring:6", params: { K } });
  assert.ok((await check(5)).holds);
  assert.is((await check(4)).failure, "livelock");
});

test("Herman's ring converges with probability 1, unless its coin has one side", async () => {
  const fair = await verify({ protocol: "herman", graph: "ring:9" });
  assert.equal([fair.policy, fair.holds, fair.worstSteps, fair.legitimateStates], ["synchronous", true, null, 18]);
  for (const p of [0, 1]) {
    assert.is((await verify({ protocol: "herman", graph: "ring:9", params: { p } })).failure, "livelock");
  }
});

test.run();
