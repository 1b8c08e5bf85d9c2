import type { ActorMachine } from "../../../model/actors/machine.js";
import type { Pending } from "../../../model/actors/pending.js";
import type { ActorStep } from "../../../model/actors/steps.js";
import type { BrokenCondition } from "../../../model/execution.js";
import { Random } from "../../../random.js";
import { type ChosenDelivery, PolicyScheduler } from "../../../runtime/simulation/delivery.js";
import type { FaultBounds } from "../actor-options.js";

type FaultKind = keyof FaultBounds;

export interface Lengths {
  /** Faults and a policy's changes of mind are spread over this many steps. */
  readonly expectedSteps: number;
  readonly maxSteps: number;
}

/** Takes a step, and says what is wrong after it. */
export type Take = (step: ActorStep, pending: Pending | undefined) => BrokenCondition | undefined;

/** One execution, in which a policy picks the steps and faults strike at random ones. It follows from the machine's seed. */
export class Trial {
  /** After the nodes' starts. */
  steps = 0;
  readonly struck: Record<FaultKind, number> = { drops: 0, duplicates: 0, crashes: 0 };
  private readonly scheduler: PolicyScheduler;
  private readonly random: Random;
  /** By kind: the steps from which its faults are due, the last first. */
  private readonly due: Record<FaultKind, number[]>;
  private readonly maxSteps: number;
  private picks = 0;
  private lastNode = 0;

  constructor(
    readonly machine: ActorMachine,
    policy: ChosenDelivery,
    bounds: FaultBounds,
    { expectedSteps, maxSteps }: Lengths,
  ) {
    const random = new Random(machine.setup.seed, "fuzzed faults");
    const scheduler = new PolicyScheduler(policy, machine, { expectedSteps });
    // One kind of fault can hide what another would show, so half of the time a kind gets less than it may.
    const plan = (most: number): number[] =>
      Array.from({ length: random.below(2) === 0 ? most : random.below(most + 1) }, () =>
        random.below(expectedSteps + 1),
      ).sort((one, other) => other - one);
    const shown = machine.actor.links === "datagram" ? 1 : 0;
    this.scheduler = scheduler;
    this.random = random;
    this.due = {
      drops: plan(shown * bounds.drops),
      duplicates: plan(shown * bounds.duplicates),
      crashes: plan(bounds.crashes),
    };
    this.maxSteps = maxSteps;
    machine.onReady = (pending: Pending): void => {
      if (machine.begun) scheduler.added(pending);
    };
  }

  /** Whether it came to its end, as opposed to being cut off. */
  get ended(): boolean {
    return this.machine.ready.length === 0;
  }

  run(take: Take): BrokenCondition | undefined {
    const { machine, due } = this;
    let broken: BrokenCondition | undefined;
    while (!machine.begun && !broken) broken = take(machine.stepOf(machine.ready[0]), machine.ready[0]);
    for (; !broken && this.steps < this.maxSteps && (!this.ended || due.crashes.length > 0); this.steps++) {
      broken = this.strikes("crashes") ? this.crash(take) : this.deliver(take);
    }
    return broken;
  }

  /** A crash that is still to come when all is quiet comes then. */
  private strikes(kind: FaultKind): boolean {
    const steps = this.due[kind];
    if (steps.length === 0 || (steps[steps.length - 1] > this.steps && !this.ended)) return false;
    steps.pop();
    this.struck[kind]++;
    return true;
  }

  private deliver(take: Take): BrokenCondition | undefined {
    const pending = this.scheduler.pick(++this.picks);
    const step = this.machine.stepOf(pending);
    this.lastNode = pending.node;
    if (step.kind !== "deliver") return take(step, pending);
    const kind = this.strikes("drops") ? "drop" : this.strikes("duplicates") ? "duplicate" : undefined;
    return take(kind ? { kind, node: step.node, from: step.from, number: step.number } : step, pending);
  }

  /** The actor that has just run has the most to forget. */
  private crash(take: Take): BrokenCondition | undefined {
    const { machine, random } = this;
    const node = random.below(2) === 0 ? this.lastNode : random.below(machine.setup.graph.nodes);
    if (machine.isUp(node)) return take({ kind: "restart", node }, undefined);
    this.struck.crashes--;
    this.steps--;
    return undefined;
  }
}
