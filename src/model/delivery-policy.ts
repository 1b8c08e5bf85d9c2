import type { Pending } from "./actors/pending.js";
import type { ParamSpecs, ParamValues } from "./params.js";

/** What a delivery policy can ask about a system of message actors. */
export interface DeliveryContext<Params> {
  readonly params: Params;
  readonly nodes: number;
  /** Virtual time, in milliseconds. */
  readonly now: number;
  /** A guess at the length of the run, for a policy that spreads its choices over it. */
  readonly expectedSteps: number;
  /** Seeded. `below(n)` is exactly uniform over 0 to n - 1; `unit()` over [0, 1). */
  readonly random: { below(bound: number): number; unit(): number };
  /** What may happen now, the longest-waiting first. Each read takes time in proportion to their number. */
  readonly candidates: readonly Pending[];
  name(id: number): string;
  /** An actor's state, for reading only. */
  state(id: number): unknown;
}

/** Decides the order of deliveries and timers. */
export interface DeliveryScheduler {
  /** Something has become ready. It may cease to be, without notice, and may then be added again. */
  added?(pending: Pending): void;
  /** Returns one that is ready, and is called only while there is one. A fault may come first. Steps count from 1. */
  pick(step: number): Pending;
}

export interface DeliveryScope<Params> {
  readonly scope: "delivery";
  create(context: DeliveryContext<Params>): DeliveryScheduler;
}

export interface DeliveryPolicy extends DeliveryScope<ParamValues> {
  readonly kind: "policy";
  readonly name: string;
  readonly params: ParamSpecs;
}
