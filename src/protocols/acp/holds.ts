// This member's own requests, from the grant on.
import { syncOwnDemand } from "./demand.js";
import type { AcpEvent, DenialReason, LossReason, RevocationReason } from "./events.js";
import type { FloorMode } from "./inputs.js";
import { clockFence } from "./lease-rules.js";
import { EXCLUSIVE } from "./messages.js";
import { noteServed } from "./ranking.js";
import {
  type AcpState,
  type Claim,
  type Entry,
  invariant,
  isReserved,
  type Loan,
  NEVER,
  remind,
  type Self,
} from "./state.js";

export function modeName(mode: number): FloorMode {
  return mode === EXCLUSIVE ? "exclusive" : "shared";
}

export function tellMember(self: Self, entry: Entry, event: AcpEvent): void {
  if (!isReserved(entry.resource)) self.emit(event);
}

/** Grants the first request in the queue. `recall` says whether anyone waits behind it. */
export function grantFirst(
  node: AcpState,
  self: Self,
  entry: Entry,
  loan: Loan,
  recall: (self: Self, entry: Entry, loan: Loan) => number,
): void {
  const claim = entry.queue.shift() as Claim;
  invariant(claim.mode === loan.mode, "a token serves requests of its own mode");
  if (claim.mode === EXCLUSIVE) {
    invariant(entry.holds.length + entry.borrowers.length === 0, "a writer is alone with the token");
    claim.fence = loan.fence + 1;
    if (node.lease !== null) {
      const { wallMicros, fenceRange } = self.config;
      claim.fence = Math.max(claim.fence, clockFence(wallMicros?.() ?? 0, loan.lastFence, fenceRange));
    }
    invariant(claim.fence <= loan.lastFence, "a fence lies in its token's range");
    loan.fence = claim.parked ? loan.lastFence : claim.fence;
  } else claim.fence = loan.fence;
  noteServed(node, self, entry, claim.fence);
  syncOwnDemand(node, self, entry);
  claim.lastFence = loan.fence;
  claim.deadline = loan.deadline;
  claim.wanted = claim.parked && recall(self, entry, loan) > 0;
  if (claim.turnMs !== NEVER) {
    claim.turnEnd = self.now + claim.turnMs;
    remind(node, self, entry, claim.turnEnd);
  }
  loan.usedHere = true;
  loan.parkedUntil = NEVER;
  entry.holds.push(claim);
  entry.changed = true;
  const { request, fence, lastFence, wanted } = claim;
  const deadline = node.lease === null ? claim.deadline : node.lease.deadline;
  const mode = modeName(claim.mode);
  tellMember(self, entry, {
    type: "grant",
    resource: entry.resource,
    request,
    mode,
    fence,
    lastFence,
    deadline,
    wanted,
  });
}

/** `lastFence` is the highest that it gave out, if that is known. */
export function endHold(entry: Entry, at: number, lastFence: number | undefined): void {
  const { holds, loan } = entry;
  const hold = holds[at];
  if (at === holds.length - 1) holds.pop();
  else holds.splice(at, 1);
  entry.changed = true;
  if (loan && lastFence !== undefined && lastFence <= hold.lastFence) loan.fence = Math.max(hold.fence, lastFence);
}

export function loseHold(self: Self, entry: Entry, at: number, reason: LossReason): void {
  const { request } = entry.holds[at];
  endHold(entry, at, undefined);
  tellMember(self, entry, { type: "lost", resource: entry.resource, request, reason });
}

export function loseHolds(self: Self, entry: Entry, reason: LossReason): void {
  while (entry.holds.length > 0) loseHold(self, entry, entry.holds.length - 1, reason);
}

/** Its lease is extended no more, so a holder that never answers is waited out. */
export function revokeHold(node: AcpState, self: Self, entry: Entry, hold: Claim, reason: RevocationReason): void {
  if (hold.revoked) return;
  hold.revoked = true;
  if (node.lease !== null) hold.deadline = node.lease.deadline;
  remind(node, self, entry, hold.deadline);
  tellMember(self, entry, { type: "revoking", resource: entry.resource, request: hold.request, reason });
}

export function denyWaiting(
  node: AcpState,
  self: Self,
  entry: Entry,
  reason: DenialReason,
  chosen: (claim: Claim) => boolean = (): boolean => true,
): void {
  for (const claim of entry.queue.splice(0)) {
    if (!chosen(claim)) entry.queue.push(claim);
    else {
      entry.changed = true;
      tellMember(self, entry, { type: "denied", resource: entry.resource, request: claim.request, reason });
    }
  }
  syncOwnDemand(node, self, entry);
}
