// The lease of each loan on a fixed tree: renewal, extension, probes and expiry.
import { isChangingHands, mintOf } from "./controller.js";
import { branchOf } from "./demand.js";
import { loseHold, revokeHold, tellMember } from "./holds.js";
import { bearsStamp } from "./lease-rules.js";
import { hasLease, SCANT_SHARE } from "./live/gates.js";
import { forfeit, reclaim, recordLease, refuseAll } from "./loans.js";
import { type ExtendMessage, type ProbeMessage, type RenewMessage, UNWANTED, WANTED } from "./messages.js";
import {
  type AcpState,
  type Branch,
  countDrop,
  type Entry,
  type Loan,
  NEVER,
  remind,
  SELF,
  type Self,
} from "./state.js";

/** The share of a whole lease that a node likes to have left when it grants or lends. */
const AMPLE_SHARE = 0.4;
const MAX_SPOILED = 8;

export function scheduleRenewal(node: AcpState, self: Self, entry: Entry, loan: Loan): void {
  if (loan.deadline === NEVER) return;
  const leftMs = loan.deadline - self.now;
  loan.justLeased = leftMs >= self.config.leaseMs * SCANT_SHARE;
  loan.renewAt = self.now + leftMs / 2;
  remind(node, self, entry, Math.min(loan.renewAt, loan.deadline));
}

export function renew(self: Self, entry: Entry, loan: Loan): void {
  const { lender, epoch, round, step } = loan;
  loan.renewAt = NEVER;
  self.send(lender, { type: "renew", resource: entry.resource, epoch, round, step, clock: self.now });
}

/** Whether enough of a lease is left to pass on. If not it is renewed first, or leases would shrink at every hop. */
export function hasTime(node: AcpState, self: Self, entry: Entry, loan: Loan): boolean {
  if (node.lease !== null) return hasLease(node.lease, self, entry);
  const { leaseMs } = self.config;
  if (leaseMs === NEVER || loan.justLeased) return true;
  if (loan.deadline - self.now >= leaseMs * (loan.lender === SELF ? SCANT_SHARE : AMPLE_SHARE)) return true;
  if (loan.renewAt !== NEVER) renew(self, entry, loan);
  return false;
}

function answerRenewal(node: AcpState, self: Self, entry: Entry, loan: Loan, branch: Branch): void {
  if (!branch.renewing || !hasTime(node, self, entry, loan)) return;
  const { epoch, round, lender, renewAt, deadline: own } = loan;
  const recorded = branch.deadline;
  const answerIsComing = lender !== SELF && renewAt === NEVER;
  if (answerIsComing && own <= recorded) return;
  const deadline = recordLease(node, self, entry, loan, branch);
  // The new anchor alone may give it more. If that was all, it gets the next extension without asking.
  branch.renewing = branch.deadline <= recorded;
  self.send(branch.id, { type: "extend", resource: entry.resource, epoch, round, step: branch.step, deadline });
}

function passOnExtension(node: AcpState, self: Self, entry: Entry, loan: Loan): void {
  const { deadline } = loan;
  for (const hold of entry.holds) {
    if (hold.revoked || hold.deadline === deadline) continue;
    hold.deadline = deadline;
    tellMember(self, entry, { type: "extended", resource: entry.resource, request: hold.request, deadline });
  }
  for (const id of entry.borrowers) answerRenewal(node, self, entry, loan, branchOf(entry, id));
}

export function onRenew(node: AcpState, self: Self, entry: Entry, message: RenewMessage, from: number): void {
  const { loan } = entry;
  const branch = branchOf(entry, from);
  if (loan === null || branch.lent === 0 || !bearsStamp(message, loan, branch.step)) {
    countDrop(node, "stale");
    return;
  }
  branch.clock = message.clock;
  branch.heardAt = self.now;
  branch.renewing = true;
  answerRenewal(node, self, entry, loan, branch);
}

export function onExtend(node: AcpState, self: Self, entry: Entry, message: ExtendMessage, from: number): void {
  const { loan } = entry;
  if (loan?.lender !== from || !bearsStamp(message, loan, loan.step)) {
    countDrop(node, "stale");
    return;
  }
  loan.deadline = Math.max(loan.deadline, message.deadline);
  scheduleRenewal(node, self, entry, loan);
  loan.justLeased = true;
  passOnExtension(node, self, entry, loan);
}

export function onProbe(self: Self, entry: Entry, message: ProbeMessage, from: number): void {
  const { loan } = entry;
  if (loan?.lender === from && bearsStamp(message, loan, loan.step)) renew(self, entry, loan);
}

/** Brings a token that this node made into line with the authority that it has now. */
export function followAuthority(node: AcpState, self: Self, entry: Entry): void {
  const { loan, resource } = entry;
  if (loan?.lender !== SELF) return;
  const { authority } = mintOf(node, self, resource);
  loan.recall = isChangingHands(node, self, resource) ? WANTED : UNWANTED;
  if (authority === null || self.config.loanMs === NEVER) return;
  if (authority.epoch !== loan.epoch) forfeit(node, self, entry, loan, "epoch");
  else if (authority.until > loan.deadline) {
    loan.deadline = authority.until;
    passOnExtension(node, self, entry, loan);
  }
}

function checkHolds(node: AcpState, self: Self, entry: Entry, now: number): void {
  for (let at = entry.holds.length - 1; at >= 0; at--) {
    const hold = entry.holds[at];
    if (now >= hold.deadline) loseHold(self, entry, at, "expired");
    else {
      if (now >= hold.turnEnd) revokeHold(node, self, entry, hold, "turn");
      remind(node, self, entry, hold.revoked ? hold.deadline : hold.turnEnd);
    }
  }
}

function checkBorrower(node: AcpState, self: Self, entry: Entry, loan: Loan, branch: Branch, now: number): void {
  if (now >= branch.deadline) {
    reclaim(node, self, entry, branch);
    return;
  }
  if (now >= branch.probeAt) {
    branch.probeAt = NEVER;
    if (!branch.renewing) {
      const { epoch, round } = loan;
      self.send(branch.id, { type: "probe", resource: entry.resource, epoch, round, step: branch.step });
      self.emit({ type: "suspect", member: branch.id });
    }
  }
  remind(node, self, entry, Math.min(branch.probeAt, branch.deadline));
}

/** A token that keeps running out before it can be used would go back and forth for ever. */
function expire(node: AcpState, self: Self, entry: Entry, loan: Loan): void {
  if (loan.fresh && loan.lender !== SELF && ++entry.spoiled >= MAX_SPOILED) refuseAll(node, self, entry, "lease");
  forfeit(node, self, entry, loan, "expired");
}

/** Does all that has fallen due. It runs before any handler sees the row, so an expired lease never revives. */
export function catchUp(node: AcpState, self: Self, entry: Entry): void {
  if (entry.alarm === NEVER) return;
  const { now } = self;
  if (now < entry.alarm) return;
  entry.alarm = NEVER;
  const { loan } = entry;
  if (loan !== null && now >= loan.deadline) expire(node, self, entry, loan);
  else if (loan !== null) {
    checkHolds(node, self, entry, now);
    for (const id of [...entry.borrowers]) checkBorrower(node, self, entry, loan, branchOf(entry, id), now);
    if (now >= loan.renewAt) renew(self, entry, loan);
    remind(node, self, entry, Math.min(loan.deadline, loan.renewAt));
    if (loan.parkedUntil > now) remind(node, self, entry, loan.parkedUntil);
  }
  if (entry.tellAt > now) remind(node, self, entry, entry.tellAt);
  if (entry.retryAt > now) remind(node, self, entry, entry.retryAt);
}
