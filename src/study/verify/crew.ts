import { availableParallelism } from "node:os";
import { CoppiceError, checkInteger } from "../../errors.js";
import type { Protocol } from "../../model/protocol.js";
import type { Source } from "../../runtime/rules/definitions.js";
import { defaultPool, MAX_WORKERS, type WorkerPool } from "../../runtime/threads/pool.js";
import type { RemoteModule, Thread } from "../../runtime/threads/thread.js";
import { shared } from "../../shared-memory.js";
import type { StudyOptions } from "./options.js";
import { GAUGES, type Shift } from "./shift.js";

type CrewOptions = Pick<StudyOptions, "workers" | "pool" | "signal">;

const REPORT_MS = 100;

/** The threads that run one module's jobs. A definition cannot cross threads, so its jobs run on the caller's. */
export class Crew<Jobs> {
  readonly size: number;
  /** An idle thread collects no garbage, so one that has seen much shared memory must end to let go of it. */
  burdened = false;
  private readonly url: URL;
  private readonly local: RemoteModule<Jobs> | undefined;
  private readonly pool: WorkerPool;
  private readonly threads: Thread[] = [];
  private readonly dismissed = shared(Int32Array, 1);

  private constructor(url: URL, local: RemoteModule<Jobs> | undefined, { workers, pool }: CrewOptions) {
    this.url = url;
    this.local = local;
    this.pool = pool ?? defaultPool;
    this.size = checkInteger("workers", workers ?? (local ? 1 : availableParallelism()), 1, MAX_WORKERS);
    if (local && this.size > 1) {
      throw new CoppiceError("USAGE", "a definition cannot be sent to other threads: give its module's path instead");
    }
  }

  static async run<Jobs, Result>(
    url: URL,
    protocol: Source<Protocol>,
    options: CrewOptions,
    work: (crew: Crew<Jobs>) => Promise<Result>,
  ): Promise<Result> {
    const crew = new Crew<Jobs>(url, typeof protocol === "string" ? undefined : await import(url.href), options);
    const { signal } = options;
    signal?.throwIfAborted();
    let abort = (): void => {};
    try {
      return await new Promise((resolve, reject) => {
        abort = (): void => reject(signal?.reason);
        signal?.addEventListener("abort", abort);
        work(crew).then(resolve, reject);
      });
    } finally {
      signal?.removeEventListener("abort", abort);
      await crew.dismiss();
    }
  }

  lane(lane: number): RemoteModule<Jobs> {
    if (this.dismissed[0] !== 0) throw new CoppiceError("CLOSED", "the job was called off");
    if (this.local) return this.local;
    this.threads[lane] ??= this.pool.borrow();
    return this.threads[lane].use<Jobs>(this.url);
  }

  /** Runs a job on several lanes at once. `report` gets each lane's gauges, while it runs and at its end. */
  async together<Result>(
    lanes: number,
    job: (jobs: RemoteModule<Jobs>, shift: Shift) => Promise<Result>,
    report: (gauges: readonly Float64Array[]) => void,
  ): Promise<Result[]> {
    const gauges = shared(Float64Array, lanes * GAUGES);
    const common = { lanes, gauges, tickets: shared(Int32Array, 1), dismissed: this.dismissed };
    const byLane = Array.from({ length: lanes }, (_, lane) => gauges.subarray(lane * GAUGES, (lane + 1) * GAUGES));
    const all = Promise.all(byLane.map((_, lane) => job(this.lane(lane), { ...common, lane })));
    for (;;) {
      let timer: NodeJS.Timeout | undefined;
      const tick = new Promise<undefined>((resolve) => {
        timer = setTimeout(resolve, REPORT_MS, undefined);
      });
      const results = await Promise.race([all, tick]).finally(() => clearTimeout(timer));
      if (this.dismissed[0] === 0) report(byLane);
      if (results) return results;
    }
  }

  private async dismiss(): Promise<void> {
    Atomics.store(this.dismissed, 0, 1);
    if (this.burdened) await Promise.all(this.threads.map((thread) => thread.terminate()));
    await this.pool.giveBack(this.threads);
  }
}
