// Exhaustive checks of the election beside SPIN. Arguments, such as `kary:7,2`, replace the trees.
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { loadGraph, verify } from "coppice";
import { type Contender, compare, target } from "./support/compare.js";
import { peakBytesOf } from "./verify/memory.js";
import { spinIsInstalled } from "./verify/pan.js";
import { spinChecker } from "./verify/spin.js";

const peakBytes = (graph: string): number => peakBytesOf("verify", { protocol: "election", graph, seed: 1 });

const cli = fileURLToPath(import.meta.resolve("#internal/cli/main"));
if (!spinIsInstalled) console.log("To compare with SPIN: apt-get install spin gcc");
const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const emptyBytes = peakBytes("path:3");
for (const spec of process.argv.length > 2 ? process.argv.slice(2) : ["path:7", "star:7", "broom:7,3", "path:8"]) {
  const graph = await loadGraph(spec, { seed: 1 });
  const ours =
    (workers?: number): Contender =>
    async () => ({ work: (await verify({ protocol: "election", graph, workers })).states });
  const large = graph.nodes > 7;
  const method = { unit: "states", repeats: large ? 1 : 5, warmups: large ? 0 : 1 };
  const command: Contender = () => {
    const args = [cli, "verify", "election", "--graph", spec, "--seed", "1", "--json"];
    return { work: JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8" })).states };
  };
  const contenders = { coppice: ours(), "on one thread": ours(1), "a cold command": command };
  const { coppice, "a cold command": cold } = await compare(`Every start of ${spec}`, contenders, method);
  if (spinIsInstalled) {
    const once = { ...method, repeats: large ? 1 : 3, warmups: 0 };
    const { spin } = await compare(`The same in SPIN`, { spin: spinChecker(graph, folder) }, once);
    target(`states/s over SPIN's, ${spec}`, coppice.rate / spin.rate, "at least", 10);
    target(`a cold command's over SPIN's search, ${spec}`, cold.rate / spin.rate, "at least", 10);
  }
  if (!large) continue;
  const states = (graph.nodes + 1) ** graph.nodes;
  target(`bytes a state, ${spec}`, (peakBytes(spec) - emptyBytes) / states, "at most", 4);
}
rmSync(folder, { recursive: true });
