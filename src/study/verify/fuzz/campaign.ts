import { CoppiceError } from "../../../errors.js";
import type { Graph } from "../../../graph/graph.js";
import type { DefinedActor } from "../../../model/actor.js";
import { ActorMachine } from "../../../model/actors/machine.js";
import { type ActorSetup, createActorSetup } from "../../../model/actors/setup.js";
import type { DeliveryPolicy } from "../../../model/delivery-policy.js";
import { mix, seedKey } from "../../../random.js";
import { loadActor, loadDeliveryPolicy, type Source } from "../../../runtime/definitions.js";
import type { PinnedModule } from "../../../runtime/modules.js";
import type { ChosenDelivery } from "../../../runtime/simulation/delivery.js";
import type { FaultBounds } from "../actor-options.js";
import type { FuzzOptions } from "./options.js";
import { type Lengths, Trial } from "./trial.js";

/** What to fuzz, in a form that reaches other threads. */
export interface Plan extends FaultBounds, Pick<FuzzOptions, "params" | "config" | "policyParams" | "delay"> {
  readonly actor: Source<DefinedActor> | PinnedModule;
  readonly policies: readonly (Source<DeliveryPolicy> | PinnedModule)[];
  readonly graph: Graph;
  readonly seed: number;
}

/** Drawn constants may break their own limits, as equal ids do. A run tries this many seeds for some that do not. */
const SEEDS_A_RUN = 1000;

/** A series of runs, each of which follows from its number. */
export class Campaign {
  private readonly key: number;
  /** Unless constants are drawn, every run has the same but for its seed. */
  private common: ActorSetup | undefined = undefined;

  private constructor(
    private readonly plan: Plan,
    readonly actor: DefinedActor,
    readonly policies: readonly ChosenDelivery[],
  ) {
    this.key = seedKey(plan.seed, "fuzz");
  }

  static async open(plan: Plan): Promise<Campaign> {
    const policies = await Promise.all(plan.policies.map((policy) => loadDeliveryPolicy(policy, plan.policyParams)));
    return new Campaign(plan, await loadActor(plan.actor), policies);
  }

  setupOf(run: number): ActorSetup {
    const { plan, actor, common } = this;
    for (let nth = 0; ; nth++) {
      const seed = mix(this.key + nth, run) >>> 0;
      if (common) return { ...common, seed };
      try {
        const setup = createActorSetup(actor, plan.graph, { ...plan, seed });
        if (!Object.values(setup.constantSources).includes("seed")) this.common = setup;
        return setup;
      } catch (error) {
        if (!(error instanceof CoppiceError && error.code === "BAD_GRAPH" && nth < SEEDS_A_RUN)) throw error;
      }
    }
  }

  policyOf(run: number): ChosenDelivery {
    return this.policies[((run % this.policies.length) + this.policies.length) % this.policies.length];
  }

  machineOf(setup: ActorSetup, trusting: boolean): ActorMachine {
    return new ActorMachine(this.actor, setup, { delay: this.plan.delay, trusting });
  }

  trialOf(run: number, lengths: Lengths, trusting: boolean): Trial {
    return new Trial(this.machineOf(this.setupOf(run), trusting), this.policyOf(run), this.plan, lengths);
  }
}
