import { test } from "uvu";
import * as assert from "uvu/assert";
import { generateGraph } from "#internal/graph/generators";
import { scenarioOf } from "#internal/study/faults/scenario";
import { simulateSession } from "#internal/study/faults/simulate";
import { soakSessions } from "#internal/study/faults/soak";

test("the invariants hold over many seeds, in which every fault and every rare path occurs", () => {
  const { failures, happened, grants } = soakSessions(0, 300);
  assert.is(failures.join("\n"), "");
  assert.ok(grants > 5000);
  const faults = ["loss", "duplication", "reordering", "drift", "pause", "partition", "link reset", "crash", "leave"];
  const paths = [
    "crash of the controller",
    "change of controller",
    "handover of loans",
    "return of a member taken for dead",
    "extension of an adopted loan",
    "hand-off",
    "probe",
    "lost: expired",
    "revoking: stolen",
    "denied: unavailable",
  ];
  for (const what of [...faults, ...paths]) assert.ok(happened[what] >= 10, `${what}: ${happened[what]} runs`);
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
