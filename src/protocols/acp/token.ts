// What a node records when demand or the token reaches it. Each handler returns the row that must then settle.
import { addEntry, branchOf, hasRoom, setDemand, setRank } from "./demand.js";
import { bearsStamp } from "./lease-rules.js";
import { catchUp, scheduleRenewal } from "./leases.js";
import { clockOf, forfeit, newLoan, refuseAll, removeBorrower } from "./loans.js";
import {
  type Demand,
  type FullMessage,
  type GrantMessage,
  NO_DEMAND,
  type RecallMessage,
  type ReturnMessage,
} from "./messages.js";
import { type AcpState, type Branch, countDrop, coveredBy, type Entry, NEVER, type Self } from "./state.js";

function hearDemand(node: AcpState, self: Self, entry: Entry, branch: Branch, demand: Demand): void {
  if (self.config.loanMs !== NEVER) {
    branch.clock = demand.clock;
    branch.heardAt = self.now;
  }
  if (demand.modes !== 0) setRank(self, entry, branch, demand.turnMs, demand.lastServed);
  setDemand(node, self, entry, branch, demand.modes, demand.priority);
}

export function onRequest(
  node: AcpState,
  self: Self,
  known: Entry | undefined,
  demand: Demand,
  from: number,
): Entry | undefined {
  if (known === undefined && demand.modes === 0) return undefined;
  const entry = known ?? (hasRoom(node, self) ? addEntry(node, self, demand.resource) : undefined);
  if (entry) hearDemand(node, self, entry, branchOf(entry, from), demand);
  else self.send(from, { type: "full", resource: demand.resource, reason: "limit" });
  return entry;
}

export function onReturn(node: AcpState, self: Self, entry: Entry, message: ReturnMessage, from: number): void {
  const { loan } = entry;
  const branch = branchOf(entry, from);
  if (loan !== null && branch.lent !== 0 && bearsStamp(message, loan, branch.step)) {
    removeBorrower(entry, branch);
    loan.fence = message.fence;
  } else countDrop(node, "stale");
  hearDemand(node, self, entry, branch, message);
}

/** Links repeat nothing, but a token that came twice would be two tokens, so where faults are expected it is checked. */
function isRepeat(node: AcpState, self: Self, message: GrantMessage, from: number): boolean {
  if (self.config.loanMs === NEVER) return false;
  node.seen ??= new Map();
  if (message.step <= (node.seen.get(from) ?? 0)) return true;
  node.seen.set(from, message.step);
  return false;
}

export function onGrant(
  node: AcpState,
  self: Self,
  entry: Entry | undefined,
  message: GrantMessage,
  from: number,
): void {
  if (isRepeat(node, self, message, from)) {
    countDrop(node, "stale");
    return;
  }
  const { resource, epoch, round, step, fence } = message;
  const held = entry?.loan;
  if (entry && held && (epoch > held.epoch || (epoch === held.epoch && round > held.round))) {
    forfeit(node, self, entry, held, epoch > held.epoch ? "epoch" : "expired");
  }
  if (entry === undefined || entry.loan !== null) {
    // Its demand was withdrawn, or is served by a loan that came another way during a repair.
    self.send(from, { type: "return", resource, epoch, round, step, fence, ...NO_DEMAND, clock: clockOf(self) });
    if (entry?.up === from) entry.told = 0;
    return;
  }
  if (from === entry.up) entry.told &= ~coveredBy(message.mode);
  entry.loan = newLoan(from, message);
  entry.loan.cutoff = message.cutoff;
  scheduleRenewal(node, self, entry, entry.loan);
  catchUp(node, self, entry);
}

export function onRecall({ loan }: Entry, message: RecallMessage, from: number): void {
  if (loan?.lender !== from || !bearsStamp(message, loan, loan.step)) return;
  loan.recall = message.recall;
  loan.cutoff = Math.min(loan.cutoff, message.cutoff);
}

export function onFull(node: AcpState, self: Self, entry: Entry, { reason }: FullMessage, from: number): void {
  if (from !== entry.up) return;
  entry.told = 0;
  refuseAll(node, self, entry, reason);
}
