import { CoppiceError } from "../../errors.js";
import { shared } from "../../shared-memory.js";
import type { WorkerPool } from "./pool.js";
import type { Thread } from "./thread.js";

/** The threads of one job, borrowed from a pool as they are first asked for. */
export class ThreadLease {
  /** Not zero once it has ended. Work on the calling thread cannot be terminated, so it watches this. */
  readonly ended: Int32Array = shared(Int32Array, 1);
  /** An idle thread collects no garbage, so one that has seen much shared memory must end to let go of it. */
  reusable = true;
  private readonly threads: Thread[] = [];

  constructor(private readonly pool: WorkerPool) {}

  thread(index: number): Thread {
    requireOngoing(this.ended);
    while (this.threads.length <= index) this.threads.push(this.pool.borrow());
    return this.threads[index];
  }

  /** Idle threads go back to the pool and busy ones are stopped, so a failure in one never leaves another waiting. */
  async end(): Promise<void> {
    Atomics.store(this.ended, 0, 1);
    if (!this.reusable) await Promise.all(this.threads.map((thread) => thread.terminate()));
    await this.pool.giveBack(this.threads);
  }
}

export function requireOngoing(ended: Int32Array): void {
  if (Atomics.load(ended, 0) !== 0) throw new CoppiceError("CLOSED", "the job was called off");
}
