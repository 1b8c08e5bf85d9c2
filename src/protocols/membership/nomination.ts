import { embed, type Part } from "../../model/actor-part.js";
import { type RuleMessage, type RuleState, type RuleTypes, ruleActor } from "../../model/rule-actor.js";
import { changingSite } from "../../model/rule-sites.js";
import { election } from "../election.js";
import { MAX_MEMBERS, type Seat } from "./records.js";
import type { MembershipMessage, MembershipTypes } from "./types.js";

export interface Nomination {
  readonly election: RuleState;
}

/** Rule R, running on the session's tree as it changes. */
export const nomination: Part<Nomination, MembershipTypes, RuleState, RuleTypes> = embed(
  ruleActor("election", changingSite(election, { C: MAX_MEMBERS })),
  {
    state: (outer: Nomination): RuleState => outer.election,
    wrap: (message: RuleMessage): MembershipMessage => ({ type: "election", message }),
    onEvent(): void {},
  },
);

/** Rule R needs three nodes; with fewer, the eldest stands. */
export function isNominee({ election }: Nomination, seats: readonly Seat[], id: number): boolean {
  if (seats.length < 3) return seats[0]?.id === id;
  const [level] = election.fields;
  return !election.hungry && election.edges.every(({ met, fields }) => met && fields[0] < level);
}
