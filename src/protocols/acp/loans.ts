// The token's moves: lending it, giving it back, and telling the way up what is wanted.
import { branchOf, setDemand, shortestTurn, topPriority, totalDemand } from "./demand.js";
import type { LossReason } from "./events.js";
import { denyWaiting, loseHolds } from "./holds.js";
import { contains } from "./labels.js";
import { anchoredDeadline, cappedDeadline } from "./lease-rules.js";
import type { HeldName } from "./live/messages.js";
import { EXCLUSIVE, type FullMessage, type GrantMessage, STEAL, UNWANTED } from "./messages.js";
import { leastServed } from "./ranking.js";
import { treeOf } from "./routing.js";
import {
  type AcpState,
  type Branch,
  coveredBy,
  type Entry,
  invariant,
  type Loan,
  NEVER,
  NO_PASS,
  remind,
  rollOf,
  SELF,
  type Self,
} from "./state.js";

/** Without leases nobody needs the time, and leaving it out lets equal states compare equal. */
export function clockOf(self: Self): number {
  return self.config.loanMs === NEVER ? 0 : self.now;
}

export function newLoan(lender: number, terms: Omit<GrantMessage, "type" | "resource" | "cutoff">): Loan {
  const { epoch, round, step, mode, fence, lastFence, recall, deadline } = terms;
  return {
    lender,
    epoch,
    round,
    step,
    mode,
    fence,
    lastFence,
    recall,
    cutoff: NEVER,
    lentCutoff: NEVER,
    favoured: false,
    fresh: true,
    usedHere: false,
    parkedUntil: NEVER,
    deadline,
    justLeased: false,
    renewAt: NEVER,
  };
}

/** The loan that a roll call makes of a hold. It has no fences left to give, so a writer's is not used again. */
export function adoptedLoan(lender: number, epoch: number, { mode, round }: HeldName): Loan {
  const fences = { fence: round, lastFence: round };
  const loan = newLoan(lender, { epoch, round, step: 0, mode, ...fences, deadline: NEVER, recall: UNWANTED });
  loan.fresh = false;
  return loan;
}

/** A borrower renews at half time. One that has not by this share of its lease is probed. */
const PROBE_SHARE = 0.8;

/** Records a branch's lease, and returns its end on the branch's clock. */
export function recordLease(node: AcpState, self: Self, entry: Entry, loan: Loan, branch: Branch): number {
  const { loanMs, drift } = self.config;
  if (loanMs === NEVER) return NEVER;
  const { now } = self;
  branch.deadline = cappedDeadline(loan, now, loanMs);
  branch.probeAt = now + (branch.deadline - now) * PROBE_SHARE;
  branch.renewing = false;
  remind(node, self, entry, branch.probeAt);
  return anchoredDeadline(branch, drift);
}

export function addBorrower(node: AcpState, self: Self, entry: Entry, loan: Loan, branch: Branch, step: number): void {
  invariant(branch.lent === 0, "a branch has one loan at a time");
  invariant(
    loan.mode !== EXCLUSIVE || entry.holds.length + entry.borrowers.length === 0,
    "a writer's token is in one place",
  );
  branch.lent = loan.mode;
  branch.step = step;
  branch.slot = entry.borrowers.push(branch.id) - 1;
  setDemand(node, self, entry, branch, branch.modes & ~coveredBy(loan.mode), branch.priority);
  loan.fence = loan.lastFence;
  loan.usedHere = false;
  loan.parkedUntil = NEVER;
}

export function lend(node: AcpState, self: Self, entry: Entry, loan: Loan, branch: Branch): void {
  const { epoch, round, mode, fence, lastFence, lentCutoff: cutoff } = loan;
  const { resource, recall } = entry;
  const step = ++node.steps;
  if (node.lease !== null && !contains(treeOf(node, self), branch.id)) node.lease.strangers.add(branch.id);
  addBorrower(node, self, entry, loan, branch, step);
  const deadline = recordLease(node, self, entry, loan, branch);
  self.send(branch.id, {
    type: "grant",
    resource,
    epoch,
    round,
    step,
    mode,
    fence,
    lastFence,
    deadline,
    recall,
    cutoff,
  });
}

/** The caller sets the branch's demand afterwards, since the loan no longer covers any of it. */
export function removeBorrower(entry: Entry, branch: Branch): void {
  invariant(entry.borrowers[branch.slot] === branch.id, "a borrower knows its place in the list");
  const last = entry.borrowers.pop() as number;
  if (last !== branch.id) {
    entry.borrowers[branch.slot] = last;
    branchOf(entry, last).slot = branch.slot;
  }
  branch.lent = 0;
  branch.renewing = false;
}

/** Writes a loan off. Its demand goes too: a branch that is still alive repeats it. */
export function reclaim(node: AcpState, self: Self, entry: Entry, branch: Branch): void {
  removeBorrower(entry, branch);
  setDemand(node, self, entry, branch, 0, 0);
}

export function reclaimAll(node: AcpState, self: Self, entry: Entry): void {
  while (entry.borrowers.length > 0) reclaim(node, self, entry, branchOf(entry, entry.borrowers[0]));
}

export function sendRecall(self: Self, { resource, recall }: Entry, loan: Loan, branch: Branch): void {
  const { epoch, round, lentCutoff: cutoff } = loan;
  self.send(branch.id, { type: "recall", resource, epoch, round, step: branch.step, recall, cutoff });
}

function noteTold(node: AcpState, self: Self, entry: Entry, modes: number, priority: number): void {
  entry.told = modes;
  entry.toldPriority = priority;
  entry.toldTurnMs = shortestTurn(entry);
  entry.toldLastServed = leastServed(self, entry);
  entry.tellAt = NEVER;
  if (modes === 0 || self.config.loanMs === NEVER) return;
  // An old anchor loses a share of its age to the drift margin, so a long wait renews it.
  entry.tellAt = self.now + self.config.loanMs;
  remind(node, self, entry, entry.tellAt);
}

/** Ends the loan. RETURN carries the demand that is left, and so stands for the next REQUEST. */
export function giveBack(node: AcpState, self: Self, entry: Entry, loan: Loan): void {
  const { lender, epoch, round, step, fence } = loan;
  const { resource } = entry;
  invariant(entry.holds.length + entry.borrowers.length === 0, "a token goes back only when nobody is using it");
  entry.loan = null;
  entry.entriesLeft = 0;
  if (!loan.fresh) entry.spoiled = 0;
  if (entry.due.length === 0) entry.cursor = NO_PASS;
  if (lender === SELF) {
    const used = Math.max(fence, round);
    node.highWater = Math.max(node.highWater, used);
    const delegation = node.delegations?.get(resource);
    if (delegation) delegation.highWater = Math.max(delegation.highWater, used);
    return;
  }
  const modes = lender === entry.up ? totalDemand(entry) : 0;
  const priority = modes & EXCLUSIVE ? topPriority(entry) : 0;
  if (lender === entry.up) noteTold(node, self, entry, modes, priority);
  const { toldTurnMs: turnMs, toldLastServed: lastServed } = entry;
  const clock = clockOf(self);
  self.send(lender, {
    type: "return",
    resource,
    epoch,
    round,
    step,
    fence,
    modes,
    priority,
    turnMs,
    lastServed,
    clock,
  });
}

/** Ends a loan that has run out or been superseded, as have all the loans made from it. */
export function forfeit(node: AcpState, self: Self, entry: Entry, loan: Loan, reason: LossReason): void {
  loseHolds(self, entry, reason);
  reclaimAll(node, self, entry);
  giveBack(node, self, entry, loan);
}

/** The first demand goes up at once, or when the window ends. Later ones are absorbed, unless they add something. */
export function tellUp(node: AcpState, self: Self, entry: Entry): void {
  if (entry.up < 0) return;
  const modes = totalDemand(entry) & ~coveredBy(entry.loan?.mode ?? 0);
  if (modes === 0 && entry.told === 0) {
    entry.tellAt = NEVER;
    return;
  }
  const { windowMs } = self.config;
  const priority = modes & EXCLUSIVE ? topPriority(entry) : 0;
  const gathering = entry.told === 0 && windowMs > 0 && (modes & STEAL) === 0;
  if (gathering && entry.tellAt === NEVER) {
    entry.tellAt = self.now + windowMs;
    remind(node, self, entry, entry.tellAt);
  }
  const news = !gathering && (modes !== entry.told || priority > entry.toldPriority);
  if (!news && (entry.tellAt === NEVER || self.now < entry.tellAt)) return;
  noteTold(node, self, entry, modes, priority);
  const { resource, toldTurnMs: turnMs, toldLastServed: lastServed } = entry;
  self.send(entry.up, {
    type: "request",
    epoch: rollOf(node),
    resource,
    modes,
    priority,
    turnMs,
    lastServed,
    clock: clockOf(self),
  });
}

/** Denies everyone who waits at or behind this node, because of a limit at or above it, or leases that do not reach it. */
export function refuseAll(node: AcpState, self: Self, entry: Entry, reason: FullMessage["reason"]): void {
  denyWaiting(node, self, entry, reason);
  for (const branch of entry.branches.values()) {
    if (branch.counted === 0) continue;
    setDemand(node, self, entry, branch, 0, 0);
    self.send(branch.id, { type: "full", resource: entry.resource, reason });
  }
}
