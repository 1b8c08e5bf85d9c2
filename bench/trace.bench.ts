// Replaying a trace, and making its report, beside a loop that only parses its lines.
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { replay, run, writeRunReport } from "coppice";
import { compare, target } from "./support/compare.js";

const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const [trace, report] = ["run.ndjson", "run.html"].map((name) => join(folder, name));

for (const graph of ["random:200000", "path:2000"]) {
  const { moves: work } = await run({ protocol: "election", graph, seed: 1, workers: 1, trace });
  const audited = ({ valid }: { valid: boolean }): { work: number } => {
    if (!valid) throw new Error(`the trace on ${graph} is not valid`);
    return { work };
  };
  const figures = await compare(
    `The election's trace on ${graph}`,
    {
      parse: () => {
        for (const line of readFileSync(trace, "utf8").trim().split("\n")) JSON.parse(line);
        return { work };
      },
      replay: () => replay(trace).then(audited),
      report: () => writeRunReport(trace, report).then(audited),
    },
    { unit: "moves", repeats: 3, warmups: 1 },
  );
  target(`replay on ${graph}, in millions of moves a second`, figures.replay.rate / 1e6, "at least", 0.7);
  target(`its report on ${graph}, likewise`, figures.report.rate / 1e6, "at least", 0.5);
}
rmSync(folder, { recursive: true });
