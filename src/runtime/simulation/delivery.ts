import { CoppiceError } from "../../errors.js";
import type { ActorMachine } from "../../model/actors/machine.js";
import type { Pending } from "../../model/actors/pending.js";
import { refuseChange } from "../../model/actors/system.js";
import type { DeliveryContext, DeliveryPolicy, DeliveryScheduler } from "../../model/delivery-policy.js";
import { type ParamValues, resolveParams } from "../../model/params.js";
import { readOnlyViews } from "../../model/plain-data.js";
import { sizeOf } from "../../model/setup.js";
import { kindOf, strictCopy } from "../../model/slip.js";
import { Random } from "../../random.js";
import type { ChosenPolicy } from "../definitions.js";
import { checkHooks, isWatched, repeatably, watched } from "../rules/hooks.js";
import { policyFault } from "../rules/policy-context.js";

export type ChosenDelivery = ChosenPolicy<DeliveryPolicy>;

interface Horizon {
  /** What is due after this virtual time is no candidate, so that picking it cannot end the run before the rest. */
  readonly until?: number;
  readonly expectedSteps?: number;
}

const GUESSED_STEPS_PER_PORT = 4;

/** A policy at work on one machine. It names the policy in whatever goes wrong. */
export class PolicyScheduler implements DeliveryScheduler {
  private readonly until: number;
  private readonly scheduler: DeliveryScheduler;
  /** The candidates in order of arrival, among some that are no longer ready. */
  private offered: Pending[] = [];
  private tidyAt = 64;
  private step = 1;
  private watching = true;

  constructor(
    private readonly policy: ChosenDelivery,
    private readonly machine: ActorMachine,
    { until = Infinity, expectedSteps }: Horizon = {},
  ) {
    const { definition } = policy;
    const { graph, seed } = machine.setup;
    const params = resolveParams(`policy ${definition.name}`, definition.params, policy.params, sizeOf(graph));
    const candidates = (): Pending[] => [...this.tidy()];
    this.until = until;
    const context: DeliveryContext<ParamValues> = {
      params: strictCopy("params", params),
      nodes: graph.nodes,
      expectedSteps: expectedSteps ?? GUESSED_STEPS_PER_PORT * (graph.nodes + graph.targets.length),
      random: new Random(seed, "delivery policy"),
      get now(): number {
        return machine.now;
      },
      get candidates(): Pending[] {
        return candidates();
      },
      name: (id: number): string => machine.topology.nameOf(id),
      state: (id: number): unknown => readOnlyViews(refuseChange)(machine.stateOf(id)),
    };
    this.scheduler = checkHooks(policy, () => this.ask(() => definition.create(context)));
  }

  added(pending: Pending): void {
    if (pending.due > this.until) return;
    if (this.offered.push(pending) > this.tidyAt) this.tidy();
    this.ask(() => this.scheduler.added?.(pending));
  }

  pick(step: number): Pending {
    const { offered, machine } = this;
    while (offered.length > 0 && !offered[offered.length - 1].ready) offered.pop();
    if (offered.length === 0) return machine.ready.reduce((first, other) => (other.due < first.due ? other : first));
    this.step = step;
    const picked = this.ask(() => this.scheduler.pick(step));
    if (picked && machine.ready[Reflect.get(Object(picked), "place")] === picked) return picked;
    const what = picked?.ready === false ? "something that is no longer ready" : kindOf(picked);
    throw policyFault(this.policy, step, `picked ${what}, where it must pick one of the candidates itself`);
  }

  private tidy(): Pending[] {
    this.offered = [...new Set(this.offered.filter(({ ready }) => ready))];
    this.tidyAt = 2 * this.offered.length + 64;
    return this.offered;
  }

  private ask<Answer>(question: () => Answer): Answer {
    try {
      this.watching &&= isWatched(this.policy);
      return this.watching ? watched(this.policy, question) : repeatably(question);
    } catch (cause) {
      throw cause instanceof CoppiceError ? cause : policyFault(this.policy, this.step, "threw", cause);
    }
  }
}
