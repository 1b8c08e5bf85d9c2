import { test } from "uvu";
import * as assert from "uvu/assert";
import { generateGraph } from "#internal/graph/generators";
import { simulateSession } from "#internal/study/faults/simulate";
import { fails } from "../support/errors.js";
import { castThroughFaults } from "./casts.js";
import { scenarioOf, soakSessions } from "./scenarios.js";

test("the invariants hold over many seeds, in which every fault and every rare path occurs", () => {
  const { failures, happened, grants } = soakSessions(0, 300);
  assert.is(failures.join("\n"), "");
  assert.ok(grants > 5000);
  const faults = [
    "loss",
    "duplication",
    "reordering",
    "drift",
    "pause",
    "partition",
    "link reset",
    "crash",
    "leave",
    "lost writes",
  ];
  const paths = [
    "crash of the controller",
    "change of controller",
    "return of a member taken for dead",
    "adoption of a hold",
    "hand-off",
    "lost: paused",
    "lost: disconnected",
    "lost: expired",
    "revoking: stolen",
    "denied: unavailable",
  ];
  for (const what of [...faults, ...paths]) assert.ok(happened[what] >= 10, `${what}: ${happened[what]} runs`);
});

test("through all of those, each cast arrives once and in its order, or its receiver is told that it missed some", () => {
  const runs = [...Array(60).keys(), 2799].map((seed) => ({ seed, ...castThroughFaults(seed) }));
  assert.equal(
    runs.filter(({ problem }) => problem),
    [],
  );
  assert.ok(runs.filter(({ casts }) => casts > 100).length > 30 && runs.some(({ missed }) => missed > 0));
});

test("leases reach the far end of a chain of loans under 10% drift", () => {
  for (const seed of [14195, 15418]) {
    assert.is(scenarioOf(seed).faults.drift, 0.1);
    assert.equal(soakSessions(seed, 1).failures, []);
  }
});

test("a controller whose members answered a rival's later roll call still gets them back", () => {
  assert.equal(soakSessions(22933, 1).failures, []);
});

test("floods do not multiply while 64 members disagree on the tree", () => {
  const { violation, traffic } = simulateSession(scenarioOf(23249));
  assert.is(violation, null);
  assert.ok(traffic.messages < 1_000_000);
});

test("a lease that is too short for the links is refused", async () => {
  await fails(() => simulateSession({ ...scenarioOf(168), delay: 30, floor: { leaseMs: 100 } }), "USAGE", /too short/);
});

test("a seed repeats its run exactly", () => {
  assert.equal(simulateSession(scenarioOf(168)), simulateSession(scenarioOf(168)));
});

test("a larger session serves a given number of grants through every kind of episode", () => {
  const open = new Set();
  const observer = {
    onRequest: (_node, _resource, request) => open.add(request),
    onGrant: (node, _resource, request) => assert.ok(open.delete(request) && node < 40),
  };
  const { violation, grants, happened } = simulateSession(
    {
      seed: 3,
      graph: generateGraph("kary:40,3", 0),
      delay: 1,
      floor: { leaseMs: 200 },
      faults: { loss: 0.01, pauses: 3, partitions: 3, crashes: 3, churn: 3 },
      workload: { resources: ["r"], thinkMs: 0, holdMs: 1 },
      length: { grants: 2000 },
    },
    observer,
  );
  assert.is(violation, null);
  assert.ok(grants >= 2000 && happened.pause > 0 && happened.partition === 3 && happened.leave > 0);
});

test.run();
