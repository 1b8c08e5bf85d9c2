import type { EventEmitter } from "eventemitter3";
import { type Draft, withDraft } from "../../draft.js";
import { CoppiceError } from "../../errors.js";
import { ownModule } from "../../own-files.js";
import { clockSeconds } from "../clock.js";
import type { RemoteModule } from "../threads/thread.js";
import { type WorkerGroup, withWorkers } from "../threads/worker-group.js";
import { type Move, runInfo } from "../trace/format.js";
import { Course, type Injection, type Stage } from "./course.js";
import type { Fault } from "./fault-kinds.js";
import type { Damage } from "./faults.js";
import { jobOf } from "./job.js";
import type { Definitions, Outline } from "./jobs.js";
import type { Job, RunEvents, RunOptions, RunResult } from "./options.js";
import { withStates } from "./result.js";
import { movesSoFar, pauseSegment, planSegment, type RunSegment, type SegmentOptions } from "./segment.js";
import type { ShardedSystem } from "./sharded-system.js";
import type { Spread } from "./spread.js";
import type { ShardReport } from "./summary.js";
import { Tracer } from "./tracer.js";
import type { Verdict } from "./verdict.js";

type Jobs = typeof import("./jobs.js");

const PROGRESS_MS = 100;

/** Leads a run from the caller's thread: it loads the system, and has threads do the work of its course. */
export class RunCoordinator implements Stage {
  private readonly options: RunOptions;
  private readonly job: Job;
  private readonly events: EventEmitter<RunEvents>;
  /** Shared with the handle, which adds to it. */
  readonly injected: Injection[];
  private readonly definitions: Definitions;
  /** One worker for each shard, the first of which also does the work between segments, and one for the trace. */
  private group!: WorkerGroup<Jobs>;
  private tracer: Tracer | undefined;
  private course!: Course;
  private outline!: Outline;
  private segment: RunSegment | undefined;

  constructor(options: RunOptions, events: EventEmitter<RunEvents>, injected: Injection[]) {
    this.options = options;
    this.job = jobOf(options);
    const { protocol, policy, policyParams, network } = this.job;
    this.definitions = { protocol, policy, policyParams, network };
    this.events = events;
    this.injected = injected;
  }

  start(): Promise<RunResult> {
    const { out, trace } = this.options;
    return withDraft(out, (outDraft) =>
      withDraft(trace, (traceDraft) => this.onWorkers(() => this.conduct(outDraft, traceDraft))),
    );
  }

  /** Applies the faults that were injected after the run had ended. */
  resume(): Promise<void> {
    if (this.options.trace !== undefined) {
      throw new CoppiceError(
        "CLOSED",
        "the run's trace is closed: inject before it ends, or give the fault in the faults option",
      );
    }
    return this.onWorkers(async () => {
      await this.openTrace(undefined);
      await this.course.applyFaults();
    });
  }

  pause(): void {
    if (this.segment) pauseSegment(this.segment);
  }

  private onWorkers<Result>(work: () => Promise<Result>): Promise<Result> {
    const { pool, signal } = this.options;
    return withWorkers<Jobs, Result>(ownModule("./jobs.js", import.meta.url), { pool, signal }, (group) => {
      this.group = group;
      this.tracer = undefined;
      return work();
    });
  }

  private onFirstWorker<Module>(path: string): RemoteModule<Module> {
    return this.group.lease.thread(0).use(ownModule(path, import.meta.url));
  }

  private get faults(): RemoteModule<typeof import("./faults.js")> {
    return this.onFirstWorker("./faults.js");
  }

  private async conduct(out: Draft | undefined, trace: Draft | undefined): Promise<RunResult> {
    const { job } = this;
    const began = clockSeconds();
    const { graph, workers, seconds: graphSeconds } = await this.group.worker(0).load(job);
    const [prepared] = await Promise.all([
      this.group.worker(0).prepare(job, graph, workers),
      this.group.together(workers, (jobs) => jobs.getReady(this.definitions)),
    ]);
    const { outline } = prepared;
    const course = new Course(this, prepared.sharded, job);
    this.outline = outline;
    this.course = course;
    await this.openTrace(trace);
    await course.run();

    const { sharded, total } = course;
    await this.tracer?.traceWorker.finish({ converged: total.converged, cycleLength: total.cycleLength });
    if (out)
      await this.onFirstWorker<typeof import("./state-file.js")>("./state-file.js").writeState(
        out,
        job.protocol,
        sharded,
      );
    const { params, seed, layout } = sharded.setup;
    const facts = {
      protocol: outline.name,
      policy: outline.policy,
      ...outline.assumptions,
      params,
      seed,
      nodes: layout.nodes,
      cutEdges: sharded.cut.length / 2,
      ...(outline.serial && { serial: outline.serial }),
    };
    const load = graphSeconds + prepared.seconds;
    const seconds = { load, prepare: course.began - began - load, run: course.seconds };
    return withStates({ ...facts, ...total, seconds, ...course.aftermath }, sharded);
  }

  private async openTrace(draft: Draft | undefined): Promise<void> {
    if (!draft && this.events.listenerCount("move") === 0) return;
    const { outline, job } = this;
    const { sharded } = this.course;
    const workers = sharded.bounds.length - 1;
    this.tracer = new Tracer(this.group.lease.thread(workers));
    await this.tracer.traceWorker.open(
      draft,
      job.protocol,
      sharded,
      runInfo(outline.policy, workers, outline.assumptions),
    );
  }

  get protocol(): Outline {
    return this.outline;
  }

  async play(sharded: ShardedSystem, options: SegmentOptions, isPaused: boolean): Promise<[ShardReport[], Verdict]> {
    const { outline, job, events } = this;
    const before = this.course.total?.moves ?? 0;
    const waiting = this.injected.length;
    if (options.stepsBeyond !== undefined) await this.tracer?.traceWorker.continuation();
    const recording = await this.tracer?.record(sharded);
    const segment = planSegment(sharded, outline.inLockstep, { ...options, network: job.network, recording });
    this.segment = segment;
    if (isPaused || this.injected.length > waiting) this.pause();
    const ticker = setInterval(
      () => events.emit("progress", { moves: before + movesSoFar(segment) }),
      PROGRESS_MS,
    ).unref();
    const onMove = events.listenerCount("move") > 0 ? events.emit.bind(events, "move") : undefined;
    const shards = this.group.together(segment.router.shards, (jobs, { worker }) =>
      jobs.runShard(this.definitions, segment, worker),
    );
    const [reports] = await Promise.all([
      shards,
      this.tracer?.writeMoves(onMove as ((move: Move) => void) | undefined),
    ]).finally(() => clearInterval(ticker));
    return [reports, await this.group.worker(0).verdictOn(job.protocol, sharded)];
  }

  strike(sharded: ShardedSystem, fault: Fault, serial: number): Promise<Damage> {
    return this.faults.applyFault(this.job, sharded, fault, serial);
  }

  spreadOf({ sharded, hit }: Damage, movers: Uint8Array): Promise<Spread> {
    return this.faults.spreadOf(sharded.setup.layout, hit, movers);
  }

  async struck(kind: Fault["kind"], { sharded, hit }: Damage): Promise<void> {
    const traceWorker = this.tracer?.traceWorker;
    await (kind === "corrupt" ? traceWorker?.corruption(hit, sharded.state) : traceWorker?.edit(kind, sharded, hit));
  }

  rested(): void {
    const { total, last } = this.course;
    this.events.emit("progress", { moves: total.moves });
    if (last.converged) this.events.emit("converged", last);
  }
}
