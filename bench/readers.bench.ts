// Reading million-node trees: edge lists against a plain script, and every format's growth and memory.
// Each reading has a process of its own, as it does from the command line. Arguments narrow the run to some formats.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { Random } from "#internal/random";
import { compare, type Sample, target } from "./support/compare.js";
import { type Tree, writers } from "./support/graph-files.js";

const NODES = 1_000_000;
const folder = mkdtempSync(join(tmpdir(), "coppice-readers-"));
process.on("exit", () => rmSync(folder, { recursive: true }));
const random = new Random(1, "readers");
const isChosen = (part: string): boolean => process.argv.length === 2 || process.argv.includes(part);

function shuffled(length: number): Int32Array {
  const order = new Int32Array(length);
  for (let at = 0; at < length; at++) {
    const other = random.below(at + 1);
    order[at] = order[other];
    order[other] = at;
  }
  return order;
}

function treeOf(nodes: number, shape: "bushy" | "deep", prefix: string): Tree {
  const labels = shuffled(nodes);
  const parents = labels.map((_, node) => (shape === "deep" ? node - 1 : random.below(Math.max(1, node))));
  return { parents, nameOf: (node) => `${prefix}${labels[node]}` };
}

function saved(name: string, pieces: Iterable<string>): string {
  writeFileSync(join(folder, name), [...pieces].join(""));
  return join(folder, name);
}

function inProcess(module: string, call: string, nodes: number): Sample & { megabytes: number } {
  const script = `
    const module = await import(${JSON.stringify(import.meta.resolve(module))});
    const began = performance.now();
    const { nodes } = await module.${call};
    const seconds = (performance.now() - began) / 1000;
    console.log(JSON.stringify({ seconds, work: nodes, megabytes: process.resourceUsage().maxRSS / 1e3 }));`;
  // Started directly, the child would inherit this process's peak memory.
  const command = ["-c", '"$0" --input-type=module -e "$1"; exit $?', process.execPath, script];
  const sample = JSON.parse(execFileSync("sh", command, { encoding: "utf8" }));
  if (sample.work !== nodes) throw new Error(`${call} found ${sample.work} nodes, not ${nodes}`);
  return sample;
}

function coppice(path: string, nodes: number): ReturnType<typeof inProcess> {
  return inProcess("#internal/graph/load", `loadGraph(${JSON.stringify(path)}, { seed: 1 })`, nodes);
}

for (const prefix of isChosen("plain") ? ["", "host-"] : []) {
  const { parents, nameOf } = treeOf(NODES, "bushy", prefix);
  const children = [...shuffled(NODES)].filter((node) => node > 0);
  const path = saved(
    "tree.txt",
    children.map((node) => `${nameOf(parents[node])} ${nameOf(node)}\n`),
  );
  const figures = await compare(
    `A shuffled edge list of a million nodes, named like ${prefix}123`,
    {
      "plain script": () =>
        inProcess("./support/plain-edge-list.js", `readNamed(${JSON.stringify(path)}, ${NODES})`, NODES),
      coppice: () => coppice(path, NODES),
    },
    { unit: "nodes", repeats: 5, warmups: 0 },
  );
  target("speed against the plain script", figures.coppice.rate / figures["plain script"].rate, "at least", 1);
}

for (const [format, write] of Object.entries(writers).filter(([name]) => isChosen(name))) {
  let megabytes = 0;
  const reading = (nodes: number, shape: "bushy" | "deep"): (() => Sample) => {
    const path = saved(`${shape}-${nodes}.${format}`, write(treeOf(nodes, shape, "n")));
    return () => {
      const sample = coppice(path, nodes);
      megabytes = Math.max(megabytes, sample.megabytes);
      return sample;
    };
  };
  const figures = await compare(
    format,
    { "a tenth": reading(NODES / 10, "bushy"), bushy: reading(NODES, "bushy"), deep: reading(NODES, "deep") },
    { unit: "nodes", repeats: 1, warmups: 0 },
  );
  const slowest = Math.max(figures.bushy.seconds, figures.deep.seconds);
  target("time for ten times the nodes", slowest / figures["a tenth"].seconds, "at most", 15);
  target("peak memory, MB", megabytes, "under", 1000);
}
