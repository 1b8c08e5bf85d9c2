import { execFileSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";

test("the census example counts every node on both hosts, with one message each way over every edge", () => {
  const example = fileURLToPath(new URL("../../examples/census.js", import.meta.url));
  const output = execFileSync(process.execPath, [example], { encoding: "utf8" });
  assert.match(output, /^simulated: 400 nodes.*\n1520 messages, and [1-9]\d* resends\n/);
  assert.match(output, /on threads: 100000 nodes\n199998 messages\n$/);
});

test.run();
