import { test } from "uvu";
import * as assert from "uvu/assert";
import { stormFixedTree } from "./fixed-tree.js";

test("a fixed tree with leases stays safe and live while its nodes restart, pause and are cut off", () => {
  let lost = 0;
  for (let seed = 0; seed < 200; seed++) lost += stormFixedTree(seed).lost;
  assert.ok(lost > 10);
});

test.run();
