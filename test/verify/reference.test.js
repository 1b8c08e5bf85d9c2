// `verify` against the definitions, on built-in protocols and on protocols made up at random.
import { readFileSync } from "node:fs";
import { defineProtocol, loadGraph, replay, verify } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { mix, unitOf } from "#internal/random";
import { loadProtocol } from "#internal/runtime/definitions";
import { naiveVerdict } from "../fixtures/verify/naive.js";
import { scratch } from "../support/cli.js";

const policies = ["central", "independent", "distributed", "synchronous"];
const trace = scratch("reference.ndjson");

/** The state that the trace ends in must be the one that it began in. */
function assertCycle() {
  const [{ state, graph }, ...moves] = readFileSync(trace, "utf8").trim().split("\n").map(JSON.parse);
  const last = structuredClone(state);
  for (const move of moves.slice(0, -1)) {
    for (const field in move.state) last[field][graph.nodes.indexOf(move.node)] = move.state[field];
  }
  assert.equal(last, state);
}

async function agree(protocol, spec, policy) {
  const graph = await loadGraph(spec, { nodeAttributes: Object.keys(protocol.nodeConstants) });
  const result = await verify({ protocol, graph, policy, allowAdjacent: true, seed: 1, trace });
  const expected = naiveVerdict(protocol, graph, policy, { seed: 1 });
  assert.equal(Object.fromEntries(Object.keys(expected).map((key) => [key, result[key]])), expected);
  assert.is(result.holds, expected.convergence && expected.closure && expected.property !== false);

  const { valid, violation, steps, converged } = await replay(trace, { protocol });
  assert.ok(valid, violation?.message);
  const { failure, worstSteps, witness } = result;
  assert.is(steps, witness.steps.length);
  if (failure === "livelock" || (!failure && worstSteps === null)) assertCycle();
  else assert.is(steps, { deadlock: 0, closure: 1, property: 0 }[failure] ?? worstSteps);
  if (failure !== "property") assert.is(converged, !failure && worstSteps !== null);
  return failure ?? (worstSteps === null ? "probability 1" : "holds");
}

test("built-in protocols, with their pointers, constants, tallies and draws, under every daemon", async () => {
  const jobs = [
    ["election", "path:4"],
    // The checker renumbers these two, which must not show.
    ["matching", "grid:6"],
    ["token-ring", "ring:3"],
    ["matching", "clique:4"],
    ["matching", "path:5"],
    ["shortest-path", "path:3"],
    ["id-election", scratch("ids.dot", "graph { a [id=1]; b [id=2]; c [id=0]; a -- b -- c -- a }")],
    ["token-ring", "ring:4"],
    ["herman", "ring:5"],
  ];
  for (const [name, spec] of jobs) for (const policy of policies) await agree(await loadProtocol(name), spec, policy);
});

/** Values mostly fall, so that some of these converge. `noise` is how often a rule or the test departs from that. */
function madeUp(seed, { silent, randomized, noise, test }) {
  const hashOf = (node, purpose) => {
    let hash = mix(mix(seed, purpose), node.value);
    for (let port = 0; port < node.degree; port++) hash = mix(hash, node.neighbor(port).value);
    return unitOf(hash);
  };
  const settled = (node) => (node.value === -1) !== hashOf(node, 1) < noise / 4;
  return defineProtocol({
    name: "made-up",
    silent,
    randomized,
    fields: { value: { min: -1, max: ({ degree }) => (degree > 2 ? 0 : 1) } },
    rules: ["fall", "jump"],
    move(node, next) {
      if (hashOf(node, 2) < noise) {
        next.value = (randomized ? node.random(2) : Math.floor(hashOf(node, 3) * 2)) - 1;
        return "jump";
      }
      if (node.value === -1 || hashOf(node, 4) < noise / 4) return;
      next.value = node.value - (randomized && hashOf(node, 5) < 0.3 && node.chance(0.5) ? 0 : 1);
      return "fall";
    },
    tally: (node) => (settled(node) ? 0 : 1),
    legitimate: {
      every: (system) => system.every(settled),
      tally: (system) => system.tally === 0,
      enabled: (system) => system.enabled === 0,
      first: (system) => settled(system.node(0)),
    }[test],
    property: (system) => hashOf(system.node(1), 6) >= noise,
  });
}

test("made-up protocols, which between them end in every verdict", async () => {
  const verdicts = new Set();
  const traits = fc.record({
    silent: fc.boolean(),
    randomized: fc.boolean(),
    noise: fc.constantFrom(0, 0.05, 0.1, 0.3),
    test: fc.constantFrom("every", "tally", "enabled", "first"),
  });
  const graphs = fc.constantFrom("path:2", "path:3", "ring:3", "star:4", "path:4");
  const check = async (seed, traits, spec, policy) => {
    verdicts.add(await agree(madeUp(seed, traits), spec, policy));
  };
  await fc.assert(fc.asyncProperty(fc.nat(), traits, graphs, fc.constantFrom(...policies), check), {
    seed: 1,
    numRuns: 200,
  });
  assert.equal([...verdicts].sort(), ["closure", "deadlock", "holds", "livelock", "probability 1", "property"]);
});

test.run();
