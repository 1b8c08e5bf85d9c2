// The roll call, by which a controller finds every hold after any fault: its predecessor's death, a member's, or a
// link that lost messages. A name gets a new token once all who might hold it have answered, or their leases are over.
import { advance, advanceEach } from "../advance.js";
import { addEntry, branchOf } from "../demand.js";
import type { Authority } from "../inputs.js";
import { addBorrower, adoptedLoan, sendRecall } from "../loans.js";
import { EXCLUSIVE, SHARED, UNWANTED } from "../messages.js";
import { treeOf } from "../routing.js";
import { type AcpState, countDrop, invariant, SELF, type Self, sendOrKeep } from "../state.js";
import {
  addLessee,
  confirmRecorded,
  expireAbsent,
  extendLease,
  inheritLedger,
  noteChange,
  onRecord,
} from "./ledger.js";
import type { CallMessage, HeldName, KeepAliveMessage, ReportMessage, ToController } from "./messages.js";
import { mayContain } from "./name-filter.js";
import { answerCall } from "./report.js";
import { type Ledger, type Lessee, LONG_AGO, lessSleep, type MemberLease } from "./state.js";

function callOf({ roll }: Ledger, self: Self): CallMessage {
  return { type: "call", epoch: roll, process: self.config.process };
}

function callRoll(node: AcpState, self: Self, lease: MemberLease, ledger: Ledger, roll: number): void {
  invariant(roll > lease.roll, "roll calls have rising numbers");
  Object.assign(ledger, { roll, recount: false, recording: [], filter: null });
  ledger.pages.clear();
  for (const lessee of ledger.lessees.values()) {
    lessee.missed ||= roll;
    lessee.owed = false;
    ledger.absent.add(lessee);
  }
  const call = callOf(ledger, self);
  for (const id of new Set([...ledger.lessees.keys(), ...(treeOf(node, self).members ?? [])])) {
    if (id !== self.id && !lease.left.includes(id)) self.send(id, call);
  }
  answerCall(node, self, lease, call, self.id);
}

/** A member that left cleanly holds nothing, though a token may have gone through it. */
export function strikeOffLeavers(node: AcpState, self: Self, lease: MemberLease, ledger: Ledger): void {
  for (const id of lease.left) {
    const lessee = ledger.lessees.get(id);
    if (lessee === undefined) continue;
    lessee.until = LONG_AGO;
    if (lessee.missed > 0) continue;
    ledger.lessees.delete(id);
    lease.strangers.add(id);
    noteChange(ledger);
  }
  // Its own answer, which starts the trails, is on its way.
  if (ledger.lessees.get(self.id)?.missed === 0) expireAbsent(node, self, ledger);
}

/** A write to the directory has been confirmed. Its serial number is higher than any earlier roll call's. */
export function onWritten(node: AcpState, self: Self, lease: MemberLease, authority: Authority | null): void {
  const record = authority?.record;
  // A member that has answered a successor's call stays out of control, however late this news is.
  const superseded = !authority || !record || record.serial <= lease.roll;
  if (superseded || node.authority?.epoch !== authority.epoch) node.ledger = null;
  node.authority = superseded ? null : { ...authority, until: lessSleep(lease, record.sentAt, authority.until) };
  if (superseded) return;
  node.highWater = Math.max(node.highWater, authority.fenceStart);
  node.ledger ??= inheritLedger(self, record);
  const { ledger } = node;
  ledger.confirmed = ledger.proposed;
  ledger.writtenAt = lessSleep(lease, record.sentAt, record.sentAt);
  ledger.authorityMs = record.authorityMs;
  for (const { missed, until } of ledger.lessees.values()) if (missed === 0 && until <= self.now) ledger.recount = true;
  if (ledger.recount) {
    callRoll(node, self, lease, ledger, record.serial);
    return;
  }
  for (const lessee of ledger.lessees.values()) if (lessee.owed) extendLease(node, self, ledger, lessee);
  confirmRecorded(node, self, ledger);
  advanceEach(node, self, ledger.deferred);
}

/** Books a reported hold as a loan, unless the name may have gone to someone else since the member got it. */
function adopt(node: AcpState, self: Self, ledger: Ledger, lessee: Lessee, held: HeldName): boolean {
  const { resource, mode, round } = held;
  const { until, inherited } = lessee;
  if (until <= self.now || (inherited !== null && inherited !== "anything" && !mayContain(inherited, resource)))
    return false;
  if (lessee.id !== self.id) {
    const entry = node.entries.get(resource) ?? addEntry(node, self, resource);
    if (entry.loan && (mode !== SHARED || entry.loan.mode !== SHARED || entry.loan.round !== round)) return false;
    entry.loan ??= adoptedLoan(SELF, ledger.roll, held);
    const branch = branchOf(entry, lessee.id);
    addBorrower(node, self, entry, entry.loan, branch, 0);
    if (entry.recall !== UNWANTED) sendRecall(self, entry, entry.loan, branch);
    advance(node, self, resource, entry);
  }
  if (mode === EXCLUSIVE) ledger.found.set(resource, ledger.roll);
  return true;
}

function onReport(
  node: AcpState,
  self: Self,
  lease: MemberLease,
  ledger: Ledger,
  report: ReportMessage,
  id: number,
): void {
  const pages = ledger.pages.get(id) ?? [];
  if (report.page !== pages.length) {
    ledger.recount = true;
    return;
  }
  const lessee = ledger.lessees.get(id) ?? addLessee(ledger, id, ledger.roll);
  const refused = report.held.filter((held): boolean => !adopt(node, self, ledger, lessee, held));
  if (refused.length > 0) sendOrKeep(node, self, id, { type: "disown", epoch: ledger.roll });
  for (const { resource, borrower } of report.lent) {
    const next = ledger.lessees.get(borrower) ?? addLessee(ledger, borrower, lessee.missed);
    if (next.missed > 0) next.trail.add(resource);
  }
  if (report.lent.length > 0) ledger.filter = null;
  pages.push(report.held);
  ledger.pages.set(id, pages);
  if (pages.length < report.pages) return;

  ledger.pages.delete(id);
  lessee.recorded = report.records ? new Set(pages.flat().map(({ resource }): string => resource)) : null;
  ledger.absent.delete(lessee);
  lessee.trail.clear();
  noteChange(ledger);
  if (report.records || lessee.needs > ledger.changes) lessee.needs = ledger.changes;
  Object.assign(lessee, {
    missed: 0,
    inherited: null,
    leaseMs: report.leaseMs,
    clock: report.clock,
    heardAt: self.now,
  });
  // If it never gets a lease, this is when it is missed.
  lessee.until = Math.max(lessee.until, self.now + report.leaseMs);
  extendLease(node, self, ledger, lessee);
  strikeOffLeavers(node, self, lease, ledger);
}

function onKeepAlive(node: AcpState, self: Self, ledger: Ledger, message: KeepAliveMessage, from: number): void {
  const lessee = ledger.lessees.get(from);
  if (message.epoch < ledger.roll) sendOrKeep(node, self, from, callOf(ledger, self));
  // Links keep their order, so a member that has answered and is still absent has had its report lost.
  else if (message.recount || message.epoch > ledger.roll || lessee?.missed !== 0) ledger.recount = true;
  else {
    lessee.clock = message.clock;
    lessee.heardAt = self.now;
    extendLease(node, self, ledger, lessee, message.routine);
  }
}

export function toController(
  node: AcpState,
  self: Self,
  lease: MemberLease,
  message: ToController,
  from: number,
): void {
  const { ledger } = node;
  const lessee = ledger?.lessees.get(from);
  lease.highestRoll = Math.max(lease.highestRoll, message.epoch);
  if (ledger === null || (lessee?.missed !== 0 && lease.left.includes(from))) countDrop(node, "stale");
  else if (message.type === "keep-alive") onKeepAlive(node, self, ledger, message, from);
  else if (message.epoch !== ledger.roll) countDrop(node, "stale");
  else if (message.type === "report") onReport(node, self, lease, ledger, message, from);
  else if (lessee?.missed !== 0) countDrop(node, "stale");
  else if (message.type === "record") onRecord(node, self, ledger, lessee, message);
  else {
    for (const name of message.resources) lessee.recorded?.delete(name);
    noteChange(ledger);
  }
}
