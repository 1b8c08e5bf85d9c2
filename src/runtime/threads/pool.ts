import { availableParallelism } from "node:os";
import { CoppiceError, checkInteger, usage } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import { Thread } from "./thread.js";

/** A thread costs about 8 MB, so this many take 8 GB. */
export const MAX_WORKERS = 1024;

export interface PoolOptions {
  /** How many idle threads to keep warm. Default: the number of cores, plus one for traces. */
  readonly keep?: number;
  /** Each thread's heap limit. Default: Node's. */
  readonly heapMb?: number;
}

/** V8's flags are the whole process's, and override what a thread is given. */
function requireHeapLimit(heapMb: number): void {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(" ");
  const given = flags.matchAll(/-max[-_](?:old[-_]space|heap)[-_]size(?:[-_]percentage)?[= ]"?(\d+)/g);
  const [flag, size] = [...given].at(-1) ?? [];
  if (!flag || Number(size) === 0 || (Number(size) === heapMb && flag.includes("old") && !flag.includes("percent")))
    return;
  const problem = `heapMb cannot hold, since Node was started with -${flag}, which sets the limit of every thread`;
  usage(`${problem}: leave out one of the two, and look in NODE_OPTIONS too`);
}

/** Warm threads that runs borrow. Idle ones never keep the process alive. */
export class WorkerPool {
  private readonly spare: Thread[] = [];
  private readonly lent = new Set<Thread>();
  private readonly keep: number;
  private readonly heapMb: number | undefined;
  private closed = false;

  constructor(options: PoolOptions = {}) {
    checkKnown("WorkerPool", options, ["keep", "heapMb"]);
    const { keep = availableParallelism() + 1, heapMb } = options;
    this.keep = checkInteger("keep", keep, 0);
    this.heapMb = heapMb === undefined ? undefined : checkInteger("heapMb", heapMb, 1);
    if (heapMb !== undefined) requireHeapLimit(heapMb);
  }

  /** @internal */
  borrow(): Thread {
    if (this.closed) throw new CoppiceError("CLOSED", "the worker pool is closed");
    let thread = this.spare.pop();
    while (thread && !thread.idle) thread = this.spare.pop();
    thread ??= new Thread({ maxOldGenerationSizeMb: this.heapMb });
    this.lent.add(thread);
    return thread;
  }

  /**
   * Has the next thread to be lent start loading these modules.
   * @internal
   */
  warm(modules: readonly URL[]): void {
    const thread = this.borrow();
    for (const url of modules) thread.preload(url);
    void this.giveBack([thread]);
  }

  /**
   * Takes threads back and stops those still at work. The first is the next to be lent, so each keeps its warm role.
   * @internal
   */
  async giveBack(threads: readonly Thread[]): Promise<void> {
    const room = this.closed ? 0 : this.keep - this.spare.length;
    const kept = threads.filter((thread) => thread.idle).slice(0, room);
    for (const thread of threads) this.lent.delete(thread);
    this.spare.push(...kept.reverse());
    await Promise.all(threads.filter((thread) => !kept.includes(thread)).map((thread) => thread.terminate()));
  }

  /** Stops every thread. Runs that still use the pool reject. */
  async close(): Promise<void> {
    this.closed = true;
    await this.giveBack([...this.spare.splice(0), ...this.lent]);
  }
}

/** Serves every run that names no pool. */
export const defaultPool: WorkerPool = new WorkerPool();
