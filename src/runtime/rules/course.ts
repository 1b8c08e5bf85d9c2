// The course of a run: a segment up to convergence, a segment after each fault, and one that goes on past legitimacy.
import { CoppiceError } from "../../errors.js";
import type { Protocol } from "../../model/protocol.js";
import { slotName } from "../../model/states.js";
import { shared } from "../../shared-memory.js";
import { FAILINGS, type Fault } from "./fault-kinds.js";
import type { DueFault, FaultQueue } from "./fault-plan.js";
import type { Damage } from "./faults.js";
import type { Aftermath, CourseOptions, Recovery } from "./options.js";
import { hasFaults } from "./options.js";
import type { SegmentOptions } from "./segment.js";
import type { ShardedSystem } from "./sharded-system.js";
import type { Spread } from "./spread.js";
import {
  type Activity,
  activityOf,
  joinActivities,
  type RuleSample,
  requireFinished,
  type ShardReport,
  span,
} from "./summary.js";
import type { Verdict } from "./verdict.js";

/** A fault from outside the plan. */
export interface Injection {
  readonly fault: Fault;
  resolve(recovery: Recovery): void;
  reject(error: unknown): void;
}

/** Where the work is done: on a run's threads, or on the caller's. */
export interface Stage {
  readonly protocol: Pick<Protocol, "name" | "rules" | "topology" | "silent">;
  /** An injection stays in this list until its recovery is known. */
  readonly injected: Injection[];
  /** With `isPaused`, the segment is to stop at once. */
  play(sharded: ShardedSystem, options: SegmentOptions, isPaused: boolean): Promise<[ShardReport[], Verdict]>;
  strike(sharded: ShardedSystem, fault: Fault, serial: number): Promise<Damage>;
  spreadOf(damage: Damage, movers: Uint8Array): Promise<Spread>;
  /** Hears of each fault that was applied, before the segment that follows it. */
  struck?(kind: Fault["kind"], damage: Damage): Promise<void>;
  /** Hears of each segment up to a fault or to convergence. */
  rested?(): void;
}

/** With faulty nodes, a protocol that never falls silent may never be legitimate again. */
function movesWhileImpaired({ setup }: ShardedSystem): number {
  return 1_000_000 + 1000 * setup.layout.nodes;
}

export class Course {
  sharded: ShardedSystem;
  /** All segments up to the last convergence, and the last alone. */
  total!: Activity;
  last!: Activity;
  /** When the first segment began, and the time that all have taken. */
  began = 0;
  seconds = 0;
  private readonly stage: Stage;
  private readonly options: CourseOptions;
  private readonly recoveries: Recovery[] = [];
  private queue: FaultQueue | undefined;
  private samples: RuleSample[] = [];
  private verdict!: Verdict;
  private continued: Aftermath["continued"];
  private segments = 0;
  private skippedFaults = 0;
  /** Drawn faults that would end an outage, and that the protocol cannot take yet. */
  private deferred: DueFault[] = [];

  constructor(stage: Stage, sharded: ShardedSystem, options: CourseOptions) {
    this.stage = stage;
    this.sharded = sharded;
    this.options = options;
  }

  async run(): Promise<void> {
    const { options, sharded, stage } = this;
    if (hasFaults(options)) {
      const { FaultQueue } = await import("./fault-plan.js");
      this.queue = new FaultQueue(options, stage.protocol, sharded.setup.graph, sharded.setup.seed);
      // A mistake in the first fault should not wait until the system has converged.
      if (this.queue.first) await this.strike(this.queue.first);
    }
    await this.advance(undefined, 0);
    stage.rested?.();
    if (this.queue || stage.injected.length > 0) await this.applyFaults();
    if (options.continueSteps !== undefined && this.last.converged) await this.goOn(options.continueSteps);
  }

  /** What a result has beside its counts. */
  get aftermath(): Aftermath {
    const { continued, skippedFaults, verdict, options } = this;
    const moves = this.total.moves + (continued?.moves ?? 0);
    const samples =
      options.sampleMoves === undefined ? undefined : [...this.samples, { moves, values: verdict.metrics }];
    return {
      recoveries: [...this.recoveries],
      ...(skippedFaults > 0 && { skippedFaults }),
      ...(continued && { continued }),
      ...(Object.keys(verdict.metrics).length > 1 && { metrics: verdict.metrics }),
      ...(samples && { samples }),
    };
  }

  async applyFaults(): Promise<void> {
    const { injected } = this.stage;
    for (;;) {
      if (injected.length > 0) {
        await this.inject(injected[0]);
        continue;
      }
      const { converged, stopped } = this.last;
      // Faulty nodes may well keep the rest from converging. Without any, that is a failure, and ends the run.
      const isDue = converged || stopped === "paused" || (this.sharded.setup.faulty && this.movesLeft > 0);
      const due = isDue ? this.queue?.take() : undefined;
      if (!due) return;
      if (await this.attempt(due)) for (const waiting of this.deferred.splice(0)) await this.attempt(waiting);
    }
  }

  private get movesLeft(): number {
    return (this.options.maxMoves ?? Number.POSITIVE_INFINITY) - (this.total?.moves ?? 0);
  }

  private async inject({ fault, resolve, reject }: Injection): Promise<void> {
    const damage = await this.stage.strike(this.sharded, fault, this.recoveries.length).catch(reject);
    const recovery = damage && (await this.recover(fault.kind, fault.kind, damage, 1));
    this.stage.injected.shift();
    if (recovery) resolve(recovery);
    else if (this.last.stopped === "paused") await this.advance(undefined, 0);
    else return;
    this.stage.rested?.();
  }

  /** A refusal names the fault, since "the graph is not connected" would seem to blame the graph that was given. */
  private async strike(fault: Fault): Promise<Damage> {
    try {
      return await this.stage.strike(this.sharded, fault, this.recoveries.length);
    } catch (cause) {
      if (!(cause instanceof CoppiceError) || cause.code !== "BAD_GRAPH") throw cause;
      const target = "nodes" in fault && fault.nodes ? `:${fault.nodes.slice(0, 8).join()}` : "";
      throw new CoppiceError(cause.code, `after the fault ${fault.kind}${target}, ${cause.message}`, { cause });
    }
  }

  /** Returns whether the fault was applied. If it was not, the system runs on to the next. */
  private async attempt(due: DueFault): Promise<boolean> {
    const { fault = this.lies(), isDrawn } = due;
    let damage: Damage | undefined;
    try {
      damage = fault && (await this.strike(fault));
    } catch (error) {
      const { isRefusal } = await import("./faults.js");
      if (!isDrawn || !isRefusal(error)) throw error;
      if (!["join", "add-edge", "restart", "heal"].includes(fault?.kind ?? "")) this.skippedFaults++;
      else if (error.code === "BAD_GRAPH") this.deferred.push(due);
    }
    if (fault && damage) await this.recover(due.fault?.kind ?? "byzantine", fault.kind, damage, 0);
    else if (this.last.stopped === "paused") await this.advance(undefined, 0);
    else {
      this.queue?.passed(0, true);
      return false;
    }
    this.stage.rested?.();
    return damage !== undefined;
  }

  private lies(): Fault | undefined {
    const { setup } = this.sharded;
    const liars = setup.layout.slots.filter((slot) => FAILINGS[setup.faulty?.[slot] ?? 0] === "byzantine");
    return liars.length > 0
      ? { kind: "corrupt", nodes: Array.from(liars, (slot) => slotName(setup, slot)) }
      : undefined;
  }

  private async recover(name: Fault["kind"], kind: Fault["kind"], damage: Damage, answered: number): Promise<Recovery> {
    const [before, seconds] = [this.last.outputs, this.seconds];
    this.sharded = damage.sharded;
    await this.stage.struck?.(kind, damage);
    const movers = shared(Uint8Array, damage.sharded.setup.layout.nodes);
    await this.advance(movers, answered);
    const changed = Object.fromEntries(
      Object.entries(this.last.outputs).map(([output, value]) => [output, value !== before[output]]),
    );
    const spread = await this.stage.spreadOf(damage, movers);
    const facts = { fault: name, nodesHit: damage.hit.length, ...spread, changed, seconds: this.seconds - seconds };
    const recovery = { ...facts, ...this.last };
    this.recoveries.push(recovery);
    return recovery;
  }

  /** `answered` is how many of the injections this segment is the recovery from. Any more pause it at once. */
  private async advance(movers: Uint8Array | undefined, answered: number): Promise<void> {
    const { stage, sharded, queue, total } = this;
    const isImpaired = sharded.setup.faulty && !stage.protocol.silent && this.options.maxMoves === undefined;
    const left = isImpaired ? movesWhileImpaired(sharded) : this.movesLeft;
    const limit = Math.min(left, queue?.movesAllowed(total !== undefined) ?? left);
    const activity = await this.play(limit, movers, undefined, stage.injected.length > answered);
    const isInterrupted = stage.injected.length > answered;
    if (!Number.isFinite(limit) && !isInterrupted) requireFinished(stage.protocol.name, activity);
    const paused = activity.stopped === "max-moves" && (limit < left || isInterrupted);
    this.last = paused ? { ...activity, stopped: "paused" } : activity;
    this.total = total ? joinActivities(total, this.last) : this.last;
    queue?.passed(total ? activity.moves : 0, !paused);
  }

  /** Makes further steps from a legitimate state, each of which must lead to another that has the property. */
  private async goOn(steps: number): Promise<void> {
    const movers = shared(Uint8Array, this.sharded.setup.layout.nodes);
    const activity = await this.play(this.movesLeft, movers, steps, false);
    const { moves, outputs } = activity;
    const broken = this.verdict.settled ? this.verdict.broken : "closure";
    this.continued = {
      steps: activity.steps ?? moves,
      moves,
      nodesMoved: movers.reduce((count, moved) => count + moved, 0),
    };
    this.total = { ...this.total, outputs, ...(broken && { converged: false, stopped: "violation", broken }) };
  }

  private async play(
    limit: number,
    movers: Uint8Array | undefined,
    stepsBeyond: number | undefined,
    isPaused: boolean,
  ): Promise<Activity> {
    const { sharded, total, stage } = this;
    const { rounds, allowAdjacent, moveCostUs, sampleMoves } = this.options;
    const maxMoves = Number.isFinite(limit) ? limit : undefined;
    const segment = {
      rounds,
      allowAdjacent,
      moveCostUs,
      sampleMoves,
      maxMoves,
      nth: this.segments++,
      stepsBefore: total?.steps,
      movers,
      stepsBeyond,
    };
    const [reports, verdict] = await stage.play(sharded, segment, isPaused);
    const { began, seconds } = span(reports);
    if (!total) this.began = began;
    this.seconds += seconds;
    this.verdict = verdict;
    for (const { moves, values } of reports[0].samples ?? [])
      this.samples.push({ moves: (total?.moves ?? 0) + moves, values });
    return activityOf(stage.protocol.rules, sharded, reports, verdict);
  }
}
