import type { Draft } from "../../draft.js";
import { ownModule } from "../../own-files.js";
import { shared } from "../../shared-memory.js";
import type { Crew } from "../threads/crew.js";
import type { RemoteModule } from "../threads/thread.js";
import { type Move, runInfo } from "../trace/format.js";
import { planRecording, type Recording } from "../trace/recording.js";
import type { Definitions, Outline } from "./jobs.js";
import type { Leg, ShardReport } from "./leg.js";
import type { Job } from "./options.js";
import type { World } from "./world.js";

type Scribe = RemoteModule<typeof import("../trace/scribe.js")>;

/** A run's threads: one for each shard, the first of which also does the work between legs, and one for the trace. */
export class Team {
  scribe: Scribe | undefined;
  private readonly crew: Crew;
  private readonly definitions: Definitions;
  private readonly tickets = shared(BigInt64Array, 1);
  private readonly jobsUrl = ownModule("./jobs.js", import.meta.url);

  constructor(crew: Crew, { protocol, policy, policyParams, network }: Job) {
    this.crew = crew;
    this.definitions = { protocol, policy, policyParams, network };
  }

  worker(index: number): RemoteModule<typeof import("./jobs.js")> {
    return this.crew.thread(index).use(this.jobsUrl);
  }

  get faults(): RemoteModule<typeof import("./faults.js")> {
    return this.crew.thread(0).use(ownModule("./faults.js", import.meta.url));
  }

  get stateFile(): RemoteModule<typeof import("./state-file.js")> {
    return this.crew.thread(0).use(ownModule("./state-file.js", import.meta.url));
  }

  getReady(workers: number): Promise<unknown> {
    return Promise.all(Array.from({ length: workers }, (_, index) => this.worker(index).getReady(this.definitions)));
  }

  async openTrace(draft: Draft | undefined, world: World, { policy, assumptions }: Outline): Promise<void> {
    const workers = world.bounds.length - 1;
    const scribe: Scribe = this.crew.thread(workers).use(ownModule("../trace/scribe.js", import.meta.url));
    await scribe.open(draft, this.definitions.protocol, world, runInfo(policy, workers, assumptions));
    this.scribe = scribe;
  }

  async record({ bounds, setup }: World): Promise<Recording | undefined> {
    if (!this.scribe) return undefined;
    const recording = planRecording(bounds.length - 1, this.tickets);
    await this.scribe.follow(recording, setup.width);
    return recording;
  }

  async runLeg(leg: Leg, onMove: ((move: Move) => void) | undefined): Promise<ShardReport[]> {
    const shards = Array.from({ length: leg.router.shards }, (_, shard) =>
      this.worker(shard).runShard(this.definitions, leg, shard),
    );
    return (await Promise.all([Promise.all(shards), this.writeMoves(onMove)]))[0];
  }

  private async writeMoves(onMove: ((move: Move) => void) | undefined): Promise<void> {
    for (let done = false; this.scribe && !done; ) {
      const batch = await this.scribe.pump(onMove !== undefined);
      for (const line of batch.lines) onMove?.(JSON.parse(line));
      done = batch.done;
    }
  }
}
