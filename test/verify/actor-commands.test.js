import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coppice, scratch } from "../support/cli.js";

const raft = fileURLToPath(new URL("../../examples/raft-election.ts", import.meta.url));
const system = [raft, "--graph", "clique:3", "--param", "bug=lost-promise", "--seed", 1];

for (const tool of ["verify", "fuzz"]) {
  test(`${tool} exits 1 with a trace that replays, and says what it assumed`, () => {
    const trace = scratch(`${tool}.ndjson`);
    const page = scratch(`${tool}.html`);
    const { status, stdout } = coppice(tool, ...system, "--crashes", 1, "--trace", trace, "--report", page);
    assert.is(status, 1);
    assert.match(
      stdout,
      /links +datagram\nfaults +drops=0 duplicates=0 crashes=1.*oneLeaderATerm is false.*crashes and restarts/s,
    );
    assert.is(coppice("replay", trace, "--protocol", raft, "--json").json.broken.name, "oneLeaderATerm");
    assert.match(readFileSync(page, "utf8"), /verdict bad">Violation: oneLeaderATerm.*duplicates=0 crashes=1/s);
    const calm = coppice(tool, ...system, ...(tool === "fuzz" ? ["--runs", 100] : []), "--json", "--report", page);
    assert.match(readFileSync(page, "utf8"), /verdict good">Holds in /);
    assert.equal([calm.status, calm.json.holds, calm.json.steps, calm.json.crashes], [0, true, 0, 0]);
  });
}

test("verify takes every graph of a file, and the built-in actors", () => {
  const text = `export default { name: "degree", init: (place) => place.degree, always: { thin: (all) => all.every((degree) => degree < 3) } };`;
  // A path of three, a triangle and a star of four.
  const { json } = coppice(
    "verify",
    scratch("degree.mjs", text),
    "--graph",
    scratch("three.g6", "Bg\nBw\nCs\n"),
    "--json",
  );
  assert.equal([json.holds, json.graphs, json.witnessGraph], [false, 3, 2]);
  assert.is(coppice("verify", "raymond", "--graph", "path:3").status, 0);
});

test("options of the other kind of protocol are refused", () => {
  for (const [args, message] of [
    [["verify", "election", "--graph", "path:3", "--drops", 1], /--drops is for message actors/],
    [["verify", "raymond", "--graph", "path:3", "--policy", "central"], /--policy is for rule protocols/],
    [["fuzz", "election", "--graph", "path:3"], /fuzz is for message actors/],
  ]) {
    const { status, stderr } = coppice(...args);
    assert.is(status, 2);
    assert.match(stderr, message);
  }
});

test.run();
