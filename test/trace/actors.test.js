import { existsSync, readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { createStepper, defineActor, replay, simulateActors } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import tally from "../fixtures/actors/tally.js";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const trace = scratch("actors.ndjson");
const linesOf = (path) => readFileSync(path, "utf8").trim().split("\n").map(JSON.parse);
const replayed = (lines, protocol = tally) =>
  replay(scratch("edited.ndjson", lines.map((line) => JSON.stringify(line)).join("\n")), { protocol });

test("a run's trace replays to its result, under every fault and policy", async () => {
  const rate = fc.constantFrom(0, 0, 30);
  const runs = fc.record({
    links: fc.constantFrom("datagram", "reliable"),
    policy: fc.constantFrom("time", "random", "newest-first", "pct"),
    seed: fc.nat(),
    loss: fc.constantFrom(0, 0.3),
    duplication: fc.constantFrom(0, 0.3),
    until: fc.constantFrom(25, 500),
    ...{ churn: rate, turnover: rate, edgeChurn: rate, partitions: rate },
  });
  const struck = new Set();
  const check = async ({ links, ...options }) => {
    const actor = { ...tally, links };
    const timing = { delay: "uniform:1,15", downtime: 8, calmAfter: 40, faults: ["pause:1@3", "resume:1@14"] };
    const ran = await simulateActors({ actor, graph: "grid:2,3", ...timing, ...options, trace });
    const seen = await replay(trace, { protocol: actor });
    assert.is(seen.violation, undefined);
    for (const key of ["stopped", "events", "messages", "timeMs", "outputs"]) assert.equal(seen[key], ran[key], key);
    for (const { kind } of linesOf(trace).slice(1, -1)) struck.add(kind);
  };
  await fc.assert(fc.asyncProperty(runs, check), { seed: 1, numRuns: 40 });
  assert.is(struck.size, 16, [...struck].join());
});

test("names, constants, spawned actors and a config all come back", async () => {
  const helper = defineActor({ name: "helper", init: () => ({}), onStart: (_, self) => self.send(0, self.config) });
  const actor = defineActor({
    name: "boss",
    nodeConstants: { rank: { default: ({ shuffled }) => shuffled } },
    edgeConstants: { weight: { default: ({ random }) => random(100) } },
    init: () => ({ sum: 0 }),
    onStart: (_, self) => self.spawn(helper, self.config.base * self.constant("rank") + self.edgeConstant("weight", 0)),
    onMessage(state, value) {
      state.sum += value;
    },
    outputs: { sum: (system) => system.node(0).sum },
  });
  // The node called 3 must not be taken for the spawned actor whose id is 3.
  const graph = { edges: ['a"b', "é"].map((leaf) => ["3", leaf]) };
  const { outputs } = await simulateActors({ actor, graph, config: { base: 1000 }, trace });
  assert.equal((await replay(trace, { protocol: actor })).outputs, outputs);
  const config = { base: 1000, seen: new Map() };
  await simulateActors({ actor, graph, config, trace });
  await fails(() => replay(trace, { protocol: actor }), "USAGE", /config/);
  assert.ok((await replay(trace, { protocol: actor, config })).valid);
});

test("each lie is caught at its line, and damage is bad input", async () => {
  await simulateActors({ actor: tally, graph: "path:2", params: { rounds: 1 }, trace });
  const lines = linesOf(trace);
  const edited = (at, change) => lines.with(at, { ...lines.at(at), ...change });
  const bounds = { drops: 0, duplicates: 0, crashes: 0 };
  const lies = [
    [edited(5, { number: 9 }), 6, /no such message/],
    [edited(3, { time: 5 }), 4, /not due/],
    [edited(6, { time: 1 }), 7, /before/],
    [lines.with(6, lines[5]), 7, /no such message/],
    [lines.toSpliced(6, 1), 7, /steps as 6, and the replay gives 5/],
    [edited(-1, { outputs: { total: 3 } }), 8, /total as 3/],
    [edited(-1, { messages: 1 }), 8, /messages as 1/],
    [edited(-1, { stopped: "violation", violation: { kind: "always", name: "modest" } }), 8, /modest fails here/],
    [edited(-1, { stopped: "error" }), 8, /ending/],
    [edited(0, { verdict: { ...bounds, holds: false, violation: { kind: "always", name: "modest" } } }), 8, /do not/],
  ];
  for (const [forged, line, pattern] of lies) {
    const { valid, violation } = await replayed(forged);
    assert.equal([valid, violation.line], [false, line]);
    assert.match(violation.message, pattern);
  }
  await fails(() => replayed(lines.slice(0, -1)), "BAD_FILE", /cut short/);
  await fails(() => replayed(edited(5, { node: "z" })), "BAD_FILE", /line 6: .*no node "z"/);
  await fails(() => replayed(edited(5, { number: "0" })), "BAD_FILE", /line 6: a step needs/);
  await fails(() => replayed(edited(0, { kind: "other" })), "BAD_FILE", /line 1: .*kind/);
  await fails(() => replay(trace), "USAGE", /"tally", which is not built in/);
  const broken = { ...tally, onMessage: () => null.field };
  assert.match((await replayed(lines, broken)).violation.message, /the step before it threw/);
});

test("a condition that fails on the way is found, though it holds again at the end", async () => {
  const total = (system) => system.sum(({ heard }) => heard);
  const picky = { ...tally, always: { neverOne: (system) => total(system) !== 1 } };
  const options = { graph: "path:2", params: { rounds: 1 } };
  await simulateActors({ actor: tally, ...options, trace });
  assert.match((await replay(trace, { protocol: picky })).violation.message, /neverOne fails after step 5/);

  const stepper = await createStepper({ protocol: picky, ...options });
  while (stepper.possible().length > 0) stepper.step(stepper.possible()[0]);
  await stepper.writeTrace(trace);
  const { valid, stopped, broken } = await replay(trace, { protocol: picky });
  assert.equal([valid, stopped, broken], [true, "violation", { kind: "always", name: "neverOne" }]);
});

test("a step means the same however its line is spaced", async () => {
  const graph = { edges: ["é", 'a"b', "07", "\\"].map((leaf) => ["7", leaf]) };
  await simulateActors({ actor: tally, graph, delay: "uniform:1,15", duplication: 0.5, seed: 1, trace });
  const spaced = scratch("spaced.ndjson", readFileSync(trace, "utf8").replaceAll('{"kind":', '{ "kind": '));
  const [plain, other] = await Promise.all([trace, spaced].map((path) => replay(path, { protocol: tally })));
  assert.ok(plain.valid);
  assert.equal(plain, other);
});

test("a run whose handler throws keeps its trace up to that step", async () => {
  const actor = fileURLToPath(new URL("../fixtures/actors/brittle.js", import.meta.url));
  const texts = new Set();
  for (const how of [{ workers: 1 }, { workers: 2 }, { policy: "random" }]) {
    const options = { actor, graph: "ring:6", delay: "uniform:1,3", seed: 1, trace, ...how };
    await fails(() => simulateActors(options), "ACTOR_FAILED", /too many hops/);
    const { valid, stopped, error } = await replay(trace, { protocol: actor });
    assert.equal([valid, stopped], [true, "error"]);
    assert.match(error, /too many hops/);
    texts.add(readFileSync(trace, "utf8"));
  }
  assert.is(texts.size, 2);
  const report = scratch("brittle.html");
  assert.is(coppice("run", actor, "--graph", "ring:3", "--report", report).status, 1);
  assert.ok(existsSync(report));
});

test("the commands write and replay a violation", () => {
  const module = fileURLToPath(new URL("../fixtures/actors/tally.js", import.meta.url));
  assert.is(coppice("run", module, "--graph", "ring:4", "--param", "most=3", "--trace", trace).status, 1);
  const { status, json } = coppice("replay", trace, "--protocol", module, "--json");
  assert.equal([status, json.valid, json.broken], [0, true, { kind: "always", name: "modest" }]);
});

test.run();
