// A member's answer to a roll call. Every loan ends, and each hold becomes a loan from the controller itself.
import { advanceAll } from "../advance.js";
import { setDemand } from "../demand.js";
import { claimControl, dropDelegations, repoint } from "../hand-off.js";
import { endHold } from "../holds.js";
import { adoptedLoan, reclaimAll } from "../loans.js";
import { UNWANTED } from "../messages.js";
import { subjectOf } from "../routing.js";
import { type AcpState, type Entry, isReserved, NEVER, NO_PASS, SELF, type Self, sendOrKeep } from "../state.js";
import type { CallMessage, HeldName, LentName } from "./messages.js";
import type { MemberLease } from "./state.js";

/** In characters. Together these keep a page small beside what a server allows a message. */
const PAGE_LENGTH = 4096;
const ROW_OVERHEAD = 12;

/** Forgets a row's loans, and all demand but the member's own. Returns what it still holds. */
function voidLoans(node: AcpState, self: Self, lease: MemberLease, entry: Entry): HeldName | undefined {
  const { loan, resource, holds } = entry;
  for (const borrower of entry.borrowers) lease.lent.push({ resource: subjectOf(resource), borrower });
  reclaimAll(node, self, entry);
  for (const branch of entry.branches.values()) {
    if (branch.id === SELF) continue;
    setDemand(node, self, entry, branch, 0, 0);
    entry.branches.delete(branch.id);
  }
  entry.loan = null;
  entry.told = 0;
  entry.tellAt = NEVER;
  entry.recall = UNWANTED;
  entry.entriesLeft = 0;
  if (entry.due.length === 0) entry.cursor = NO_PASS;
  if (loan?.lender === SELF) node.highWater = Math.max(node.highWater, loan.lastFence);
  if (loan === null || holds.length === 0) return undefined;
  if (isReserved(resource)) {
    // The tokens that it made are adopted like any others, so control goes home and is claimed again.
    const { wanted } = holds[0];
    endHold(entry, 0, undefined);
    if (!wanted) claimControl(node, self, subjectOf(resource));
    return undefined;
  }
  const held = { resource, mode: loan.mode, round: loan.round };
  entry.loan = adoptedLoan(lease.caller === self.id ? SELF : lease.caller, lease.roll, held);
  return held;
}

function sendReport(node: AcpState, self: Self, lease: MemberLease, held: readonly HeldName[]): void {
  const pages: { held: HeldName[]; lent: LentName[] }[] = [{ held: [], lent: [] }];
  let length = 0;
  for (const row of [...held, ...lease.lent]) {
    if (length >= PAGE_LENGTH) {
      pages.push({ held: [], lent: [] });
      length = 0;
    }
    length += row.resource.length + ROW_OVERHEAD;
    if ("borrower" in row) pages[pages.length - 1].lent.push(row);
    else pages[pages.length - 1].held.push(row);
  }
  const terms = { leaseMs: self.config.leaseMs, clock: self.now, records: lease.recorded !== null };
  for (const [page, rows] of pages.entries()) {
    const { caller, roll: epoch } = lease;
    sendOrKeep(node, self, caller, { type: "report", epoch, page, pages: pages.length, ...rows, ...terms });
  }
}

export function answerCall(node: AcpState, self: Self, lease: MemberLease, call: CallMessage, from: number): void {
  if (call.epoch <= lease.roll) return;
  Object.assign(lease, { roll: call.epoch, caller: from, booked: false, recount: false, broken: false });
  lease.deferred.clear();
  lease.strangers.clear();
  if (from !== self.id) {
    node.authority = null;
    node.ledger = null;
  }
  dropDelegations(node, self);
  const held = [...node.entries.values()].flatMap((entry) => voidLoans(node, self, lease, entry) ?? []);
  const records = call.process === self.config.process;
  lease.recorded = records ? new Map(held.map(({ resource }): [string, boolean] => [resource, true])) : null;
  sendReport(node, self, lease, held);
  for (const peer of lease.early) self.send(peer, { type: "hello" });
  lease.early.clear();
  advanceAll(node, self, (entry: Entry): void => repoint(node, self, entry));
}
