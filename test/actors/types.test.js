import { spawnSync } from "node:child_process";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";

test("state, messages, inputs, events, timers and config are typed from the definition, on both hosts", () => {
  const options = "--ignoreConfig --noEmit --strict --skipLibCheck --module nodenext --target es2023 --types node";
  const args = [
    "tsc",
    ...options.split(" "),
    "test/fixtures/actors/types.ts",
    ...["census-actor", "averaging", "phold", "ghs"].map((name) => `examples/${name}.ts`),
  ];
  const cwd = fileURLToPath(new URL("../..", import.meta.url));
  const { status, stdout, stderr } = spawnSync("npx", args, { cwd, encoding: "utf8" });
  assert.is(status, 0, stdout + stderr);
});

test.run();
