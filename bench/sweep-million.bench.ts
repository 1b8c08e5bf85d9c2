import { statSync } from "node:fs";
import { join } from "node:path";
import { readSweep, sweep, writeSweepReport } from "coppice";
import { target } from "./support/compare.js";
import { newFolder } from "./sweep/folders.js";

const grid = { protocol: "election", graphs: ["random", "kary:N,3"], sizes: [10, 20, 30, 40, 50], seed: 1 };
const [policies, out] = [["fifo", "random"], newFolder()];
let peakAtFifth = 0;

function peakMb(): number {
  return process.resourceUsage().maxRSS / 1024;
}

function onProgress(done: number, total: number): void {
  if (done <= total / 5) peakAtFifth = peakMb();
}

const result = await sweep({ ...grid, policies, trials: 50_000, out, report: false, onProgress });
console.log(`\n${result.trials} trials in ${result.seconds.toFixed(1)} s, with a peak of ${Math.round(peakMb())} MB`);
target("peak memory at the end over that after a fifth", peakMb() / peakAtFifth, "at most", 1.25);

const began = performance.now();
const summary = await readSweep(out);
console.log(`  reading them back, as resuming does: ${((performance.now() - began) / 1000).toFixed(1)} s`);
await writeSweepReport(summary, join(out, "report.html"));
target("the report's size in MB", statSync(join(out, "report.html")).size / 1e6, "under", 5);
