import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { type SweepOptions, type SweepResult, simulate, sweep } from "coppice";
import { compare, type Sample, target } from "./support/compare.js";
import { newFolder } from "./sweep/folders.js";

const [TRIAL_SECONDS, TRIALS, WARMUP_TRIALS, THREADS] = [0.05, 80, 16, 2];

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
const graph = await pathTaking(TRIAL_SECONDS);

function swept(trials: number, where: Pick<SweepOptions, "workers" | "nats">): Promise<SweepResult> {
  return sweep({ protocol: "election", graphs: graph, trials, seed: 1, ...where, out: newFolder(), report: false });
}

async function warmed(where: Pick<SweepOptions, "workers" | "nats">): Promise<Sample> {
  await swept(WARMUP_TRIALS, where);
  const { succeeded: work, seconds } = await swept(TRIALS, where);
  return { work, seconds };
}

// The same trials can take a tenth longer on one set of threads than on the next, so each sample gets new ones.
async function local(): Promise<Sample> {
  await swept(1, { workers: 1 });
  return warmed({ workers: THREADS });
}

async function throughNats(): Promise<Sample> {
  const worker = spawn(process.execPath, [cli, "worker", "--nats", url, "--workers", String(THREADS)]);
  return warmed({ nats: url }).finally(() => worker.kill() && once(worker, "exit"));
}

const figures = await compare(
  `${TRIALS} elections of 50 ms, on ${graph} and ${THREADS} threads`,
  { local, "through NATS": throughNats },
  { unit: "trials", repeats: 7, warmups: 0 },
);
target("the rate through NATS over the local rate", figures["through NATS"].rate / figures.local.rate, "at least", 0.9);
