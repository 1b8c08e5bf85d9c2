#!/usr/bin/env node
import { existsSync } from "node:fs";
import { isMainThread } from "node:worker_threads";
import { ownModule } from "../own-files.js";
import { defaultPool } from "../runtime/threads/pool.js";
import { fail } from "./failure.js";
import { guardProcess, runOnThread } from "./supervisor.js";

const FIRST_MODULES = new Map([
  ["run", ["runtime/rules/jobs", "runtime/rules/free/shard", "model/define-protocol", "policies/fifo"]],
  ["verify", ["study/verify/exhaustive/jobs", "model/define-protocol"]],
]);

const [command = "-", ...args] = process.argv.slice(2);

/** Built-in rule protocols keep their data in typed arrays, and trials have threads of their own. Those start at once. */
function mayFillTheHeap(): boolean {
  if (/^(?:-|help$|sweep$|scale$|worker$)/.test(command) || args.includes("--help")) return false;
  const isBuiltIn = /^[a-z-]+$/.test(args[0]) && existsSync(new URL(`../protocols/${args[0]}.js`, import.meta.url));
  return !isBuiltIn || args.some((arg) => /\.[cm]?[jt]s(?::|$)|^--report/.test(arg));
}

guardProcess();
if (isMainThread && mayFillTheHeap()) runOnThread(new URL(import.meta.url));
else {
  // The first worker starts up while the command is still loading.
  const modules = FIRST_MODULES.get(command);
  if (modules) defaultPool.warm(modules.map((path) => ownModule(`../${path}.js`, import.meta.url)));
  import("./program.js").then(({ runProgram }) => runProgram()).catch(fail);
}
