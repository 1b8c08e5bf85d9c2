import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { startNats } from "../support/nats.js";
import { requireProgram } from "../support/programs.js";
import { until } from "./support.js";

requireProgram("nats-server", "the examples suite");
const pathOf = (name) => fileURLToPath(new URL(`../../examples/${name}.js`, import.meta.url));
const run = (name) => promisify(execFile)(process.execPath, [pathOf(name)]);

test("a worker pool guards a file, and prints no warning", async () => {
  const { stdout, stderr } = await run("guarded-file");
  assert.equal([JSON.parse(stdout), stderr], [{ ash: 100, elm: 100, oak: 100 }, ""]);
});

test("a conference floor is moderated", async () => {
  const lines = [
    /viewer: .*listener/,
    /chair opens/,
    /3 are waiting/,
    /heckler: .*denied/,
    /keynote speaks/,
    /zooms to 2 for keynote/,
    /guest speaks/,
    /guest: .*turn ran out/,
  ];
  const printed = (await run("conference")).stdout.trim().split("\n");
  assert.is(printed.length, lines.length);
  for (const [index, line] of lines.entries()) assert.match(printed[index], line);
});

test("a singleton job moves on when its process is killed, and when it is stopped", async () => {
  const { url } = await startNats();
  const copies = [1, 2, 3].map(() => {
    const copy = Object.assign(spawn(process.execPath, [pathOf("singleton-job"), url]), { output: "" });
    copy.stdout.on("data", (text) => {
      copy.output += text;
    });
    return copy;
  });
  const fenceOf = ({ output }) => Number(output.match(/billing under fence (\d+)\n/)?.[1]);
  try {
    await until(() => copies.every(({ output }) => output.includes("leader: process")));
    let last = 0;
    for (const signal of ["SIGKILL", "SIGTERM", "SIGTERM"]) {
      await until(() => copies.some(fenceOf));
      assert.is(copies.filter(fenceOf).length, 1);
      const [leader] = copies.splice(copies.findIndex(fenceOf), 1);
      assert.ok(fenceOf(leader) > last);
      last = fenceOf(leader);
      leader.kill(signal);
      assert.is((await once(leader, "exit"))[0], signal === "SIGTERM" ? 0 : null);
    }
  } finally {
    for (const copy of copies) copy.kill("SIGKILL");
  }
});

test.run();
