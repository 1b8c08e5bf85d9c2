import { readFileSync, writeFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coppice, scratch } from "../support/cli.js";

const tally = fileURLToPath(new URL("../fixtures/actors/tally.js", import.meta.url));
const run = (...flags) => coppice("run", tally, "--graph", "path:3", "--seed", 1, ...flags);

test("run gives an actor's counts and outputs, and writes its samples", () => {
  const { status, json } = run("--param", "rounds=2", "--delay", 2, "--metrics", scratch("m.csv"), "--json");
  assert.equal([status, json.events, json.messages, json.timeMs, json.total], [0, 17, 8, 22, 8]);
  assert.type(json.seconds.run, "number");
  assert.is(readFileSync(scratch("m.csv"), "utf8"), "timeMs,heard\n0,0\n10,0\n20,4\n");
});

test("the summary cuts a long output short, and --json has all of it", () => {
  const actor = scratch("wordy.js");
  writeFileSync(
    actor,
    'import { defineActor } from "coppice"; export default defineActor({ name: "wordy", init: () => ({}), outputs: { text: () => "a".repeat(5000) } });',
  );
  const wordy = (...flags) => coppice("run", actor, "--graph", "path:3", ...flags);
  assert.match(wordy().stdout, / a{400}… \(5,000 characters in all; --json gives them\)/);
  assert.is(wordy("--json").json.text.length, 5000);
});

test("faults come from flags, and a broken condition exits 1", () => {
  const { json } = run("--fault", "crash:0@5", "restart:0@25", "--until", 28, "--json");
  assert.equal([json.stopped, json.faults], ["until", { crash: 1, drop: 2, restart: 1 }]);
  const { status, stdout } = run("--param", "most=2");
  assert.is(status, 1);
  assert.match(stdout, "broke its condition modest");
});

test("a flag for the other kind of protocol is refused by name", () => {
  assert.match(run("--max-moves", 5).stderr, /--max-moves is for rule protocols, and .* is a message actor/);
  const { status, stderr } = coppice("run", "election", "--graph", "path:3", "--until", 1);
  assert.is(status, 2);
  assert.match(stderr, "--until is for message actors, and election is a rule protocol");
});

test.run();
