import { deepStrictEqual } from "node:assert";
import { fileURLToPath } from "node:url";
import { simulateActors } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { SlotRows } from "#internal/runtime/simulation/engine/slot-rows";
import { StateTable } from "#internal/runtime/simulation/engine/state-table";

const actor = fileURLToPath(new URL("../fixtures/actors/flat.js", import.meta.url));

function tableOf(...states) {
  const table = new StateTable(new SlotRows(states.length));
  for (const [slot, state] of states.entries()) table.set(slot, state);
  table.pack();
  return table;
}

test("states are packed only if all are flat and alike", () => {
  const table = tableOf({ a: 1, b: true, c: 2 }, { a: 0.5, b: false, c: 3 }, { a: 2, b: true, c: 2 ** 40 });
  deepStrictEqual(Object.fromEntries(table.packed.shape), { a: "real", b: "flag", c: "real" });
  deepStrictEqual(table.get(2), { a: 2, b: true, c: 2 ** 40 });
  for (const other of [{ a: "1" }, { a: 1, b: 1 }, {}, [1], undefined, Object.freeze({ a: 1 })]) {
    assert.is(tableOf({ a: 1 }, other).packed, undefined);
  }
});

// Of 8,400 nodes, one or two workers pack their states, and three have too few each.
for (const [nth, twist] of "none fraction negativeZero text added removed reordered stop crash".split(" ").entries()) {
  test(`packing changes no result, with the twist "${twist}"`, async () => {
    const config = { twist: twist === "crash" ? "none" : twist, node: nth % 2 === 0 ? 4000 : 8000 };
    const faults = twist === "crash" ? ["crash:7@2", "restart:7@3"] : undefined;
    const results = [];
    for (const workers of [1, 2, 3]) {
      const options = { actor, graph: "empty:8400", delay: "uniform:1,2", seed: 1, config, faults, workers };
      results.push({ ...(await simulateActors(options)), workers: 0, seconds: 0 });
    }
    deepStrictEqual(results[0], results[2]);
    deepStrictEqual(results[1], results[2]);
  });
}

test.run();
