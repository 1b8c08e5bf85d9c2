import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { defineFloorAlgorithm, measureFloor, simulateActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { floorActors } from "#internal/protocols/floor/built-ins";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const naimiTrehel = fileURLToPath(new URL("../../examples/naimi-trehel.ts", import.meta.url));

/** Every node grants its own requests at once, unless `change` says otherwise. */
const selfish = (change = (grant) => grant, more = {}) =>
  defineFloorAlgorithm({
    name: "selfish",
    init: () => ({}),
    onInput(_, { type, resource, request }, self) {
      if (type === "request") self.emit(change({ type: "grant", resource, request, fence: request }, self));
    },
    ...more,
  });

test("Naimi and Trehel's algorithm costs about H(n - 1) messages an entry at light load", async () => {
  for (const nodes of [10, 100]) {
    const harmonic = Array.from({ length: nodes - 1 }, (_, at) => 1 / (at + 1)).reduce((sum, term) => sum + term);
    const options = { algorithm: naimiTrehel, graph: `star:${nodes}`, load: "light", grants: 5000, seed: 1 };
    const { algorithm, messagesPerGrant, violation } = await measureFloor(options);
    assert.equal([algorithm, violation], ["naimi-trehel", null]);
    assert.ok(Math.abs(messagesPerGrant / harmonic - 1) < 0.03, `${messagesPerGrant} against ${harmonic}`);
  }
});

test("an algorithm from a module holds under any load, under faults and on threads", async () => {
  const faults = { loss: 0.1, reordering: 0.1, pauses: 2, partitions: 2 };
  for (const more of [{ load: "burst" }, { load: 0.5, delay: "exponential:1" }, { faults }, { workers: 2 }]) {
    const options = { algorithm: naimiTrehel, graph: "random:15", resources: 2, grants: 300, seed: 2, ...more };
    const { violation, grants } = await measureFloor(options);
    assert.equal([violation, grants], [null, 300]);
  }
});

test("a queue policy from a module orders the grants in virtual time, on threads and in a session", () => {
  const policy = scratch("highest-first.js", "export default (first, second) => second.id - first.id;");
  const trace = scratch("order.ndjson");
  for (const more of [[], ["--workers", 2], ["--crashes", 0]]) {
    const flags = ["--graph", "star:6", "--grants", 120, "--policy", policy, "--trace", trace, "--seed", 1];
    assert.is(coppice("floor", ...flags, ...more).status, 0);
    const lines = readFileSync(trace, "utf8").trimEnd().split("\n").map(JSON.parse);
    const order = lines.flatMap(({ type, node }) => (type === "grant" ? node : [])).join("");
    assert.ok(order.split("54321").length > 10, order);
  }
  const wrong = coppice("floor", "--graph", "star:6", "--policy", naimiTrehel);
  assert.equal([wrong.status, /is not a queue policy/.test(wrong.stderr)], [2, true]);
});

test("each algorithm is an ordinary actor, with a workload, conditions and outputs", async () => {
  for (const actor of [...Object.values(floorActors), naimiTrehel]) {
    for (const rate of [0, 0.3]) {
      const params = { requests: 3, resources: 2, rate };
      const result = await simulateActors({ actor, graph: "random:9", params, delay: "uniform:1,4", seed: 3 });
      assert.equal([result.stopped, result.outputs.grants], ["idle", 54]);
      assert.is(result.outputs.messagesPerGrant, result.messages / 54);
    }
  }
});

test("each condition catches an algorithm that breaks it", async () => {
  const broken = async (actor, graph, params) =>
    (await simulateActors({ actor, graph, params, seed: 1 })).violation?.name;
  assert.is(await broken(selfish(), "path:2"), "oneHolder");
  assert.is(await broken(selfish(), "path:2", { rate: 1, holdMs: 0 }), "fencesRise");
  const twice = (grant, self) => self.emit(grant) ?? grant;
  assert.is(await broken(selfish(twice), "path:1"), "onlyWhenAsked");
  assert.is(await broken(selfish(undefined, { onInput() {} }), "path:1"), "allServed");
  assert.is(await broken(selfish(undefined, { always: { own: () => false } }), "path:1"), "own");
});

test("an algorithm's parameters reach it, and its slips are named", async () => {
  const params = { step: { default: 1 } };
  const algorithm = selfish((grant, self) => ({ ...grant, fence: grant.fence * self.params.step }), { params });
  const options = { algorithm, graph: "path:1", load: "light", grants: 3 };
  assert.is((await measureFloor(options)).violation, null);
  assert.match((await measureFloor({ ...options, params: { step: 0 } })).violation, /with the fence 0, after 0/);
  await fails(() => measureFloor({ ...options, params: { holdMs: 2 } }), "USAGE", /part of the load/);
  await fails(() => selfish(undefined, { params: { rate: { default: 1 } } }), "BAD_DEFINITION", /params\.rate/);
  const unfenced = selfish(({ fence, ...grant }) => grant);
  await fails(() => measureFloor({ ...options, algorithm: unfenced }), "ACTOR_FAILED", /as its fence/);
});

test("floor checks the conditions that an algorithm declares", async () => {
  const violationOf = async (more) =>
    (await measureFloor({ algorithm: selfish(undefined, more), graph: "path:1", load: "light", grants: 5 })).violation;
  assert.is(await violationOf({ always: { fine: () => true }, atEnd: { fine: () => true } }), null);
  assert.match(await violationOf({ always: { early: (system) => system.now < 2 } }), /always.early does not hold/);
  assert.match(await violationOf({ atEnd: { never: () => false } }), /atEnd.never does not hold/);
});

test("so does floor on threads", async () => {
  const text = readFileSync(naimiTrehel, "utf8").replace(
    /name: .*/,
    "$& always: { quiet: (system) => system.messages < 9 },",
  );
  const options = { algorithm: scratch("noisy.ts", text), graph: "star:4", grants: 50, workers: 2 };
  assert.match((await measureFloor(options)).violation, /in virtual time, always.quiet does not hold/);
});

test.run();
