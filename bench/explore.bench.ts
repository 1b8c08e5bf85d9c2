// Every interleaving of message actors, beside SPIN on the same protocols. Both use one thread.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { explore } from "coppice";
import { compare, target } from "./support/compare.js";
import { raftModel, ringModel } from "./verify/actor-models.js";
import { peakBytesOf } from "./verify/memory.js";
import { compilePan, spinIsInstalled } from "./verify/pan.js";

const raft = join(import.meta.dirname, "../../examples/raft-election.ts");
const ring = join(import.meta.dirname, "verify/ring-election.js");
const faults = { drops: 2, duplicates: 1, crashes: 2 };
const RING_NODES = 10;
const cases = [
  {
    name: "Raft's election with five faults",
    options: { actor: raft, graph: "clique:3", ...faults },
    model: raftModel(3, faults),
  },
  { name: "a ring's election", options: { actor: ring, graph: `ring:${RING_NODES}` }, model: ringModel(RING_NODES) },
];

if (!spinIsInstalled) console.log("To compare with SPIN: apt-get install spin gcc");
const folder = mkdtempSync(join(tmpdir(), "coppice-"));
const emptyBytes = peakBytesOf("explore", { actor: ring, graph: "ring:3" });
for (const { name, options, model } of cases) {
  const method = { unit: "states", repeats: 3, warmups: 0 };
  let states = 0;
  const ours = async (): Promise<{ work: number }> => {
    const result = await explore(options);
    if (!result.holds) throw new Error(`${name} does not hold`);
    states = result.states;
    return { work: states };
  };
  const { coppice } = await compare(`Every interleaving of ${name}`, { coppice: ours }, method);
  if (spinIsInstalled) {
    const pan = compilePan(model, folder, states, ["-DNOREDUCE"]);
    const { spin } = await compare("The same in SPIN", { spin: pan }, method);
    // The two differ only in how they start.
    const stored = spin.rate * spin.seconds;
    if (Math.abs(stored - states) > 20) throw new Error(`SPIN has ${stored} states, not ${states}`);
    target(`states/s over SPIN's, ${states.toLocaleString("en")} states`, coppice.rate / spin.rate, "at least", 2);
  }
  target("bytes a state", (peakBytesOf("explore", options) - emptyBytes) / states, "under", 64);
}
rmSync(folder, { recursive: true });
