// The token's tour of those who wait. Handlers only record what they hear; `settle` then does all that the new state calls for.
import { isBehindClock, openRound } from "./controller.js";
import { beginPass, branchOf, hasWriters, visit } from "./demand.js";
import { grantFirst, revokeHold, tellMember } from "./holds.js";
import { hasTime } from "./leases.js";
import { isRecorded } from "./live/gates.js";
import { giveBack, lend, sendRecall, tellUp } from "./loans.js";
import { EXCLUSIVE, SHARED, STEAL, UNWANTED, URGENT, WANTED } from "./messages.js";
import { borrowersCutoff, nextInRank } from "./ranking.js";
import {
  type AcpState,
  type Branch,
  type Entry,
  invariant,
  isReserved,
  type Loan,
  NEVER,
  NO_PASS,
  remind,
  SELF,
  type Self,
} from "./state.js";

/** How badly this node needs the token back from its borrowers and its own holders. */
function recallLevel(self: Self, entry: Entry, loan: Loan): number {
  if (entry.steals > 0 || loan.recall === URGENT) return URGENT;
  if (loan.recall === WANTED || hasWriters(entry)) return WANTED;
  if (loan.mode === SHARED) return UNWANTED;
  // Where tokens never park, each is lent as already wanted, and no recall is ever sent.
  const parks = self.config.parkMs !== null || isReserved(entry.resource);
  return parks && entry.readers.length === 0 ? UNWANTED : WANTED;
}

function passOnRecall(node: AcpState, self: Self, entry: Entry, loan: Loan): void {
  const level = recallLevel(self, entry, loan);
  const cutoff = entry.borrowers.length > 0 ? borrowersCutoff(self, entry, loan) : NEVER;
  const changed = level !== entry.recall || cutoff < loan.lentCutoff;
  if (!changed && level !== URGENT) return;
  if (changed) {
    entry.recall = level;
    loan.lentCutoff = cutoff;
    for (const id of entry.borrowers) sendRecall(self, entry, loan, branchOf(entry, id));
  }
  if (level === UNWANTED) return;
  for (const hold of entry.holds) {
    if (level === URGENT) revokeHold(node, self, entry, hold, "stolen");
    else if (hold.parked && !hold.wanted) {
      hold.wanted = true;
      tellMember(self, entry, { type: "wanted", resource: entry.resource, request: hold.request });
    }
  }
}

/** Whether an idle token stays here, with its last user. */
function staysParked(node: AcpState, self: Self, entry: Entry, loan: Loan): boolean {
  const { parkMs } = self.config;
  if (!parkMs || !loan.usedHere || loan.lender === SELF || recallLevel(self, entry, loan) !== UNWANTED) return false;
  if (parkMs === NEVER) return true;
  if (loan.parkedUntil === NEVER) {
    loan.parkedUntil = self.now + parkMs;
    remind(node, self, entry, loan.parkedUntil);
  }
  return self.now < loan.parkedUntil;
}

/** The branch to visit next, unless the token has done its work here. */
function nextWriter(self: Self, entry: Entry, loan: Loan): Branch | undefined {
  const unwanted = loan.recall === UNWANTED && loan.lender !== SELF && entry.readers.length === 0;
  if (self.config.policy === "least-recently-served") return nextInRank(self, entry, loan, unwanted);
  if (entry.due.length === 0) {
    entry.cursor = NO_PASS;
    if (entry.later.length === 0 || !(loan.fresh || unwanted)) return undefined;
    beginPass(self, entry);
  }
  return branchOf(entry, entry.due[entry.due.length - 1]);
}

/** Takes the pass one visit further. Returns whether the token is still needed here. */
function serveWriters(node: AcpState, self: Self, entry: Entry, loan: Loan): boolean {
  if (entry.holds.length > 0 || entry.borrowers.length > 0) return true;
  if (loan.fence >= loan.lastFence || isBehindClock(node, self, entry, loan)) return false;
  const urgent = entry.steals > 0 || loan.recall === URGENT;
  if (entry.entriesLeft > 0 && !urgent && entry.queue.at(0)?.mode === EXCLUSIVE) {
    if (!hasTime(node, self, entry, loan) || !isRecorded(node, self, entry)) return true;
    entry.entriesLeft--;
    grantFirst(node, self, entry, loan, recallLevel);
    return true;
  }
  entry.entriesLeft = 0;
  const branch = nextWriter(self, entry, loan);
  if (branch === undefined) return staysParked(node, self, entry, loan);
  if (urgent && (branch.counted & STEAL) === 0) return false;
  if (!hasTime(node, self, entry, loan) || (branch.id === SELF && !isRecorded(node, self, entry))) return true;
  loan.fresh = false;
  visit(node, self, entry, branch);
  if (branch.id === SELF) {
    entry.entriesLeft = entry.queue[0].parked ? 0 : self.config.entriesPerVisit - 1;
    grantFirst(node, self, entry, loan, recallLevel);
  } else {
    entry.recall = recallLevel(self, entry, loan);
    loan.lentCutoff = borrowersCutoff(self, entry, loan);
    // This stands for a branch that keeps no record. Any other says better when it returns the token.
    if (self.config.policy !== "cursor") branch.lastServed = loan.fence + 1;
    lend(node, self, entry, loan, branch);
  }
  return true;
}

/** Lets all the readers in at once: those that waited when the token came, and later ones until a writer waits. */
function serveReaders(node: AcpState, self: Self, entry: Entry, loan: Loan): boolean {
  const { readers } = entry;
  const level = recallLevel(self, entry, loan);
  if (readers.length > 0 && (level === UNWANTED || (level === WANTED && loan.fresh))) {
    if (!hasTime(node, self, entry, loan)) return true;
    if (entry.queue.at(0)?.mode === SHARED && !isRecorded(node, self, entry)) return true;
    passOnRecall(node, self, entry, loan);
    while (readers.length > 0) {
      const id = readers[readers.length - 1];
      if (id === SELF) grantFirst(node, self, entry, loan, recallLevel);
      else lend(node, self, entry, loan, branchOf(entry, id));
    }
  }
  loan.fresh = false;
  return entry.holds.length > 0 || entry.borrowers.length > 0 || staysParked(node, self, entry, loan);
}

function isUnused(entry: Entry): boolean {
  if (entry.loan !== null || hasWriters(entry) || entry.readers.length > 0) return false;
  // Demand from above does not count yet, but will if the way up turns.
  return entry.up < 0 || !entry.branches.get(entry.up)?.modes;
}

export function settle(node: AcpState, self: Self, entry: Entry): void {
  for (let loan = entry.loan ?? openRound(node, self, entry); loan !== null; loan = openRound(node, self, entry)) {
    if (loan.mode === EXCLUSIVE ? serveWriters(node, self, entry, loan) : serveReaders(node, self, entry, loan)) {
      passOnRecall(node, self, entry, loan);
      loan.justLeased = false;
      break;
    }
    giveBack(node, self, entry, loan);
  }
  invariant(entry.loan !== null || entry.holds.length + entry.borrowers.length === 0, "holds and loans need a token");
  tellUp(node, self, entry);
  if (isUnused(entry)) node.entries.delete(entry.resource);
}
