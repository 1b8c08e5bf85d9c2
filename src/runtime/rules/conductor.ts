import { type Draft, withDraft } from "../../draft.js";
import { CoppiceError } from "../../errors.js";
import { ownModule } from "../../own-files.js";
import { shared } from "../../shared-memory.js";
import { clockSeconds } from "../clock.js";
import type { RemoteModule } from "../threads/thread.js";
import { type WorkerGroup, withWorkers } from "../threads/worker-group.js";
import { type Move, runInfo } from "../trace/format.js";
import type { Damage } from "./faults.js";
import { jobOf } from "./job.js";
import type { Definitions, Outline } from "./jobs.js";
import { type Leg, movesSoFar, pauseLeg, planLeg } from "./leg.js";
import type { Fault, Job, Recovery, RunOptions, RunResult } from "./options.js";
import { withStates } from "./result.js";
import type { RunHandle } from "./run.js";
import { type Activity, activityOf, joinActivities, requireFinished, span } from "./summary.js";
import { Tracer } from "./tracer.js";
import type { World } from "./world.js";

type Jobs = typeof import("./jobs.js");

const PROGRESS_MS = 100;

/** A fault that is waiting to be applied. One from the options has no promise, and its refusal fails the run. */
export interface Injection {
  readonly fault: Fault & { readonly afterMoves?: number };
  readonly resolve?: (recovery: Recovery) => void;
  readonly reject?: (error: unknown) => void;
}

/** Leads a run from the caller's thread: it loads the system, then runs it leg by leg, with a fault between legs. */
export class Conductor {
  private readonly options: RunOptions;
  private readonly job: Job;
  private readonly events: RunHandle;
  /** Shared with the handle, which adds to it. An injection stays in it until its recovery is known. */
  private readonly injected: Injection[];
  private readonly scripted: Injection[];
  private readonly seconds = { load: 0, prepare: 0, run: 0 };
  private readonly recoveries: Recovery[] = [];
  private readonly definitions: Definitions;
  /** One worker for each shard, the first of which also does the work between legs, and one for the trace. */
  private group!: WorkerGroup<Jobs>;
  private tracer: Tracer | undefined;
  private world!: World;
  private outline!: Outline;
  /** All legs so far, and the last alone. */
  private total!: Activity;
  private last!: Activity;
  private leg: Leg | undefined;

  constructor(options: RunOptions, events: RunHandle, injected: Injection[]) {
    this.options = options;
    this.job = jobOf(options);
    const { protocol, policy, policyParams, network } = this.job;
    this.definitions = { protocol, policy, policyParams, network };
    this.events = events;
    this.injected = injected;
    this.scripted = (options.faults ?? []).map((fault) => ({ fault }));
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
      await this.applyFaults();
    });
  }

  pause(): void {
    if (this.leg) pauseLeg(this.leg);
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
    const { job, seconds } = this;
    const began = clockSeconds();
    const { graph, workers, seconds: graphSeconds } = await this.group.worker(0).load(job);
    const [prepared] = await Promise.all([
      this.group.worker(0).prepare(job, graph, workers),
      this.group.together(workers, (jobs) => jobs.getReady(this.definitions)),
    ]);
    ({ world: this.world, outline: this.outline } = prepared);
    // A mistake in the first fault should not wait until the system has converged.
    if (this.scripted.length > 0) await this.faults.applyFault(job, this.world, this.scripted[0].fault, 0);
    await this.openTrace(trace);
    seconds.load = graphSeconds + prepared.seconds;
    seconds.prepare = (await this.runLeg(undefined, 0)).began - began - seconds.load;
    this.announce();
    await this.applyFaults();

    const { world, outline, total } = this;
    await this.tracer?.traceWorker.finish({ converged: total.converged, cycleLength: total.cycleLength });
    if (out)
      await this.onFirstWorker<typeof import("./state-file.js")>("./state-file.js").writeState(
        out,
        job.protocol,
        world,
      );
    const { params, seed, layout } = world.setup;
    const facts = {
      protocol: outline.name,
      policy: outline.policy,
      ...outline.assumptions,
      params,
      seed,
      nodes: layout.nodes,
      cutEdges: world.cut.length / 2,
      ...(outline.serial && { serial: outline.serial }),
    };
    return withStates({ ...facts, ...total, seconds: { ...seconds }, recoveries: [...this.recoveries] }, world);
  }

  private async openTrace(draft: Draft | undefined): Promise<void> {
    if (!draft && this.events.listenerCount("move") === 0) return;
    const { world, outline, job } = this;
    const workers = world.bounds.length - 1;
    this.tracer = new Tracer(this.group.lease.thread(workers));
    await this.tracer.traceWorker.open(
      draft,
      job.protocol,
      world,
      runInfo(outline.policy, workers, outline.assumptions),
    );
  }

  /** `answered` is how many of the injections this leg is the recovery from. Any more pause it at once. */
  private async runLeg(movers: Uint8Array | undefined, answered: number): Promise<{ began: number; seconds: number }> {
    const { world, outline, job, events } = this;
    const before = this.total?.moves ?? 0;
    const left = (job.maxMoves ?? Number.POSITIVE_INFINITY) - before;
    const limit = Math.min(left, this.scripted[0]?.fault.afterMoves ?? left);
    const leg = planLeg(world, outline.inLockstep, {
      ...job,
      maxMoves: Number.isFinite(limit) ? limit : undefined,
      stepsBefore: this.total?.steps,
      movers,
      recording: await this.tracer?.record(world),
    });
    this.leg = leg;
    if (this.injected.length > answered) this.pause();
    const ticker = setInterval(() => events.emit("progress", { moves: before + movesSoFar(leg) }), PROGRESS_MS).unref();
    const onMove = events.listenerCount("move") > 0 ? events.emit.bind(events, "move") : undefined;
    const shards = this.group.together(leg.router.shards, (jobs, { worker }) =>
      jobs.runShard(this.definitions, leg, worker),
    );
    const [reports] = await Promise.all([
      shards,
      this.tracer?.writeMoves(onMove as ((move: Move) => void) | undefined),
    ]).finally(() => clearInterval(ticker));

    const activity = activityOf(
      outline.rules,
      world,
      reports,
      await this.group.worker(0).verdictOn(job.protocol, world),
    );
    if (leg.maxMoves === undefined && this.injected.length <= answered) requireFinished(outline.name, activity);
    const paused = activity.stopped === "max-moves" && (limit < left || this.injected.length > answered);
    this.last = paused ? { ...activity, stopped: "paused" } : activity;
    this.total = this.total ? joinActivities(this.total, this.last) : this.last;
    const timing = span(reports);
    this.seconds.run += timing.seconds;
    return timing;
  }

  private announce(): void {
    this.events.emit("progress", { moves: this.total.moves });
    if (this.last.converged) this.events.emit("converged", this.last);
  }

  private async applyFaults(): Promise<void> {
    for (;;) {
      const due = this.last.converged || this.last.stopped === "paused";
      const injection = this.injected[0] ?? (due ? this.scripted.shift() : undefined);
      if (!injection) return;
      const { fault, resolve, reject } = injection;
      let damage: Damage;
      try {
        damage = await this.faults.applyFault(this.job, this.world, fault, this.recoveries.length);
      } catch (error) {
        if (!reject) throw error;
        this.injected.shift();
        reject(error);
        if (this.last.stopped !== "paused") continue;
        await this.runLeg(undefined, 0);
        this.announce();
        continue;
      }
      const { world, hit } = damage;
      const before = this.last.outputs;
      this.world = world;
      await (fault.kind === "corrupt"
        ? this.tracer?.traceWorker.corruption(hit, world.state)
        : this.tracer?.traceWorker.edit(fault.kind, world));
      const movers = shared(Uint8Array, world.setup.layout.nodes);
      const { seconds } = await this.runLeg(movers, resolve ? 1 : 0);
      const changed = Object.fromEntries(
        Object.entries(this.last.outputs).map(([name, value]) => [name, value !== before[name]]),
      );
      const spread = await this.faults.spreadOf(world.setup.layout, hit, movers);
      const recovery: Recovery = { fault: fault.kind, nodesHit: hit.length, ...spread, changed, seconds, ...this.last };
      this.recoveries.push(recovery);
      if (resolve) this.injected.shift();
      resolve?.(recovery);
      this.announce();
    }
  }
}
