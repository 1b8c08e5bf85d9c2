import { ownModule } from "../../own-files.js";
import { shared } from "../../shared-memory.js";
import type { RemoteModule, Thread } from "../threads/thread.js";
import type { Move } from "../trace/format.js";
import { planRecording, type Recording } from "../trace/recording.js";
import type { ShardedSystem } from "./sharded-system.js";

/** Drives the thread that merges the shards' moves, for the trace and for listeners. */
export class Tracer {
  readonly traceWorker: RemoteModule<typeof import("../trace/trace-worker.js")>;
  private readonly tickets = shared(BigInt64Array, 1);

  constructor(thread: Thread) {
    this.traceWorker = thread.use(ownModule("../trace/trace-worker.js", import.meta.url));
  }

  async record({ bounds }: ShardedSystem): Promise<Recording> {
    const recording = planRecording(bounds.length - 1, this.tickets);
    await this.traceWorker.follow(recording);
    return recording;
  }

  async writeMoves(onMove: ((move: Move) => void) | undefined): Promise<void> {
    for (let done = false; !done; ) {
      const batch = await this.traceWorker.pump(onMove !== undefined);
      for (const line of batch.lines) onMove?.(JSON.parse(line));
      done = batch.done;
    }
  }
}
