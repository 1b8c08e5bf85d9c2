import type { HandoverState } from "../acp/inputs.js";
import type { Authority } from "./authority.js";
import type { Nomination } from "./nomination.js";
import type { Roster } from "./roster.js";
import type { Suspicion } from "./suspicion.js";

export interface Membership extends Nomination {
  phase: "outside" | "inside" | "leaving";
  readonly roster: Roster;
  readonly authority: Authority;
  readonly suspicion: Suspicion;
  /** What it leaves behind, should it be the controller as it goes. */
  handover: HandoverState | undefined;
  /** The start of the epoch that it last announced. */
  announced: number;
  /** The directory left its last request unanswered. */
  cutOff: boolean;
  /** In how many ticks an answer came only after the member had given up on it; null once one has come in time. */
  late: { ticks: number; now: boolean } | null;
  /** Whether a head count has shown that every seat of a full tree is taken by a live member. */
  counted: boolean;
  /** When the controller next reads the tree. */
  rereadAt: number;
}
