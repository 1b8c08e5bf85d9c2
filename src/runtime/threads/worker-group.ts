// The one way to run a job on threads: the exports of a module are called on a group of workers.

import { availableParallelism } from "node:os";
import { checkInteger, usage } from "../../errors.js";
import { shared } from "../../shared-memory.js";
import { GAUGES, type JobSlice } from "./job-slice.js";
import { defaultPool, MAX_WORKERS, type WorkerPool } from "./pool.js";
import type { RemoteModule } from "./thread.js";
import { requireOngoing, ThreadLease } from "./thread-lease.js";

export interface GroupOptions {
  readonly pool?: WorkerPool;
  readonly signal?: AbortSignal;
  /** The job has a definition, which cannot cross threads, so the calling thread is its only worker. */
  readonly local?: boolean;
}

const REPORT_MS = 100;

/** How many workers a job that scales with them gets. */
export function workerCount(wanted: number | undefined, local: boolean): number {
  const count = checkInteger("the number of workers", wanted ?? (local ? 1 : availableParallelism()), 1, MAX_WORKERS);
  if (!local || count === 1) return count;
  usage("a definition cannot be sent to workers: give its module's path instead");
}

export class WorkerGroup<Jobs> {
  constructor(
    readonly lease: ThreadLease,
    private readonly url: URL,
    private readonly local: RemoteModule<Jobs> | undefined,
  ) {}

  worker(index: number): RemoteModule<Jobs> {
    requireOngoing(this.lease.ended);
    return this.local ?? this.lease.thread(index).use(this.url);
  }

  /** Has the workers after the first start up, without waiting for them. */
  warm(workers: number): void {
    for (let index = 1; index < workers; index++) this.lease.thread(index).preload(this.url);
  }

  /** Runs a job on the first few workers at once. `report` gets each one's gauges, while it runs and at its end. */
  async together<Result>(
    workers: number,
    job: (jobs: RemoteModule<Jobs>, slice: JobSlice) => Promise<Result>,
    report?: (gauges: readonly Float64Array[]) => void,
  ): Promise<Result[]> {
    const { ended } = this.lease;
    const gauges = shared(Float64Array, workers * GAUGES);
    const common = { workers, gauges, tickets: shared(Int32Array, 1), ended };
    const byWorker = Array.from({ length: workers }, (_, at) => gauges.subarray(at * GAUGES, (at + 1) * GAUGES));
    const all = Promise.all(byWorker.map((_, worker) => job(this.worker(worker), { ...common, worker })));
    if (!report) return all;
    for (;;) {
      let timer: NodeJS.Timeout | undefined;
      const tick = new Promise<undefined>((resolve) => {
        timer = setTimeout(resolve, REPORT_MS, undefined);
      });
      const results = await Promise.race([all, tick]).finally(() => clearTimeout(timer));
      if (ended[0] === 0) report(byWorker);
      if (results) return results;
    }
  }
}

/** Runs `work` with workers for the module at `url`, and lets go of them when it ends. An abort rejects with its reason. */
export async function withWorkers<Jobs, Result>(
  url: URL,
  { pool = defaultPool, signal, local }: GroupOptions,
  work: (group: WorkerGroup<Jobs>) => Promise<Result>,
): Promise<Result> {
  const jobs = local ? await import(url.href) : undefined;
  signal?.throwIfAborted();
  const lease = new ThreadLease(pool);
  let onAbort = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    onAbort = (): void => reject(signal?.reason);
  });
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work(new WorkerGroup<Jobs>(lease, url, jobs)), aborted]);
  } finally {
    signal?.removeEventListener("abort", onAbort);
    await lease.end();
  }
}
