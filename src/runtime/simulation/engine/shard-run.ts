import type { DefinedActor } from "../../../model/actor.js";
import { Observer } from "../../../model/actors/system.js";
import { Wire } from "../../../model/actors/wire.js";
import type { BrokenCondition } from "../../../model/execution.js";
import { checkTime } from "../fault-schedule.js";
import type { Sample, SimulationResult } from "../options.js";
import { Sampler } from "../sampler.js";
import type { JournalPage, Place } from "./journal.js";
import { FIGURES, FLAG, LAST_TIME, MESSAGES, NEXT_TIME, STEPS } from "./peers.js";
import type { SimulationPlan } from "./plan.js";
import { Shard } from "./shard.js";
import { GatheredSystem } from "./system-source.js";
import type { ModelledSpeedUp } from "./window-loads.js";
import { justAfter, SPARSE_WINDOWS, Windows } from "./windows.js";

/** The clock is read, and mail moved along, between slices of events that are sized to take about this long. */
const SLICE_MS = 0.1;
const MAX_SLICE = 4096;
/** A turn ends early once the journal has this many entries, so that the caller never has many to go through. */
const PAGE_ENTRIES = 16_384;
/** With fewer steps than this for each shard in a window, meeting costs more than sharing saves. */
const STEPS_WORTH_A_SHARD = 32;
/** A tentative run is judged from this many windows on. */
const TRIAL_WINDOWS = 1024;
/** Conditions and metrics are watched for changes to the state in this many first readings, and then ever more rarely. */
const GUARDED_FIRST = 16;
const MAX_GUARDED_NODES = 4096;

// A shard's flag at a meeting.
const TIRED = 1;
const FAILED = 2;

const NEVER = Number.POSITIVE_INFINITY;

/** How the run ended, as the first shard tells it. */
export interface Ending extends Pick<SimulationResult, "stopped" | "violation" | "timeMs" | "outputs" | "samples"> {
  readonly faults: Readonly<Record<string, number>>;
  readonly model?: readonly ModelledSpeedUp[];
}

/** The shards have given up, for fewer to run it all again. */
export interface Retreat {
  readonly shards: number;
  readonly reason: string;
}

/** The shards have given up, since a handler threw. */
export interface Failure {
  /** The start of the window, and whether its steps were taken in the order of the run, and can be compared. */
  readonly window: number;
  readonly inOrder: boolean;
  /** If it was on this shard. */
  readonly error?: unknown;
  readonly place?: Place;
}

/** What a shard has done so far. */
export interface TurnReport {
  readonly events: number;
  readonly messages: number;
  readonly lost: number;
  readonly duplicated: number;
  readonly reordered: number;
  readonly undelivered: number;
  /** For the other shards. */
  readonly waitedMs: number;
  readonly timeMs: number;
  readonly page?: JournalPage;
  readonly ending?: Ending;
  readonly retreat?: Retreat;
  readonly failure?: Failure;
}

export function isLast({ ending, retreat, failure }: TurnReport): boolean {
  return Boolean(ending ?? retreat ?? failure);
}

/** One shard's part in a simulation. All shards go through the same windows, and meet after each. */
export class ShardRun {
  readonly shard: Shard;
  private readonly actor: DefinedActor;
  private readonly plan: SimulationPlan;
  private readonly wire: Wire;
  private readonly windows: Windows;
  private readonly until: number;
  private readonly pastUntil: number;
  private readonly system: GatheredSystem;
  private readonly sampler: Sampler;
  private readonly figures = new Float64Array(FIGURES);
  private readonly observer: Observer;
  /** The metrics, unless there has been a step since they were read. */
  private values: Sample["values"] | undefined = undefined;
  /** The start of the open window, if it is not the nodes' starts, and all shards' steps before it. */
  private start = -1;
  private steps = 0;
  private nextSample = 0;
  private opened = 0;
  private slice = 16;
  private violation: BrokenCondition | undefined = undefined;
  private ending: Ending | undefined = undefined;
  private retreat: Retreat | undefined = undefined;
  private failure: Failure | undefined = undefined;

  /** `isOver` is asked after every step, which puts the steps in one order. */
  constructor(actor: DefinedActor, plan: SimulationPlan, index: number, isOver?: () => boolean) {
    const { setup, settings } = plan;
    const wire = new Wire(settings, setup.seed);
    const watch = Object.keys(actor.always).length > 0 ? (): boolean => this.isViolated() : isOver;
    const hasMetrics = Object.keys(actor.metrics).length > 0;
    this.actor = actor;
    this.plan = plan;
    this.wire = wire;
    this.until = checkTime("until", settings.until ?? NEVER);
    this.pastUntil = justAfter(this.until);
    this.windows = new Windows(wire, setup.graph.nodes, watch !== undefined, Boolean(plan.router ?? plan.modelled));
    this.shard = new Shard(actor, plan, index, wire, this.windows);
    this.shard.dispatcher.watch = watch;
    this.system = new GatheredSystem(this.shard);
    const isGuarded = !settings.trusting && setup.graph.nodes <= MAX_GUARDED_NODES;
    this.observer = new Observer(actor, setup, this.system, isGuarded ? GUARDED_FIRST : 0);
    this.sampler = new Sampler(settings.sampleMs ?? actor.sampleMs, hasMetrics ? () => this.values ?? {} : undefined);
  }

  /** Runs for about this long. All shards end a turn after the same window. */
  turn(ms: number): TurnReport {
    const between = this.runUntil(performance.now() + ms);
    const { shard, ending, retreat, failure } = this;
    const { events, undelivered, lastTime: timeMs } = shard.dispatcher;
    const { messages, lost, duplicated } = shard.context;
    // The entries of half a window cannot be sorted, unless they were made in order.
    const page = between || shard.ordered ? shard.journal?.takePage() : undefined;
    const [reordered, waitedMs] = [this.wire.heldBack, shard.peers?.waitedMs ?? 0];
    return {
      events,
      messages,
      lost,
      duplicated,
      reordered,
      undelivered,
      waitedMs,
      timeMs,
      page,
      ending,
      retreat,
      failure,
    };
  }

  /** Returns whether it stopped between two windows. */
  private runUntil(deadline: number): boolean {
    const { shard } = this;
    const { peers, journal } = shard;
    let before = performance.now();
    let tired = false;
    for (let left = this.slice; ; ) {
      left = this.work(left);
      if (left > 0) {
        left--;
        const rests = this.closeWindow(tired);
        if (this.failure || !this.openWindow() || rests) return true;
      }
      if (left > 0) continue;
      const now = performance.now();
      if (now - before < SLICE_MS) this.slice = Math.min(MAX_SLICE, 2 * this.slice);
      else if (now - before > 4 * SLICE_MS) this.slice = Math.max(2, this.slice >> 1);
      before = now;
      left = this.slice;
      tired = now > deadline || (journal !== undefined && journal.length > PAGE_ENTRIES);
      if (peers) peers.poll();
      else if (now > deadline || (tired && shard.ordered)) return false;
    }
  }

  /** A handler that throws ends this shard's part in the window. */
  private work(budget: number): number {
    const { shard } = this;
    try {
      return shard.work(budget);
    } catch (error) {
      const place = shard.journal && { keys: shard.journal.abandonStep(), at: 0 };
      this.failure = { ...this.failedWindow(), error, place };
      return 1;
    }
  }

  private failedWindow(): Failure {
    const { ordered, journal, peers } = this.shard;
    return { window: this.start, inOrder: (ordered || this.start < 0) && Boolean(journal ?? !peers) };
  }

  /** Returns whether any shard is tired. */
  private closeWindow(tired: boolean): boolean {
    const { shard, figures, system, sampler } = this;
    figures[NEXT_TIME] = -shard.nextTime;
    figures[LAST_TIME] = shard.dispatcher.lastTime;
    figures[FLAG] = this.failure ? FAILED : tired ? TIRED : 0;
    figures[STEPS] = shard.dispatcher.steps;
    figures[MESSAGES] = shard.context.messages;
    shard.peers?.meet(figures);
    if (figures[FLAG] === FAILED || this.start === this.plan.suspect) this.failure ??= this.failedWindow();
    shard.dispatcher.loads?.closeWindow();
    system.now = figures[LAST_TIME];
    system.messages = figures[MESSAGES];
    // A window of nothing but dead timers and lost mail may lie past the end of the run, where no samples are taken.
    if (figures[STEPS] > this.steps) {
      if (sampler.nextTime <= this.start) sampler.advance(this.start);
      this.values = undefined;
    }
    this.steps = figures[STEPS];
    return figures[FLAG] === TIRED;
  }

  /** Returns false if the run is over instead. */
  private openWindow(): boolean {
    const { shard, sampler, until } = this;
    const start = -this.figures[NEXT_TIME];
    if (shard.dispatcher.halted) return this.finish("violation");
    if (start === NEVER) return this.finish("idle");
    if (start > until) return this.finish(this.isLive() ? "until" : "idle");
    if (!shard.peers && !this.plan.modelled) shard.fitWindows(start);
    let end = this.windows.endOf(start);
    if (shard.peers) {
      if (end <= start && !this.isLive()) return this.finish("idle");
      this.retreat = this.retreatAt(start, end, shard.peers.shards);
      if (this.retreat) return false;
    }
    if (sampler.nextTime <= start) this.readMetrics();
    if (this.nextSample <= start) this.nextSample = sampler.after(start);
    end = Math.min(end, this.nextSample, this.pastUntil);
    this.start = start;
    this.opened++;
    shard.open(start, end > start ? end : justAfter(start), start === this.plan.suspect);
    return true;
  }

  private retreatAt(start: number, end: number, shards: number): Retreat | undefined {
    if (end <= start) return { shards: 1, reason: `at ${start} ms, the least delay is lost in rounding` };
    const worth = this.steps / (STEPS_WORTH_A_SHARD * this.opened);
    if (!this.plan.tentative || this.opened < TRIAL_WINDOWS || 2 * worth >= shards) return undefined;
    return { shards: Math.max(1, Math.floor(worth)), reason: SPARSE_WINDOWS };
  }

  private isLive(): boolean {
    return this.holdsAnywhere(this.shard.isLive());
  }

  /** Every shard must ask at the same point. */
  holdsAnywhere(holdsHere: boolean): boolean {
    const { shard } = this;
    const figures = new Float64Array(FIGURES);
    figures[FLAG] = +holdsHere;
    shard.peers?.meet(figures);
    return figures[FLAG] === 1;
  }

  private readMetrics(): void {
    this.values ??= this.system.gather(() => this.observer.metrics()) ?? {};
  }

  private isViolated(): boolean {
    const { system, shard } = this;
    system.now = shard.dispatcher.lastTime;
    system.messages = shard.context.messages;
    this.violation = this.observer.broken("always");
    return this.violation !== undefined;
  }

  private finish(reason: SimulationResult["stopped"]): false {
    const { actor, shard, system, sampler } = this;
    const timeMs = reason === "until" ? this.until : system.now;
    if (reason !== "violation" && sampler.nextTime <= timeMs) {
      this.readMetrics();
      sampler.advance(timeMs);
    }
    const read = (): Ending["outputs"] => {
      if (reason === "idle") this.violation = this.observer.broken("atEnd");
      return this.observer.outputs();
    };
    const outputs = (Object.keys({ ...actor.outputs, ...actor.atEnd }).length > 0 && system.gather(read)) || {};
    const { violation } = this;
    const { samples } = sampler;
    const stopped = violation ? "violation" : reason;
    this.ending = {
      stopped,
      violation,
      timeMs,
      outputs,
      samples,
      faults: shard.faults.counts,
      model: shard.dispatcher.loads?.speedUps,
    };
    return false;
  }
}
