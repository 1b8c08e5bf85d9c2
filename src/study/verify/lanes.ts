import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { type Draft, withDraft } from "../../draft.js";
import { CoppiceError, checkInteger } from "../../errors.js";
import type { Protocol } from "../../model/protocol.js";
import { chooseSeed } from "../../random.js";
import { isModulePath, type PinnedModule, pinModule } from "../../runtime/modules.js";
import type { Source } from "../../runtime/rules/definitions.js";
import { requireDistinctFiles } from "../../runtime/rules/job.js";
import type { ProblemOptions } from "../../runtime/rules/problem.js";
import { type Crew, withCrew } from "../../runtime/threads/crew.js";
import { MAX_WORKERS } from "../../runtime/threads/pool.js";
import type { RemoteModule, Thread } from "../../runtime/threads/thread.js";
import { shared } from "../../shared-memory.js";
import type { StudyOptions } from "./options.js";
import { GAUGES, type Shift } from "./shift.js";

/** The options that say what to study, in a form that reaches other threads. */
export interface Subject extends ProblemOptions, Pick<StudyOptions, "policy" | "allowAdjacent"> {
  readonly protocol: Source<Protocol> | PinnedModule;
  readonly seed: number;
}

/** The options that every study has, besides those that give it a graph. */
export const STUDY_OPTIONS = [
  "protocol",
  "params",
  "seed",
  "policy",
  "allowAdjacent",
  "trace",
  "workers",
  "pool",
  "signal",
] as const;
export const GRAPH_OPTIONS = ["graph", "format", "spanningTree", "constants"] as const;

const REPORT_MS = 100;

/** The threads that run one module's jobs. A definition cannot cross threads, so its jobs run on the caller's. */
export class Lanes<Jobs> {
  readonly count: number;
  /** An idle thread collects no garbage, so one that has seen much shared memory must end to let go of it. */
  burdened = false;
  private readonly url: URL;
  private readonly crew: Crew;
  private readonly local: RemoteModule<Jobs> | undefined;
  private readonly threads: Thread[] = [];
  private readonly dismissed = shared(Int32Array, 1);

  constructor(url: URL, crew: Crew, local: RemoteModule<Jobs> | undefined, workers: number | undefined) {
    this.url = url;
    this.crew = crew;
    this.local = local;
    this.count = checkInteger("the number of workers", workers ?? (local ? 1 : availableParallelism()), 1, MAX_WORKERS);
    if (local && this.count > 1) {
      throw new CoppiceError("USAGE", "a definition cannot be sent to workers: give its module's path instead");
    }
  }

  lane(lane: number): RemoteModule<Jobs> {
    if (this.dismissed[0] !== 0) throw new CoppiceError("CLOSED", "the job was called off");
    if (this.local) return this.local;
    this.threads[lane] = this.crew.thread(lane);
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

  /** Stops a job on the calling thread, which cannot be terminated. */
  dismiss(): void {
    Atomics.store(this.dismissed, 0, 1);
  }

  async unburden(): Promise<void> {
    if (this.burdened) await Promise.all(this.threads.map((thread) => thread.terminate()));
  }
}

function portable<Other>(source: URL | Other): string | Other {
  return source instanceof URL ? fileURLToPath(source) : source;
}

/** Runs `work` with lanes for the jobs at `url`, and with a draft of the trace if one is wanted. */
export function study<Jobs, Result>(
  url: URL,
  options: StudyOptions,
  work: (lanes: Lanes<Jobs>, subject: Subject, draft: Draft | undefined) => Promise<Result>,
): Promise<Result> {
  const { format, spanningTree, params, constants, policy, allowAdjacent, trace } = options;
  const [protocol, graph, seed] = [portable(options.protocol), portable(options.graph), chooseSeed(options.seed)];
  const pinned = typeof protocol === "string" && isModulePath(protocol) ? pinModule(protocol) : protocol;
  const subject = { protocol: pinned, graph, seed, format, spanningTree, params, constants, policy, allowAdjacent };
  requireDistinctFiles([trace], [protocol, graph]);
  return withDraft(trace, async (draft) => {
    const local = typeof protocol === "string" ? undefined : await import(url.href);
    let lanes: Lanes<Jobs> | undefined;
    return withCrew(options, (crew) => {
      lanes = new Lanes(url, crew, local, options.workers);
      // After an abort, the threads are no longer ours to end.
      return work(lanes, subject, draft).finally(() => options.signal?.aborted || lanes?.unburden());
    }).finally(() => lanes?.dismiss());
  });
}
