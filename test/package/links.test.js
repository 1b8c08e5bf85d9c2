import { spawnSync } from "node:child_process";
import { symlinkSync } from "node:fs";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";

test("with its output in a pipe, the command still loads a linked package from its real place, as pnpm needs", () => {
  symlinkSync(scratch("real.mjs", "console.log(import.meta.url);"), scratch("linked.mjs"));
  const supervisor = JSON.stringify(import.meta.resolve("#internal/cli/supervisor"));
  const program = scratch("main.mjs", `(await import(${supervisor})).guardProcess(); await import("./linked.mjs");`);
  assert.match(spawnSync(process.execPath, [program], { encoding: "utf8" }).stdout, /real\.mjs/);
});

test.run();
