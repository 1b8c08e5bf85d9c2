import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cliPath, scratch } from "../support/cli.js";

const moving = (name, move) =>
  scratch(
    `${name}.cjs`,
    `const kept = []; module.exports = require("coppice").defineProtocol({ name: "${name}", fields: { x: { max: 1 } },
      rules: ["r"], legitimate: () => true, move(node) { ${move} } });`,
  );

/** `$@` in the script is the command. */
const shell = (script, ...args) =>
  spawnSync("bash", ["-c", script, "-", process.execPath, cliPath, ...args], { encoding: "utf8" });

function folderOf(name) {
  mkdirSync(scratch(name));
  return scratch(name);
}

function ends({ status, stderr }, expected, cause) {
  assert.match(stderr, cause);
  assert.not.match(stderr, /^\s+at |FATAL/m);
  assert.is(status, expected);
}

for (const command of ["run", "verify"]) {
  test(`a full heap in ${command} is no verdict, and leaves no file`, () => {
    const protocol = moving("hoard", "for (;;) kept.push(new Array(50_000).fill(kept.length));");
    const folder = folderOf(`heap-${command}`);
    const script = `NODE_OPTIONS=--max-old-space-size=48 TMPDIR=${folder} JITI_FS_CACHE=0 "$@"`;
    const files = ["--trace", `${folder}/t.ndjson`, "--report", `${folder}/r.html`];
    ends(shell(script, command, protocol, "--graph", "path:3", ...files), 2, /out of memory.*max-old-space-size/);
    assert.equal(readdirSync(folder), []);
  });
}

test("nor is an array that cannot be allocated", () => {
  const protocol = scratch("huge.cjs", "new ArrayBuffer(2 ** 52);");
  ends(shell('"$@"', "run", protocol, "--graph", "path:3"), 2, /out of memory: .*allocation failed/);
});

test("nor is an error that nothing catches", () => {
  const late = scratch("late.cjs", 'process.once("beforeExit", () => { throw new Error("late"); });');
  const { status, stderr } = shell(`NODE_OPTIONS="-r ${late}" "$@"`, "run", "election", "--graph", "path:3");
  assert.equal([status, /unexpected error.*late/.test(stderr)], [70, true]);
});

test("nor is output that cannot be written", () => {
  const small = ["--graph", "path:3", "--json"];
  for (const args of [
    ["run", "election", ...small],
    ["verify", moving("idle", ""), ...small],
  ]) {
    if (existsSync("/dev/full")) ends(shell('"$@" >/dev/full', ...args), 2, /standard output: ENOSPC/);
    ends(shell('set -o pipefail; "$@" | true', ...args), 0, /standard output: its reader has closed it/);
  }
  const limited = `ulimit -f 1; "$@" >${scratch("cut.json")}`;
  ends(shell(limited, "verify", "election", "--all-trees", "5", "--json"), 2, /standard output: EFBIG/);
});

for (const [signals, report] of [
  [["SIGHUP"], false],
  [["SIGTERM"], true],
  [["SIGHUP", "SIGINT"], true],
]) {
  test(`${signals.join(" and ")} leave no partial file`, async () => {
    const folder = folderOf(signals.join("-"));
    const files = ["--out", `${folder}/s.csv`, report ? "--report" : "--trace", `${folder}/other`];
    const env = { ...process.env, TMPDIR: folder };
    const child = spawn(process.execPath, [cliPath, "run", "election", "--graph", "path:100000", ...files], { env });
    while (readdirSync(folder).length < (report ? 3 : 2)) await setTimeout(20);
    for (const signal of signals) child.kill(signal);
    assert.equal([await once(child, "exit"), readdirSync(folder)], [[130, null], []]);
  });
}

test("a report shows the module that ran, though it was saved again", () => {
  const protocol = moving(
    "saved",
    'if (kept.push(0) === 1) require("node:fs").writeFileSync(__filename, "half typed {");',
  );
  const { status, stderr } = shell('"$@"', "run", protocol, "--graph", "path:3", "--report", scratch("saved.html"));
  assert.equal([status, stderr, existsSync(scratch("saved.html"))], [0, "", true]);
});

test.run();
