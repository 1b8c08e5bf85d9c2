import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { type SweepOptions, simulate, sweep } from "coppice";
import { compare, type Sample, target } from "./support/compare.js";
import { newFolder } from "./sweep/folders.js";

const [TRIAL_SECONDS, TRIALS, THREADS] = [0.05, 100, 2];

/** A path takes time in proportion to the square of its length. */
async function pathTaking(seconds: number): Promise<string> {
  let nodes = 2000;
  for (let attempt = 0; attempt < 6; attempt++) {
    const result = await simulate({ protocol: "election", graph: `path:${nodes}`, seed: 1 });
    nodes = Math.round(nodes * Math.sqrt(seconds / result.seconds.run));
  }
  return `path:${nodes}`;
}

const { startNats } = await import(new URL("../../test/support/nats.js", import.meta.url).href);
const { url } = await startNats();
const cli = fileURLToPath(import.meta.resolve("#internal/cli/main"));
const worker = spawn(process.execPath, [cli, "worker", "--nats", url, "--workers", String(THREADS)]);
try {
  await once(worker.stderr, "data");
  const graph = await pathTaking(TRIAL_SECONDS);
  const swept = async (where: Pick<SweepOptions, "workers" | "nats">): Promise<Sample> => {
    const grid = { protocol: "election", graphs: graph, trials: TRIALS, seed: 1 };
    return { work: (await sweep({ ...grid, ...where, out: newFolder(), report: false })).succeeded };
  };
  const figures = await compare(
    `${TRIALS} elections of 50 ms, on ${graph} and ${THREADS} threads`,
    { local: () => swept({ workers: THREADS }), "through NATS": () => swept({ nats: url }) },
    { unit: "trials", repeats: 3, warmups: 1 },
  );
  target(
    "the rate through NATS over the local rate",
    figures["through NATS"].rate / figures.local.rate,
    "at least",
    0.9,
  );
} finally {
  worker.kill();
}
