import type { Graph } from "../../graph/graph.js";
import type { Delay } from "../../model/actors/delay.js";
import type { MemberSettings } from "../../protocols/membership/member.js";
import type { FloorFaults } from "../floor/options.js";

export interface Workload {
  readonly resources: readonly string[];
  /** Means. With no think time, a holder releases and asks again in one step. */
  readonly thinkMs: number;
  readonly holdMs: number;
  /** Adds readers, tries, steals, cancels, priorities, parked and long holds, revocations, hand-offs and blackouts. */
  readonly varied?: boolean;
}

export interface SessionFaults extends FloorFaults {
  /** How many times the directory forgets its latest writes, or all of them. */
  readonly lostWrites?: number;
}

/** One simulated live session. */
export interface Scenario {
  readonly seed: number;
  /** The tree that the first members bind into. */
  readonly graph: Graph;
  readonly delay: Delay;
  /** Without `leaseMs` the session is embedded: nothing fails, and members only come and go. */
  readonly floor: MemberSettings;
  /** The chance that a member joins the process of another, and that it asks for twice the lease. */
  readonly sharing?: number;
  readonly longerLeases?: number;
  /** A member that crashes or leaves is replaced by a new one, which stands for the same node. */
  readonly faults?: SessionFaults;
  readonly workload: Workload;
  /** The episodes are spread over this much time, or this many grants. Then the faults stop, and all must be served. */
  readonly length: { readonly ms: number } | { readonly grants: number };
}
