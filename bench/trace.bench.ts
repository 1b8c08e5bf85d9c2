// Replaying a trace, and making its report, beside a loop that only parses its lines.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { replay, run, simulateActors, writeRunReport } from "coppice";
import { compare, target } from "./support/compare.js";

const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const [trace, report] = ["run.ndjson", "run.html"].map((name) => join(folder, name));

function parseOnly(work: number): { work: number } {
  for (const line of readFileSync(trace, "utf8").trim().split("\n")) JSON.parse(line);
  return { work };
}

function audited(work: number): (result: { valid: boolean }) => { work: number } {
  return ({ valid }: { valid: boolean }): { work: number } => {
    if (!valid) throw new Error("the trace is not valid");
    return { work };
  };
}

for (const graph of ["random:200000", "path:2000"]) {
  const { moves: work } = await run({ protocol: "election", graph, seed: 1, workers: 1, trace });
  const figures = await compare(
    `The election's trace on ${graph}`,
    {
      parse: () => parseOnly(work),
      replay: () => replay(trace).then(audited(work)),
      report: () => writeRunReport(trace, report).then(audited(work)),
    },
    { unit: "moves", repeats: 5, warmups: 1 },
  );
  target(`replay on ${graph}, in millions of moves a second`, figures.replay.rate / 1e6, "at least", 0.7);
  target(`its report on ${graph}, likewise`, figures.report.rate / 1e6, "at least", 0.7);
}

const actor = join(import.meta.dirname, "../../examples/averaging.ts");
const gossip = { actor, graph: "regular:2000,10", delay: "uniform:1,10", until: 50_000, seed: 1, trace };
const { events } = await simulateActors(gossip);
await compare(
  `The trace of averaging on ${gossip.graph}`,
  { parse: () => parseOnly(events), replay: () => replay(trace, { protocol: actor }).then(audited(events)) },
  { unit: "steps", repeats: 3, warmups: 1 },
);
rmSync(folder, { recursive: true });
