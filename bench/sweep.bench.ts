import { type SweepResult, sweep } from "coppice";
import { generateGraph } from "#internal/graph/generators";
import { loadPolicy, loadProtocol } from "#internal/runtime/definitions";
import { simulateGraph } from "#internal/runtime/rules/simulate";
import { compare, type Sample, target } from "./support/compare.js";
import { newFolder } from "./sweep/folders.js";

const [GRAPH, TRIALS] = ["random:100", 10_000];
const [election, fifo] = await Promise.all([loadProtocol("election"), loadPolicy("fifo")]);

/** No check of the graph, no budget, no row and no statistics. */
async function bareLoop(): Promise<Sample> {
  for (let seed = 0; seed < TRIALS; seed++) {
    if (!(await simulateGraph(election, fifo, generateGraph(GRAPH, seed), { seed })).converged)
      throw new Error("no leader");
  }
  return { work: TRIALS };
}

let warmWorkers = 0;

async function swept(workers: number): Promise<Sample> {
  const grid = { protocol: "election", graphs: GRAPH, trials: TRIALS, seed: 1 };
  const once = (): Promise<SweepResult> => sweep({ ...grid, workers, out: newFolder(), report: false });
  // Only the last pool stays warm, so a change of size has to be warmed up here.
  for (let warmup = 0; warmWorkers !== workers && warmup < 2; warmup++) await once();
  warmWorkers = workers;
  const began = performance.now();
  return { work: (await once()).succeeded, seconds: (performance.now() - began) / 1000 };
}

bareLoop();
const figures = await compare(
  `${TRIALS} elections on ${GRAPH}, on a warm pool and without the report`,
  { "bare loop": bareLoop, "one worker": () => swept(1), "two workers": () => swept(2) },
  { unit: "trials", repeats: 7, warmups: 0 },
);
target(
  "one worker's time over the loop's",
  figures["one worker"].seconds / figures["bare loop"].seconds,
  "at most",
  1.5,
);
target("two workers' rate over one's", figures["two workers"].rate / figures["one worker"].rate, "at least", 1.8);
