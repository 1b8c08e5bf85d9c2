import { Piscina } from "piscina";
import { CoppiceError, messageOf } from "../../errors.js";
import { ownModule } from "../../own-files.js";
import { unpackError } from "../../packed-error.js";
import type { Outcome } from "../../runtime/threads/outcome.js";
import type { ModulePaths } from "./code.js";
import type { Tasks } from "./tasks.js";

const KEEP_WARM_MS = 30_000;

let spare: { readonly pool: TrialPool; readonly timer: NodeJS.Timeout } | undefined;

/** Threads for independent trials. Idle ones never keep the process alive. */
export class TrialPool {
  private readonly piscina: Piscina;
  private pending = 0;
  private closed = false;

  private constructor(
    readonly threads: number,
    readonly paths: ModulePaths,
  ) {
    const filename = ownModule("./tasks.js", import.meta.url).href;
    const size = { minThreads: threads, maxThreads: threads, maxQueue: Number.POSITIVE_INFINITY };
    // The parent's flags are for its own entry point.
    this.piscina = new Piscina({ filename, name: "perform", ...size, execArgv: [], recordTiming: false });
    // Only an idle thread's failure comes this way, and piscina replaces the thread.
    this.piscina.on("error", () => {});
  }

  /** The last sweep's warm threads, if they are as many and have the same code: a thread cannot unload a module. */
  static take(threads: number, paths: ModulePaths): TrialPool {
    const warm = TrialPool.unshelve();
    if (warm?.threads === threads && JSON.stringify(warm.paths) === JSON.stringify(paths)) return warm;
    void warm?.close();
    return new TrialPool(threads, paths);
  }

  private static unshelve(): TrialPool | undefined {
    const pool = spare?.pool;
    clearTimeout(spare?.timer);
    spare = undefined;
    return pool;
  }

  /** Rejects with `WORKER_FAILED` if the thread dies. An abort stops the thread, and another takes its place. */
  async run<Name extends keyof Tasks>(
    name: Name,
    args: Parameters<Tasks[Name]>,
    signal?: AbortSignal,
  ): Promise<Awaited<ReturnType<Tasks[Name]>>> {
    this.pending++;
    const outcome: Outcome = await this.piscina
      .run([name, ...args], { signal })
      .catch((cause: unknown) => {
        if (this.closed || signal?.aborted) throw new CoppiceError("CLOSED", "the trials were stopped");
        throw new CoppiceError("WORKER_FAILED", `its thread died: ${messageOf(cause)}`, { cause });
      })
      .finally(() => this.pending--);
    if ("error" in outcome) throw unpackError(outcome.error);
    return outcome.value as Awaited<ReturnType<Tasks[Name]>>;
  }

  /** Keeps the threads warm for a while, unless some are still at work. */
  async release(): Promise<void> {
    if (this.pending > 0 || this.closed) return this.close();
    void TrialPool.unshelve()?.close();
    spare = { pool: this, timer: setTimeout(() => TrialPool.unshelve()?.close(), KEEP_WARM_MS).unref() };
  }

  async close(): Promise<void> {
    if (this.closed) return;
    this.closed = true;
    await this.piscina.destroy();
  }
}
