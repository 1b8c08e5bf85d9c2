import type { Authority } from "./authority.js";
import type { Nomination } from "./nomination.js";
import type { Roster } from "./roster.js";
import type { Suspicion } from "./suspicion.js";
import type { Estate } from "./types.js";

export interface Membership extends Nomination {
  phase: "outside" | "inside" | "leaving";
  readonly roster: Roster;
  readonly authority: Authority;
  readonly suspicion: Suspicion;
  /** What it leaves behind, should it be the controller as it goes. */
  estate: Estate | undefined;
  /** The epoch that it last announced. */
  epoch: number;
  /** Whether a roll call has shown that every seat of a full tree is taken by a live member. */
  counted: boolean;
  rereadAt: number;
}
