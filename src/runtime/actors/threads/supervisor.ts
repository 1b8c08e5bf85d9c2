import type { DefinedActor } from "../../../model/actor.js";
import { restartPolicyOf, type Supervision } from "../../../model/actors/supervision.js";
import { Mailbox } from "./mailbox.js";

/** An actor that has thrown, and may be restarted. */
export interface Patient {
  readonly place: number;
  /** The route that it has when it is well. */
  readonly route: number;
  /** When it threw, as far back as its policy looks. */
  readonly failures: number[];
  /** Its mail, from its failure until it has started again and caught up. */
  readonly held: Mailbox;
  down: boolean;
}

const HELD_AT_FIRST = 4;

/** Keeps the record of one thread's failures, and says what is to follow each. */
export class Supervisor {
  /** By place. */
  readonly patients = new Map<number, Patient>();

  constructor(
    private readonly fallback: Supervision,
    private readonly onGrowth: (held: Mailbox) => void,
  ) {}

  /** Returns how many milliseconds are to pass before a restart, if there is to be one. */
  judge(place: number, actor: DefinedActor, route: number): number | "fail" | "stop" {
    const policy = restartPolicyOf(actor.supervision ?? this.fallback);
    const now = performance.now();
    const patient = this.patients.get(place) ?? this.admit(place, route);
    const { failures } = patient;
    while (failures.length > 0 && failures[0] <= now - policy.withinMs) failures.shift();
    const earlier = failures.push(now) - 1;
    if (earlier >= policy.maxRestarts) return policy.exhausted;
    patient.down = true;
    return earlier === 0 ? 0 : Math.min(policy.backoffMs * 2 ** Math.min(earlier - 1, 64), policy.maxBackoffMs);
  }

  private admit(place: number, route: number): Patient {
    const patient = { place, route, failures: [], held: new Mailbox(this.onGrowth, HELD_AT_FIRST), down: false };
    this.patients.set(place, patient);
    return patient;
  }
}
