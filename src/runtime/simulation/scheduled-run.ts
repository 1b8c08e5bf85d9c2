import type { ActorMachine } from "../../model/actors/machine.js";
import type { Pending } from "../../model/actors/pending.js";
import { type ActorStep, isFault } from "../../model/actors/steps.js";
import type { DeliveryScheduler } from "../../model/delivery-policy.js";
import type { BrokenCondition } from "../../model/execution.js";
import { checkTime, FaultSchedule } from "./fault-schedule.js";
import { type SimulationResult, type SimulationSettings, subjectOf } from "./options.js";
import { Sampler } from "./sampler.js";

const TURN_STEPS = 1024;

/** Sees each step just after the machine has taken it, with the message or timer that it took up. */
export type OnStep = (step: ActorStep, pending: Pending | undefined) => void;

/** A run of the reference machine under a scheduler and a plan of faults. With `byTime`, it is what a simulation means. */
export class ScheduledRun {
  events = 0;
  stopped: SimulationResult["stopped"] | undefined = undefined;
  /** The step that was begun last. If `advance` throws, it may be why. */
  latest: ActorStep | undefined = undefined;
  private violation: BrokenCondition | undefined = undefined;
  private readonly schedule: FaultSchedule;
  private readonly sampler: Sampler;
  private readonly until: number;
  private readonly faults: Record<string, number> = {};
  /** The datagrams whose fate is yet to be drawn. */
  private readonly sent: Pending[] = [];
  private picks = 0;
  private seconds = 0;

  constructor(
    readonly machine: ActorMachine,
    settings: SimulationSettings,
    private readonly scheduler: DeliveryScheduler,
    private readonly onStep?: OnStep,
  ) {
    const { actor, setup, observer } = machine;
    const hasMetrics = Object.keys(actor.metrics).length > 0;
    this.until = checkTime("until", settings.until ?? Number.POSITIVE_INFINITY);
    this.schedule = new FaultSchedule(settings, setup.graph, setup.seed);
    this.sampler = new Sampler(settings.sampleMs ?? actor.sampleMs, hasMetrics ? () => observer.metrics() : undefined);
    machine.onReady = (pending: Pending): void => {
      if (machine.begun) scheduler.added?.(pending);
    };
  }

  /** Takes up to this many steps, and returns whether the run is over. */
  advance(steps: number): boolean {
    const began = performance.now();
    for (let left = steps; left > 0 && !this.stopped; left--) this.next();
    this.seconds += (performance.now() - began) / 1000;
    return this.stopped !== undefined;
  }

  /** Runs to the end in short turns. */
  async finish(signal?: AbortSignal, afterTurn?: () => void): Promise<void> {
    for (let over = false; !over; ) {
      signal?.throwIfAborted();
      over = this.advance(TURN_STEPS);
      await this.machine.settle();
      afterTurn?.();
    }
  }

  result(): SimulationResult {
    const { machine, stopped = "until", violation, events, faults, sampler, seconds } = this;
    const { actor, setup, messages } = machine;
    const system = subjectOf(actor, setup);
    const timeMs = stopped === "until" ? this.until : machine.now;
    const readings = { outputs: machine.outputs(), samples: sampler.samples, workers: 1, seconds: { run: seconds } };
    return { ...system, stopped, ...(violation && { violation }), events, messages, timeMs, faults, ...readings };
  }

  private next(): void {
    const { machine, schedule, sampler, until } = this;
    if (!machine.begun) {
      this.take(machine.stepOf(machine.ready[0]), machine.ready[0]);
      return;
    }
    const pending = machine.ready.length > 0 ? this.scheduler.pick(++this.picks) : undefined;
    const due = pending ? Math.max(machine.now, pending.due) : Number.POSITIVE_INFINITY;
    const time = Math.min(due, schedule.nextTime);
    if (time === Number.POSITIVE_INFINITY) {
      sampler.advance(machine.now);
      this.violation = machine.observer.broken("atEnd");
      this.stopped = this.violation ? "violation" : "idle";
      return;
    }
    sampler.advance(Math.min(time, until));
    if (time > until) this.stopped = "until";
    else if (pending && due < schedule.nextTime) this.take(machine.stepOf(pending), pending);
    else this.take(schedule.take(), undefined);
  }

  private take(step: ActorStep, pending: Pending | undefined): void {
    const { machine, sent } = this;
    this.apply(step, pending);
    if (machine.actor.links === "datagram") {
      for (const handling of machine.handlings) for (const message of handling.sent) sent.push(message);
    }
    if (!machine.begun) return;
    if (machine.handlings.length > 0 || pending === undefined) this.violation = machine.observer.broken("always");
    if (this.violation) this.stopped = "violation";
    else for (const message of sent.splice(0)) this.drawFate(message);
  }

  private drawFate(message: Pending): void {
    const { wire, now: time } = this.machine;
    const { node, from, number } = message;
    if (wire.isLost(from, number)) this.apply({ kind: "drop", node, from, number, time }, message);
    else if (wire.isDuplicated(from, number)) this.apply({ kind: "duplicate", node, from, number, time }, message);
  }

  private apply(step: ActorStep, pending: Pending | undefined): void {
    const { kind } = step;
    this.latest = step;
    this.machine.apply(step, pending);
    this.events += this.machine.handlings.length;
    if (isFault(step)) this.faults[kind] = (this.faults[kind] ?? 0) + 1;
    this.onStep?.(step, pending);
  }
}
