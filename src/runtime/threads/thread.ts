import { type ResourceLimits, type TransferListItem, Worker } from "node:worker_threads";
import { transfer, wrap } from "comlink/dist/esm/comlink.mjs";
import nodeEndpoint from "comlink/dist/esm/node-adapter.mjs";
import { CoppiceError, messageOf } from "../../errors.js";
import { ownModule } from "../../own-files.js";
import { unpackError } from "../../packed-error.js";
import type { Call } from "./worker.js";

/** A module's exported functions, as seen from another thread. */
export type RemoteModule<Module> = {
  readonly [Name in keyof Module]: Module[Name] extends (...args: infer Args) => infer Result
    ? (...args: Args) => Promise<Awaited<Result>>
    : never;
};

/** A worker thread. It keeps the process alive only while a call is pending, and no call outlives it. */
export class Thread {
  private readonly worker: Worker;
  private readonly remoteCall: Call;
  private readonly pending = new Set<(error: Error) => void>();
  private failure: Error | undefined;

  constructor(resourceLimits?: ResourceLimits) {
    // The parent's flags are for its own entry point: `--input-type` and the like would stop a worker from starting.
    this.worker = new Worker(ownModule("./worker.js", import.meta.url), { resourceLimits, execArgv: [] });
    this.remoteCall = wrap<Call>(nodeEndpoint(this.worker));
    this.worker.on("error", (cause) => this.fail(`failed: ${messageOf(cause)}`, cause));
    this.worker.on("exit", (status) => this.fail(`exited with status ${status}`));
    this.worker.unref();
  }

  /** Whether the thread is alive with nothing to do. */
  get idle(): boolean {
    return this.failure === undefined && this.pending.size === 0;
  }

  /** `thread.use<typeof import("./job.js")>(url).work(1)` calls `work(1)` on this thread. */
  use<Module>(url: URL): RemoteModule<Module> {
    const get = (_: object, name: string): unknown =>
      name === "then" ? undefined : (...args: unknown[]): Promise<unknown> => this.call(url, name, args);
    return new Proxy({}, { get }) as RemoteModule<Module>;
  }

  call(url: URL, name: string, args: unknown[], transferred: TransferListItem[] = []): Promise<unknown> {
    if (this.failure) return Promise.reject(this.failure);
    return new Promise((resolve, reject) => {
      this.pending.add(reject);
      this.worker.ref();
      this.remoteCall(url.href, name, transfer(args, transferred))
        .finally(() => {
          this.pending.delete(reject);
          if (this.idle) this.worker.unref();
        })
        .then((outcome) => ("error" in outcome ? reject(unpackError(outcome.error)) : resolve(outcome.value)), reject);
    });
  }

  /** Starts loading a module that a call will need. The thread stays idle, and any failure is left for that call. */
  preload(url: URL): void {
    void this.remoteCall(url.href, undefined, []);
  }

  async terminate(): Promise<void> {
    this.fail("was stopped");
    await this.worker.terminate();
  }

  private fail(what: string, cause?: unknown): void {
    this.failure ??= new CoppiceError("WORKER_FAILED", `a worker thread ${what}`, { cause });
    for (const reject of this.pending) reject(this.failure);
    this.pending.clear();
  }
}
