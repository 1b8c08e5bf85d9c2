import { defaultPool, type WorkerPool } from "./pool.js";
import type { Thread } from "./thread.js";

/** The threads of one job, borrowed as they are first asked for. */
export interface Crew {
  thread(index: number): Thread;
}

/**
 * Runs `work` with a crew. When it ends, for any reason, idle threads go back to the pool and busy ones are stopped,
 * so a failure in one thread never leaves another waiting for it. An abort rejects with the signal's reason.
 */
export async function withCrew<Result>(
  { pool = defaultPool, signal }: { readonly pool?: WorkerPool; readonly signal?: AbortSignal },
  work: (crew: Crew) => Promise<Result>,
): Promise<Result> {
  const threads: Thread[] = [];
  let over = false;
  const thread = (index: number): Thread => {
    if (over) throw new Error("the job has ended");
    while (threads.length <= index) threads.push(pool.borrow());
    return threads[index];
  };
  signal?.throwIfAborted();
  let onAbort = (): void => {};
  const aborted = new Promise<never>((_, reject) => {
    onAbort = (): void => reject(signal?.reason);
  });
  signal?.addEventListener("abort", onAbort);
  try {
    return await Promise.race([work({ thread }), aborted]);
  } finally {
    over = true;
    signal?.removeEventListener("abort", onAbort);
    await pool.giveBack(threads);
  }
}
