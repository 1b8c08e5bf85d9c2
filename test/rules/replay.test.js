import { existsSync } from "node:fs";
import { replay, run } from "coppice";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";
import { example } from "./support.js";

// A trace of format version 1, as it is stored. Later versions must go on reading it.
const header = {
  version: 1,
  kind: "rules",
  protocol: "election",
  builtIn: true,
  seed: 1,
  policy: "fifo",
  workers: 2,
  allowAdjacent: false,
  params: { C: 4 },
  graph: {
    nodes: ["a", "b", "c", "d"],
    edges: [
      [0, 1],
      [1, 2],
      [2, 3],
    ],
    nodeConstants: {},
    edgeConstants: {},
  },
  state: { level: [2, 0, 0, 0] },
};
const move = (node, rule, level, start, end, more) => ({
  node,
  rule,
  state: { level },
  worker: 0,
  start,
  end,
  ...more,
});
const moves = [move("a", "reset", 0, 0, 2), move("c", "raise", 1, 1, 3), move("b", "raise", 2, 4, 5)];
const footer = { moves: 3, converged: true };
const replayed = (...lines) => replay(scratch("t.ndjson", lines.map((line) => `${JSON.stringify(line)}\n`).join("")));

test("a true trace is valid, though moves that are not adjacent overlap", async () => {
  const { valid, converged, outputs } = await replayed(header, ...moves, footer);
  assert.equal([valid, converged, outputs], [true, true, { leader: "b" }]);
});

const lies = {
  "a wrong state": [moves.with(2, move("b", "raise", 3, 4, 5)), 4, /its rule gives raise to {"level":2}/],
  "a wrong rule": [moves.with(2, move("b", "lower", 2, 4, 5)), 4, /moved by lower/],
  "a disabled node": [moves.with(2, move("d", "reset", 0, 4, 5)), 4, /"d" moved while it was disabled/],
  "adjacent moves that overlap": [moves.with(1, move("c", "raise", 1, 1, 6)), 4, /"c" and "b" overlap/],
  "adjacent moves in one step": [moves.map((line, at) => ({ ...line, step: Math.min(at + 1, 2) })), 4, /overlap/],
  "tickets out of order": [moves.with(2, move("b", "raise", 2, 1, 5)), 4, /out of order/],
  "a lost move": [moves.slice(0, 2), 4, /footer counts 3 moves/],
};
for (const [name, [lines, line, pattern]] of Object.entries(lies)) {
  test(`the audit catches ${name}`, async () => {
    const { valid, violation } = await replayed(header, ...lines, footer);
    assert.equal([valid, violation.line], [false, line]);
    assert.match(violation.message, pattern);
  });
}

test("the audit catches a false claim of convergence", async () => {
  assert.match((await replayed(header, moves[0], { moves: 1, converged: true })).violation.message, /did not/);
  assert.ok((await replayed(header, moves[0], { moves: 1, converged: false })).valid);
});

test("a damaged trace is bad input, by its line", async () => {
  await fails(() => replayed(header, ...moves), "BAD_FILE", /cut short/);
  await fails(() => replayed(), "BAD_FILE", /empty/);
  await fails(() => replayed({ ...header, graph: 3 }), "BAD_FILE", /line 1: .*graph/);
  await fails(() => replayed(header, move("z", "reset", 0, 0, 1)), "BAD_FILE", /line 2: .*no node "z"/);
  await fails(() => replayed(header, { start: 0 }), "BAD_FILE", /line 2: a move needs/);
  await fails(() => replayed(header, ...moves, footer, moves[0]), "BAD_FILE", /line 6: it follows the footer/);
  await fails(
    () => replay(scratch("t.ndjson", `${JSON.stringify(header)}\n{"node":`)),
    "BAD_FILE",
    /line 2: it is not JSON/,
  );
  await fails(() => replay(scratch("absent")), "BAD_FILE", /cannot read/);
  await fails(() => replayed({ ...header, version: 2 }), "MISMATCH", /version 2/);
});

test("a replay never loads a path that the trace names", async () => {
  const mark = scratch("loaded");
  const protocol = scratch(
    "marker.mjs",
    `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(mark)}, "");`,
  );
  await fails(() => replayed({ ...header, protocol }, footer), "USAGE", /--protocol/);
  assert.not(existsSync(mark));
  const trace = scratch("own.ndjson");
  await run({ protocol: example("coloring.ts"), graph: "ring:9", trace });
  await fails(() => replay(trace), "USAGE", /"coloring", which is not built in/);
  await fails(() => replay(trace, { protocol: "matching" }), "MISMATCH", /not of matching/);
});

test.run();
