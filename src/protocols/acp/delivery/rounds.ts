// A member that has unconfirmed casts looks after them in rounds.
import { treeOf } from "../routing.js";
import type { AcpState, Self } from "../state.js";
import type { Delivery } from "./state.js";

const LONGEST_ROUND_MS = 150;
const ROUNDS_A_LEASE = 10;
/** A round checks every member, so rounds are further apart in a session of more than this many. */
const MEMBERS_A_ROUND = 64;

export function roundMs(node: AcpState, self: Self): number {
  const crowding = Math.max(1, treeOf(node, self).parent.length / MEMBERS_A_ROUND);
  return Math.min(LONGEST_ROUND_MS, self.config.leaseMs / ROUNDS_A_LEASE) * crowding;
}

export function planRound(node: AcpState, self: Self, delivery: Delivery): void {
  if (!delivery.ticking) self.setTimer("round", roundMs(node, self));
  delivery.ticking = true;
}

/** Whether all that this member has sent is known to have arrived. */
export function isDelivered({ delivery }: AcpState): boolean {
  return delivery === null || (delivery.outbox.length === 0 && !delivery.order?.pending.length);
}
