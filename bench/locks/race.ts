import { fork } from "node:child_process";
import { once } from "node:events";
import { Worker } from "node:worker_threads";
import type { Sample } from "../support/compare.js";
import type { Job, Order, Side } from "./racer.js";

const racerUrl = new URL("./racer.js", import.meta.url);
const HEAD_START_MS = 15;

export interface Racer {
  obey(order: Order): Promise<number>;
  stop(): unknown;
}

export function threadRacer(): Racer {
  const worker = new Worker(racerUrl);
  return {
    async obey(order: Order): Promise<number> {
      worker.postMessage(order);
      return (await once(worker, "message"))[0];
    },
    stop: (): unknown => worker.terminate(),
  };
}

export function processRacer(): Racer {
  const child = fork(racerUrl);
  return {
    async obey(order: Order): Promise<number> {
      child.send(order);
      return (await once(child, "message"))[0];
    },
    stop: (): unknown => child.kill(),
  };
}

/** All start together, and the time runs until the last has finished. `shares` collects the least share of an even split. */
export async function race(
  racers: readonly Racer[],
  side: Side,
  job: Job,
  forMs: number,
  shares?: number[],
): Promise<Sample> {
  const from = Date.now() + HEAD_START_MS;
  const grants = await Promise.all(racers.map((racer) => racer.obey({ side, job, from, to: from + forMs })));
  const work = grants.reduce((sum, count) => sum + count);
  shares?.push((Math.min(...grants) * racers.length) / work);
  return { seconds: (Date.now() - from) / 1000, work };
}
