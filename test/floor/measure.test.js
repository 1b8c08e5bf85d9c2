import { readFileSync } from "node:fs";
import { figure3, measureFloor } from "coppice";
import fc from "fast-check";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { coppice, scratch } from "../support/cli.js";
import { fails } from "../support/errors.js";

const algorithms = ["acp", "raymond", "raymond-piggybacked", "central"];

const readTrace = (path) =>
  readFileSync(path, "utf8")
    .trimEnd()
    .split("\n")
    .map((line) => JSON.parse(line));

/** The figures of a one-resource trace, worked out the slow and obvious way. */
function audit(lines, nodes) {
  const waiting = new Map();
  const served = new Map();
  const waits = [];
  let holder;
  let worstOvertaking = 0;
  for (const [at, { type, node, time }] of lines.entries()) {
    assert.ok(time >= (lines[at - 1]?.time ?? 0));
    if (type === "request") waiting.set(node, { time, passed: new Map() });
    else if (type === "withdraw") waiting.delete(node);
    else assert.is(holder, type === "grant" ? undefined : node);
    if (type === "release") holder = undefined;
    if (type !== "grant") continue;
    holder = node;
    served.set(node, (served.get(node) ?? 0) + 1);
    waits.push(time - waiting.get(node).time);
    waiting.delete(node);
    for (const { time: since, passed } of waiting.values()) {
      if (time > since) passed.set(node, (passed.get(node) ?? 0) + 1);
      worstOvertaking = Math.max(worstOvertaking, passed.get(node) ?? 0);
    }
  }
  const squares = [...served.values()].reduce((sum, count) => sum + count ** 2, 0);
  return {
    grants: waits.length,
    fairness: waits.length ** 2 / (nodes * squares),
    max: Math.max(...waits),
    worstOvertaking,
  };
}

test("on a ternary tree the sweep costs two messages a grant, few of them at the controller", async () => {
  const measure = (algorithm, load, grants) => measureFloor({ graph: "kary:1000,3", algorithm, load, grants, seed: 1 });
  const [acp, raymond, piggybacked, central] = await Promise.all(
    algorithms.map((name) => measure(name, "saturated", 25_000)),
  );
  assert.ok(acp.messagesPerGrant <= 2.05 && acp.controllerMessagesPerGrant <= 0.05 && acp.fairness >= 0.99);
  assert.is(raymond.messagesPerGrant.toFixed(1), "4.0");
  assert.is(piggybacked.messagesPerGrant.toFixed(1), "2.0");
  assert.ok(central.messagesPerGrant > 10.9 && central.controllerMessagesPerGrant > 2);
  assert.ok((await measure("acp", "light", 2000)).messages <= (await measure("central", "light", 2000)).messages);
});

test("at light load the central controller costs three trips to the requester", async () => {
  const trace = scratch("light.ndjson");
  const { messages } = await measureFloor({ graph: "path:9", algorithm: "central", load: "light", grants: 50, trace });
  const depths = readTrace(trace).flatMap(({ type, node }) => (type === "grant" ? [Number(node)] : []));
  assert.is(messages, 3 * depths.reduce((sum, depth) => sum + depth));
});

test("every algorithm keeps its promises on any tree, load, delay and fault", async () => {
  const tuning = fc.record({
    policy: fc.constantFrom("cursor", "fifo", "least-recently-served"),
    entries: fc.integer({ min: 1, max: 3 }),
    windowMs: fc.constantFrom(0, 2),
  });
  const faults = { loss: 0.1, duplication: 0.1, reordering: 0.1, drift: 0.01, pauses: 3, partitions: 3 };
  const trials = fc.record({
    graph: fc.constantFrom("random:12", "random:30", "path:7", "star:9", "path:1"),
    algorithm: fc.constantFrom(...algorithms),
    load: fc.constantFrom("light", "burst", "saturated", 0.05, 0.5, 5),
    delay: fc.constantFrom(0, 1, "uniform:0,3", "exponential:1"),
    holdMs: fc.constantFrom(0.1, 1, 7),
    resources: fc.integer({ min: 2, max: 3 }),
    faults: fc.constantFrom(undefined, undefined, faults),
    seed: fc.nat(),
  });
  let lost = 0;
  const check = async (trial, tuned, several) => {
    const controllers = trial.graph === "path:1" ? undefined : ["3", "0"];
    const options = {
      ...trial,
      ...(trial.algorithm === "acp" && tuned),
      ...(several ? { controllers } : { resources: 1 }),
    };
    const result = await measureFloor({ ...options, grants: 120 });
    assert.equal([result.violation, result.grants], [null, 120]);
    lost += result.traffic?.lost ?? 0;
  };
  await fc.assert(fc.asyncProperty(trials, tuning, fc.boolean(), check), { seed: 1, numRuns: 250 });
  assert.ok(lost > 0);
});

test("a pause that strikes before every node has started does not stop time", async () => {
  const options = { graph: "star:9", grants: 1, faults: { pauses: 9 }, seed: 1, signal: AbortSignal.timeout(30_000) };
  assert.is((await measureFloor(options)).violation, null);
});

test("the figures agree with the trace, and the seed fixes both", async () => {
  for (const algorithm of algorithms) {
    const options = { graph: "random:20", algorithm, load: 0.6, delay: "exponential:1", grants: 400, seed: 5 };
    const [first, second] = ["first", "second"].map((name) => scratch(name));
    const { grants, fairness, waitMs, worstOvertaking } = await measureFloor({ ...options, trace: first });
    await measureFloor({ ...options, trace: second });
    const [header, ...lines] = readTrace(first);
    assert.equal([header.version, header.kind, header.seed], [1, "floor", 5]);
    assert.equal({ grants, fairness, max: waitMs.max, worstOvertaking }, audit(lines, 20));
    assert.is(readFileSync(first, "utf8"), readFileSync(second, "utf8"));
  }
});

test("on threads, holders never overlap and no update of a plain counter is lost", async () => {
  const trace = scratch("threads.ndjson");
  for (const algorithm of algorithms) {
    for (const [load, grants] of [
      ["saturated", 1500],
      ["light", 30],
      [20, 200],
    ]) {
      const result = await measureFloor({ graph: "kary:15,2", algorithm, load, grants, workers: 2, trace });
      assert.equal([result.violation, result.lostUpdates], [null, 0]);
      assert.is(audit(readTrace(trace).slice(1), 15).grants, grants);
    }
  }
});

test("with crashes and churn, a live session repairs itself and the trace still shows one holder at a time", async () => {
  const trace = scratch("session.ndjson");
  const faults = { crashes: 3, churn: 2, pauses: 2, partitions: 1, loss: 0.02, drift: 0.01 };
  for (const load of ["saturated", 0.1]) {
    const result = await measureFloor({ graph: "random:8", load, faults, grants: 300, seed: 1, trace });
    assert.is(result.violation, null);
    assert.ok(result.grants >= 300 && result.traffic.blocked > 0);
    assert.is(audit(readTrace(trace).slice(1), 8).grants, result.grants);
  }
});

test("a path of 100,000 nodes works", async () => {
  const { violation, grants } = await measureFloor({ graph: "path:100000", grants: 100_001 });
  assert.equal([violation, grants], [null, 100_001]);
});

test("Figure 3 gives the paper's formulas beside what is measured", async () => {
  const { nodes, unicast, multicast, aggregated, measured } = (await figure3()).at(-1);
  assert.equal([nodes, unicast, multicast, aggregated], [1000, 2997, 1001, 110]);
  assert.is(measured.central.controllerMessages, unicast);
  assert.ok(measured.acp.controllerMessages <= 3 * aggregated);
  assert.match(coppice("floor", "--figure3").stdout, /^1000 +2997 +1001 +110 /m);
});

test("an abort ends a run and leaves the old trace as it was", async () => {
  for (const workers of [undefined, 2]) {
    const controller = new AbortController();
    const trace = scratch("kept.ndjson", "old");
    const onProgress = () => controller.abort(new Error("enough"));
    const options = { graph: "path:9", grants: 1e7, workers, trace, signal: controller.signal, onProgress };
    await fails(() => measureFloor(options), undefined, /enough/);
    assert.is(readFileSync(trace, "utf8"), "old");
  }
});

test("the command reports by the file's names, and refuses bad usage with its cause", () => {
  const graph = scratch("tree.csv", 'from,to\n"a ""b""",c\nc,d\n');
  const trace = scratch("named.ndjson");
  const { status, json } = coppice(
    "floor",
    "--graph",
    graph,
    "--controller",
    "c",
    "--grants",
    9,
    "--trace",
    trace,
    "--json",
  );
  assert.equal([status, json.grants, json.fairness], [0, 9, 1]);
  assert.equal(
    [
      ...new Set(
        readTrace(trace)
          .slice(1)
          .map(({ node }) => node),
      ),
    ],
    ['a "b"', "c", "d"],
  );
  assert.match(
    coppice("floor", "--graph", "star:5", "--grants", 99, "--loss", 0.2).stdout,
    /link layer +resends [1-9]/,
  );
  for (const [args, cause] of [
    [["--graph", "ring:5"], /cycle/],
    [["--graph", "path:5", "--load", "heavy"], /load must be light/],
    [["--graph", "path:5", "--algorithm", "central", "--entries", 2], /only acp/],
    [["--graph", "path:5", "--controller", "x"], /"x" is not a node/],
    [["--graph", "path:5", "--loss", 0.1, "--workers", 2], /need virtual time/],
    [["--graph", "path:5", "--crashes", 1, "--algorithm", "raymond"], /cannot recover/],
    [[], /needs --graph/],
  ]) {
    const { status, stderr } = coppice("floor", ...args);
    assert.is(status, 2);
    assert.match(stderr, cause);
  }
});

test("the library refuses the command line's names for its options", async () => {
  await fails(() => measureFloor({ graph: "path:3", hold: 5 }), "USAGE", /no option "hold".*holdMs/);
  await fails(() => measureFloor({ graph: "path:3", faults: { crash: 1 } }), "USAGE", /no option "crash".*crashes/);
});

test("a run that would not fit in memory is refused", async () => {
  await fails(() => measureFloor({ graph: "path:2000", resources: 1000 }), "LIMIT", /limit is 1000000/);
  await fails(() => measureFloor({ graph: "path:300", resources: 1000, faults: {} }), "LIMIT", /limit is 250000/);
});

test("ACP's saturated count holds nothing for grants not made: one round costs no more than a burst", async () => {
  const round = (load) => measureFloor({ graph: "kary:200,3", load, grants: 200, seed: 1 });
  assert.ok((await round("saturated")).messages <= (await round("burst")).messages);
});

test.run();
