import { spawn } from "node:child_process";
import { once } from "node:events";
import { readdirSync, readFileSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { setTimeout } from "node:timers/promises";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { cliPath, coppice, scratch } from "../support/cli.js";

const tree = scratch("tree.txt", "oak ash\nash elm\nelm yew\nash fir\n");
const start = scratch("start.csv", "node,level\noak,0\nash,0\nelm,0\nyew,3\nfir,0\n");
const election = (...args) => coppice("run", "election", "--graph", ...args);

test("a run gives its result as JSON, its final state as CSV, and a trace that replays", () => {
  const [out, trace] = [scratch("out.csv"), scratch("run.ndjson")];
  const { status, json, stderr } = election(
    tree,
    "--init",
    start,
    "--policy",
    "round-robin",
    "--out",
    out,
    "--trace",
    trace,
    "--json",
  );
  assert.equal([status, stderr, json.converged, json.nodes, json.leader], [0, "", true, 5, "elm"]);
  assert.equal(Object.keys(json.seconds), ["load", "prepare", "run"]);
  assert.equal([json.workers[0].nodes, json.workers[0].moves], [5, json.moves]);
  assert.is(readFileSync(out, "utf8"), "node,level,parent\noak,0,ash\nash,1,elm\nelm,2,\nyew,0,elm\nfir,0,ash\n");
  assert.is(election(tree, "--init", out, "--json").json.moves, 0);
  assert.equal([coppice("replay", trace).status, coppice("replay", trace, "--json").json.leader], [0, "elm"]);
  const tampered = scratch("tampered.ndjson", readFileSync(trace, "utf8").replace('"rule":"raise"', '"rule":"lower"'));
  assert.is(coppice("replay", tampered).status, 1);
});

test("the summary names the leader and the seed, and DOT marks the leader", () => {
  const out = scratch("out.dot");
  assert.match(election("star:5", "--out", out).stdout, /converged\n\nleader +0\n.*seed +\d+/s);
  assert.equal(readFileSync(out, "utf8").match(/^.*leader.*$/gm).length, 1);
});

test("corruption reports its recovery", () => {
  const { json } = election(tree, "--corrupt", "oak", "elm", "--json");
  assert.equal([json.converged, json.recoveries[0].nodesHit], [true, 2]);
});

test("not converging is exit 1, and says why", () => {
  const limited = election("random:100", "--max-moves", 5);
  const livelocked = election("path:4", "--init", "zero", "--policy", "synchronous", "--allow-adjacent");
  assert.equal([limited.status, livelocked.status], [1, 1]);
  assert.match(limited.stdout, "did not converge");
  assert.match(livelocked.stdout, "livelock, a cycle of 2 steps");
});

const refusals = {
  "a cycle": [[scratch("cycle.txt", "a b\nb c\nc d\nd b\n")], /cycle.*"b".*"c".*"d".*--spanning-tree/],
  "a forest": [[scratch("forest.txt", "a b\nb c\nx y\n")], /not connected.*"a", "x"/],
  "two nodes": [["path:2"], /at least 3 nodes/],
  "a small C": [["path:5", "--param", "C=4"], /C must be at least 5/],
  "an unknown parameter": [["path:5", "--param", "K=4"], /no parameter K/],
  "a bad level": [
    [tree, "--init", scratch("bad.csv", readFileSync(start, "utf8").replace("3", "x"))],
    /bad\.csv, line 5: node "yew": level/,
  ],
  "a missing row": [[tree, "--init", scratch("short.csv", "node,level\noak,0\n")], /no row for node "ash"/],
  "an unknown policy": [["path:5", "--policy", "fair"], /no policy called fair.*fifo/],
  "a bad probability": [["path:5", "--policy", "independent:p=2"], /p must be at most 1/],
  "an unwritable file": [["path:5", "--out", scratch("no/such/folder.csv")], /cannot write/],
  "writing over the graph": [[tree, "--out", tree], /named twice/],
  "a mistyped option with a password": [["path:5", "--nat=nats://me:secret@127.0.0.1"], /--nat=nats:\/\/\*\*\*@127/],
  "a worker count that is no number": [["path:5", "--workers", "many"], /not a number/],
};
for (const [name, [args, pattern]] of Object.entries(refusals)) {
  test(`${name} is exit 2, with its cause and no stack`, () => {
    const { status, stdout, stderr } = election(...args);
    assert.equal([status, stdout], [2, ""]);
    assert.match(stderr, pattern);
    assert.not.match(stderr, /^\s+at /m);
  });
}

test("Ctrl-C stops a run and leaves the old file", async () => {
  const trace = scratch("kept.ndjson", "good");
  const parts = () => readdirSync(dirname(trace)).filter((name) => name.endsWith(".part"));
  const child = spawn(process.execPath, [cliPath, "run", "election", "--graph", "path:100000", "--trace", trace]);
  while (!parts().some((name) => statSync(scratch(name)).size > 3e6)) await setTimeout(20);
  child.kill("SIGINT");
  assert.equal(await once(child, "exit"), [130, null]);
  assert.equal([readFileSync(trace, "utf8"), parts()], ["good", []]);
});

test("every command's help has an example", () => {
  const names = coppice("--help").stdout.match(/(?<=Commands:.*\n {2})(?!help)\w+(?= {2})/gs);
  assert.ok(names.length >= 8);
  for (const name of names)
    assert.match(coppice(name, "--help").stdout, new RegExp(`Examples?:.*coppice ${name} `, "s"));
});

test.run();
