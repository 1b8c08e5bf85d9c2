// The examples of Paxos and of Raft's election, with and without their planted bugs.
import { fileURLToPath } from "node:url";
import { explore, fuzz, replay, simulateActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { loadActor } from "#internal/runtime/definitions";
import { scratch } from "../support/cli.js";

const trace = scratch("found.ndjson");
const pathOf = (example) => fileURLToPath(new URL(`../../examples/${example}.ts`, import.meta.url));

for (const [example, condition, small] of [
  ["paxos", "agreement", {}],
  ["raft-election", "oneLeaderATerm", { terms: 1 }],
]) {
  const actor = await loadActor(pathOf(example));

  test(`${example} holds under every fault`, async () => {
    assert.ok((await explore({ actor, graph: "clique:3", drops: 1, duplicates: 1, crashes: 1 })).holds);
    const params = example === "paxos" ? { proposers: 3, tries: 3 } : { candidates: 5, terms: 4 };
    const { holds, totals } = await fuzz({
      actor,
      graph: "clique:5",
      params,
      drops: 3,
      duplicates: 3,
      crashes: 3,
      seed: 1,
      runs: 300,
    });
    assert.ok(holds && totals.drops > 0 && totals.duplicates > 0 && totals.crashes > 0);
    const weather = {
      delay: "exponential:10",
      loss: 0.1,
      duplication: 0.1,
      churn: 2,
      partitions: 2,
      downtime: 50,
      calmAfter: 1000,
    };
    for (let seed = 0; seed < 10; seed++) {
      assert.is((await simulateActors({ actor, graph: "clique:5", params, ...weather, seed })).stopped, "idle");
    }
  });

  for (const [bug, system, params] of [
    ["double-vote", { graph: "clique:4", duplicates: 2 }, small],
    ["lost-promise", { graph: "clique:3", crashes: 1 }],
    ["stale-accept", { graph: "clique:3" }],
  ]) {
    test(`both tools find a ${bug} in ${example}, and their traces replay`, async () => {
      const options = { actor, ...system, params: { ...params, bug }, seed: 1, trace };
      const lengths = [];
      for (const tool of [explore, fuzz]) {
        const { violation } = await tool(options);
        const { valid, broken } = await replay(trace, { protocol: actor });
        assert.equal([violation.name, valid, broken], [condition, true, { kind: "always", name: condition }]);
        lengths.push(violation.story.length);
      }
      assert.ok(lengths[0] <= lengths[1] && lengths[1] <= lengths[0] + 4, `${lengths}`);
    });
  }
}

test.run();
