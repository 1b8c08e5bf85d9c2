// Actors in an application: against Erlang and comlink, and at rest. Name workloads to run only those.
import { setTimeout } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { wrap } from "comlink";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import { startActors, WorkerPool } from "coppice";
import type { Add } from "./actors/adder.js";
import { bestRate, compileErlang, runErlang } from "./actors/erlang.js";
import { type Contender, compare, type Sample, target } from "./support/compare.js";

const savina = new URL("./actors/savina.js", import.meta.url);
const adder = new URL("./actors/adder.js", import.meta.url);
const hasErlang = compileErlang("savina");

interface Job {
  readonly actors: number;
  readonly count: number;
  readonly result: number;
  readonly work: number;
  readonly unit?: string;
}

const jobs: Record<string, Job> = {
  pingpong: { actors: 2, count: 400_000, result: 400_000, work: 800_000 },
  ring: { actors: 100, count: 1000_000, result: 1000_000, work: 1000_000 },
  counting: { actors: 1, count: 1000_000, result: 1000_000, work: 1000_000 },
  numbering: { actors: 1, count: 1000_000, result: 1000_000, work: 1000_000 },
  big: { actors: 120, count: 4000, result: 480_000, work: 960_000 },
  chameneos: { actors: 100, count: 200_000, result: 400_000, work: 800_000 },
  forkjoin: { actors: 40_000, count: 0, result: 40_000, work: 40_000, unit: "actors" },
  skynet: { actors: 1000_000, count: 0, result: 499_999_500_000, work: 1111_111, unit: "actors" },
};

async function againstErlang(workload: string): Promise<void> {
  const { actors, count, result, work, unit = "messages" } = jobs[workload];
  const checked = (given: unknown, seconds?: number): Sample => {
    if (given !== result) throw new Error(`${workload} gave ${given}, not ${result}`);
    return { seconds, work };
  };
  const runs = [await startActors(savina, { workers: 1 }), await startActors(savina, { workers: 2 })];
  const [one, two] = runs.map((run) => async () => checked(await run.ask(0, { workload, actors, count })));
  const ours = await compare(workload, { "1 worker": one, "2 workers": two }, { unit, repeats: 5 });
  await Promise.all(runs.map((run) => run.close()));
  if (!hasErlang) return;
  const erlang = (schedulers: number) => (): Sample => {
    const [seconds, given] = runErlang("savina", schedulers, [workload, actors, count]);
    return checked(given, seconds);
  };
  const peers = { "1 scheduler": erlang(1), "2 schedulers": erlang(2) };
  const theirs = await compare("The same in Erlang", peers, { unit, repeats: 3, warmups: 0 });
  target(`${workload}, our best over Erlang's`, bestRate(ours) / bestRate(theirs), "at least", 2);
}

function calling(call: () => Promise<unknown>, inFlight: number, each: number): Contender {
  const caller = async (): Promise<void> => {
    for (let made = 0; made < each; made++) await call();
  };
  return async (): Promise<Sample> => {
    await Promise.all(Array.from({ length: inFlight }, caller));
    return { work: inFlight * each };
  };
}

async function againstComlink(): Promise<void> {
  const run = await startActors(adder);
  const worker = new Worker(adder, { workerData: "comlink" });
  const add = wrap<Add>(nodeEndpoint(worker));
  for (const [inFlight, each, factor] of [
    [1, 5000, 2],
    [100, 200, 10],
  ]) {
    const contenders = {
      ask: calling(() => run.ask(0, { by: 1 }), inFlight, each),
      comlink: calling(() => add({ by: 1 }), inFlight, each),
    };
    const { ask, comlink } = await compare(`Calls, ${inFlight} in flight`, contenders, { unit: "calls" });
    target(`ask over comlink, ${inFlight} in flight`, ask.rate / comlink.rate, "at least", factor);
  }
  await Promise.all([run.close(), worker.terminate()]);
}

async function atRest(): Promise<void> {
  const actors = 1000_000;
  const pool = new WorkerPool();
  const run = await startActors(savina, { workers: 2, pool });
  await run.ask(0, { workload: "sleepers", actors: 100 });
  const before = process.memoryUsage.rss();
  await run.ask(0, { workload: "sleepers", actors });
  await run.idle();
  console.log("A million idle actors");
  target("bytes of resident memory each", (process.memoryUsage.rss() - before) / actors, "under", 300);
  await setTimeout(500);
  const usage = process.cpuUsage();
  await setTimeout(2000);
  const { user, system } = process.cpuUsage(usage);
  target("percent of a core", (user + system) / 2e4, "under", 1);
  await run.close();
  await pool.close();
}

const named = process.argv.slice(2);
for (const part of named.length > 0 ? named : ["rest", "ask", ...Object.keys(jobs)]) {
  await (part === "rest" ? atRest() : part === "ask" ? againstComlink() : againstErlang(part));
}
