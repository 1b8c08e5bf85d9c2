// Least-recently-served, by originating node (§3.4). Each node remembers the fence of its last turn and sends it with its
// demand. The token goes down with a cutoff, which keeps it in a subtree only while nobody outside is ahead.
import { branchOf } from "./demand.js";
import { STEAL, UNRANKED } from "./messages.js";
import { usesRank } from "./policies.js";
import { type AcpState, type Branch, type Entry, type Loan, NEVER, remember, type Self } from "./state.js";

export function noteServed(node: AcpState, self: Self, entry: Entry, fence: number): void {
  if (!usesRank(self.config.policy)) return;
  node.served ??= new Map();
  remember(node.served, entry.resource, fence);
}

/** The lowest `lastServed` among the writers that wait. */
export function leastServed(self: Self, entry: Entry): number {
  const { policy } = self.config;
  if (!usesRank(policy)) return UNRANKED;
  let least = NEVER;
  for (const id of entry.later) least = Math.min(least, branchOf(entry, id).lastServed);
  for (let at = entry.due.length - 1; at >= 0; at--) {
    const branch = branchOf(entry, entry.due[at]);
    least = Math.min(least, branch.lastServed);
    if (policy === "least-recently-served" && !isFavoured(branch)) break;
  }
  return least;
}

function isFavoured({ priority, counted }: Branch): boolean {
  return priority > 0 || (counted & STEAL) !== 0;
}

/**
 * The first waiter that the cutoff lets through. A pass serves those whose last turn came before it began, so a
 * priority wins only once in each. `mayRepeat` allows another pass here.
 */
export function nextInRank(self: Self, entry: Entry, loan: Loan, mayRepeat: boolean): Branch | undefined {
  const least = leastServed(self, entry);
  if (least === NEVER) return undefined;
  if (loan.cutoff === NEVER || (mayRepeat && least > loan.cutoff)) loan.cutoff = Math.max(loan.fence, least);
  if (least > loan.cutoff && entry.steals === 0) return undefined;
  const admitted = ({ lastServed, counted }: Branch): boolean => lastServed <= loan.cutoff || (counted & STEAL) !== 0;
  const branch = branchOf(entry, entry.due.findLast((id): boolean => admitted(branchOf(entry, id))) as number);
  loan.favoured = isFavoured(branch);
  return branch;
}

/** The cutoff for the branch that has the token, or is about to. */
export function borrowersCutoff(self: Self, entry: Entry, loan: Loan): number {
  if (loan.cutoff === NEVER || self.config.policy !== "least-recently-served") return NEVER;
  return loan.favoured ? loan.cutoff : Math.min(loan.cutoff, leastServed(self, entry));
}
