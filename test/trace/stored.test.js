import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { measureFloor, replay, run } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const stored = (name) => fileURLToPath(new URL(`../fixtures/traces/${name}-0.1.0.ndjson`, import.meta.url));
const linesOf = (path) => readFileSync(path, "utf8").trim().split("\n");
const replayed = (lines) => replay(scratch("edited.ndjson", lines.join("\n")));

test("traces that the first release wrote replay whole", async () => {
  const expected = {
    election: { kind: "rules", converged: true, moves: 11, faults: 1 },
    matching: { kind: "rules", converged: true, moves: 1 },
    herman: { kind: "rules", moves: 3, steps: 1 },
    floor: { kind: "floor", grants: 6 },
    "floor-crashes": { kind: "floor", grants: 12 },
  };
  for (const [name, members] of Object.entries(expected)) {
    const result = await replay(stored(name));
    assert.equal(result, { ...result, valid: true, ...members });
  }
});

test("a floor trace replays to its run's figures, and each forgery is caught", async () => {
  const trace = scratch("floor.ndjson");
  const ran = await measureFloor({ graph: "path:3", grants: 6, seed: 1, trace });
  const { valid, grants, worstOvertaking } = await replay(trace);
  assert.equal([valid, grants, worstOvertaking], [true, ran.grants, ran.worstOvertaking]);
  const lines = linesOf(trace);
  const first = (type) => lines.findIndex((line) => line.includes(`"type":"${type}"`));
  const forgeries = [
    [lines.toSpliced(first("release"), 1), /while node "0" held it/],
    [lines.toSpliced(first("request"), 1), /had not asked/],
    [lines.toSpliced(first("grant"), 1), /did not hold/],
    [lines.map((line) => line.replace(/"fence":\d+/, '"fence":1')), /with the fence 1, after 1/],
    [lines.slice(0, first("release")), /after 1 of 6 grants/],
  ];
  for (const [forged, pattern] of forgeries) assert.match((await replayed(forged)).violation.message, pattern);
  await fails(() => replayed([...lines, '{"type":"grant"}']), "BAD_FILE", /an event needs/);
});

test("a floor replay holds a run to its overtaking bound", async () => {
  const trace = scratch("overtaking.ndjson");
  const options = { graph: "kary:7,2", grants: 60, resources: 3, controllers: ["1", "6"], seed: 1, trace };
  for (const delay of ["exponential:2", "uniform:1,3", 1]) {
    assert.is((await measureFloor({ ...options, delay, entries: 3 })).violation, null);
    assert.is((await replay(trace)).violation, undefined);
  }
  const [header, ...events] = linesOf(trace);
  const { violation } = await replayed([header.replace('"bound":3', '"bound":2'), ...events]);
  assert.match(violation.message, /3 times while node .* waited, and the bound is 2/);
});

test("a wrong move is caught however late it comes", async () => {
  const trace = scratch("long.ndjson");
  await run({ protocol: "election", graph: "path:400", seed: 1, workers: 1, trace });
  const lines = linesOf(trace);
  for (const change of [(move) => move.state.level++, (move) => Object.assign(move, { rule: "leap" })]) {
    const move = JSON.parse(lines[12_001]);
    change(move);
    assert.is((await replayed(lines.with(12_001, JSON.stringify(move)))).violation.line, 12_002);
  }
});

test("a move means the same whether it is read from its bytes or as JSON", async () => {
  const trace = scratch("named.ndjson");
  const graph = {
    edges: [
      ["é", 'a"b'],
      ['a"b', "07"],
      ["07", "7"],
      ["7", "😀"],
    ],
  };
  await run({ protocol: "matching", graph, init: "zero", trace });
  const lines = linesOf(trace);
  const outcome = (edited) => replayed(edited).catch(({ message }) => message);
  assert.ok((await outcome(lines)).valid);
  const edits = fc.tuple(
    fc.integer({ min: 1, max: lines.length - 2 }),
    fc.nat(90),
    fc.nat(1),
    fc.constantFrom(...'01-."\\},n', ""),
  );
  const agree = async ([line, at, cut, put]) => {
    const edited = lines.with(line, [...lines[line]].toSpliced(at, cut, put).join(""));
    // A line that ends in a space is left to JSON.parse.
    assert.equal(await outcome(edited), await outcome(edited.map((text) => `${text} `)));
  };
  await fc.assert(fc.asyncProperty(edits, agree), { seed: 1, numRuns: 100 });
});

test.run();
