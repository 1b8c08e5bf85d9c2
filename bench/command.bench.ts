// Cold runs of the command line, each in a new process.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { generateGraph } from "#internal/graph/generators";
import { type Contender, compare, target } from "./support/compare.js";

const cli = fileURLToPath(import.meta.resolve("#internal/cli/main"));
const election = [cli, "run", "election", "--json", "--graph"];
const node = (...args: string[]): string => execFileSync(process.execPath, args, { encoding: "utf8" });
const timed =
  (...args: string[]): Contender =>
  () => {
    node(...args);
    return {};
  };

const small = await compare(
  "Start-up",
  {
    node: timed("-e", "0"),
    worker: timed("-e", 'new (require("node:worker_threads").Worker)("0", { eval: true })'),
    coppice: timed(...election, "random:100"),
  },
  { repeats: 21 },
);
const allowance = 3 * small.node.seconds + (small.worker.seconds - small.node.seconds);
target("a 100-node run over 3 x `node -e 0` plus a worker's start", small.coppice.seconds / allowance, "at most", 1);

const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const file = join(folder, "tree.txt");
const { offsets, targets } = generateGraph("random:1000000", 1);
const lines = Array.from({ length: offsets.length - 1 }, (_, from) =>
  Array.from(targets.subarray(offsets[from], offsets[from + 1]), (to) => (from < to ? `n${from} n${to}\n` : "")).join(
    "",
  ),
);
writeFileSync(file, lines.join(""));
const script = fileURLToPath(new URL("rules/plain-script.js", import.meta.url));
const read = await compare(
  "A million-node edge list",
  { script: timed(script, file), coppice: timed(...election, file) },
  { repeats: 5, warmups: 0 },
);
target("the whole command over a plain script", read.coppice.seconds / read.script.seconds, "at most", 2);
rmSync(folder, { recursive: true });

const cold =
  (workers: string): Contender =>
  () => ({ seconds: JSON.parse(node(...election, "random:4000000", "--seed", "1", "--workers", workers)).seconds.run });
const { one, two } = await compare(
  "seconds.run on random:4000000",
  { one: cold("1"), two: cold("2") },
  { repeats: 3, warmups: 0 },
);
target("two workers' speed-up", one.seconds / two.seconds, "at least", 1.5);

const phases =
  (pick: (seconds: Record<string, number>) => number): Contender =>
  () => ({
    seconds: pick(JSON.parse(node(...election, "random:1000000", "--workers", "2")).seconds),
  });
const { start, run } = await compare(
  "Two workers on random:1000000",
  { start: phases(({ load, prepare }) => load + prepare), run: phases((seconds) => seconds.run) },
  { repeats: 5, warmups: 0 },
);
// Half of what 0.1.0 takes.
target("load and prepare over the run", start.seconds / run.seconds, "at most", 0.85);

const reportPeak = 'data:text/javascript,process.on("exit", () => console.log(process.resourceUsage().maxRSS))';
const peakKb = Number(
  node("--import", reportPeak, ...election, "random:10000000")
    .trim()
    .split("\n")
    .at(-1),
);
console.log("\nrandom:10000000");
target("peak resident bytes a node", (peakKb * 1024) / 1e7, "under", 100);
