// A member's one lease: keeping it alive, losing it, and noticing that a token may have gone astray.
import { advanceAll, advanceEach } from "../advance.js";
import type { LossReason } from "../events.js";
import { repeatDelegations } from "../hand-off.js";
import { denyWaiting, loseHolds } from "../holds.js";
import { contains } from "../labels.js";
import type { AcpMessage } from "../messages.js";
import { treeOf } from "../routing.js";
import { type AcpState, countDrop, type Entry, isIdle, isReserved, NEVER, type Self, sendOrKeep } from "../state.js";
import { SCANT_SHARE } from "./gates.js";
import type { FromController, LeaseMessage } from "./messages.js";
import { answerCall } from "./report.js";
import { LONG_AGO, lessSleep, type MemberLease } from "./state.js";

/** A lease is renewed early, so that nearly all of it is left when an outage begins. */
const KEEP_ALIVES_PER_LEASE = 30;
const SHORT_LEASE_KEEP_ALIVES = 6;
const SHORT_LEASE_PERIOD_MS = 250;
const MAX_PERIOD_MS = 1000;
/** The timer waits this much longer than a period, so that a heartbeat comes first. */
const PULSE_SLACK = 0.1;
/** Holds end a moment before their deadline, so that a running holder is told why before it finds out for itself. */
const NOTICE_SHARE = 1 / 200;
/** A member that holds and wants nothing lets its lease run down to this share. */
const IDLE_SHARE = 0.85;
const PAUSED_SHARE = 1 / 3;

function periodMs({ config: { leaseMs } }: Self): number {
  const least = Math.min(leaseMs / SHORT_LEASE_KEEP_ALIVES, SHORT_LEASE_PERIOD_MS);
  return Math.min(Math.max(leaseMs / KEEP_ALIVES_PER_LEASE, least), MAX_PERIOD_MS);
}

function lapsesAt({ deadline }: MemberLease, self: Self): number {
  return deadline - self.config.leaseMs * NOTICE_SHARE;
}

/** Control of a resource is kept: the tokens that it made are still out, and only a roll call can end their loans. */
function loseEverything(node: AcpState, self: Self, reason: LossReason): void {
  advanceAll(node, self, (entry: Entry): void => {
    if (!isReserved(entry.resource)) loseHolds(self, entry, reason);
  });
}

/** Runs before every handler, so that a lease that has ended never revives a hold. */
export function checkLease(node: AcpState, self: Self, lease: MemberLease): void {
  if (lease.deadline === LONG_AGO || self.now < lapsesAt(lease, self)) return;
  lease.deadline = LONG_AGO;
  const stalledMs = lease.stalledMs + Math.max(0, self.now - lease.keepAliveAt);
  loseEverything(node, self, stalledMs > self.config.leaseMs * PAUSED_SHARE ? "paused" : "unanswered");
}

function setDeadline(self: Self, lease: MemberLease, deadline: number): void {
  lease.deadline = deadline;
  self.setTimer("lapse", lapsesAt(lease, self) - self.now);
  self.emit({ type: "lease", deadline });
}

/**
 * The others' clocks ran on, so its lease and its authority end that much sooner. What it waits out for others stays as
 * it is, since a wall clock that was set forward gives the same news.
 */
export function onWoke(node: AcpState, self: Self, lease: MemberLease, sleptMs: number): void {
  lease.sleptMs = sleptMs + (self.now - lease.wokeAt < self.config.leaseMs ? lease.sleptMs : 0);
  lease.wokeAt = self.now;
  lease.stalledMs += sleptMs;
  node.authority &&= { ...node.authority, until: node.authority.until - sleptMs };
  if (node.ledger !== null) node.ledger.writtenAt -= sleptMs;
  if (lease.deadline !== LONG_AGO) setDeadline(self, lease, lease.deadline - sleptMs);
  checkLease(node, self, lease);
  sendKeepAlive(node, self, lease);
}

export function sendKeepAlive(node: AcpState, self: Self, { roll: epoch, recount, booked }: MemberLease): void {
  if (node.controller < 0 || (epoch === 0 && !contains(treeOf(node, self), self.id))) return;
  const routine = booked && !recount;
  sendOrKeep(node, self, node.controller, { type: "keep-alive", epoch, clock: self.now, recount, routine });
}

/** Asks for a roll call if a token was lent to one of these members, or by one. */
export function recountIfLinked(node: AcpState, self: Self, lease: MemberLease, peers: readonly number[]): void {
  if (lease.recount || peers.length === 0) return;
  const suspects = new Set(peers);
  for (const { loan, borrowers } of node.entries.values()) {
    if (loan === null || !(suspects.has(loan.lender) || borrowers.some((id): boolean => suspects.has(id)))) continue;
    lease.recount = true;
    sendKeepAlive(node, self, lease);
    return;
  }
}

export function onLeaseLinkReset(node: AcpState, self: Self, lease: MemberLease, peer: number): void {
  if (peer === lease.caller) lease.recount = lease.broken = true;
  else recountIfLinked(node, self, lease, [peer]);
}

function eraseReleasedNames(node: AcpState, self: Self, { recorded, caller, roll }: MemberLease): void {
  const resources: string[] = [];
  for (const [resource, confirmed] of recorded ?? []) {
    if (confirmed && !node.entries.get(resource)?.holds.length) resources.push(resource);
  }
  for (const resource of resources) recorded?.delete(resource);
  if (resources.length > 0) sendOrKeep(node, self, caller, { type: "erase", epoch: roll, resources });
}

export function keepAlive(node: AcpState, self: Self, lease: MemberLease): void {
  lease.stalledMs += Math.max(0, self.now - lease.keepAliveAt);
  const waitMs = periodMs(self) * (1 + PULSE_SLACK);
  lease.keepAliveAt = self.now + waitMs;
  self.setTimer("keep-alive", waitMs);
  const gone = [...lease.strangers].filter((id): boolean => !contains(treeOf(node, self), id));
  lease.strangers.clear();
  recountIfLinked(node, self, lease, gone);
  eraseReleasedNames(node, self, lease);
  const ample = lease.booked && lease.deadline - self.now > self.config.leaseMs * IDLE_SHARE;
  if (!ample || lease.recount || !isIdle(node)) sendKeepAlive(node, self, lease);
}

/** Keep-alives that go with the heartbeats wake the controller once for all of them. */
export function onPulse(node: AcpState, self: Self, lease: MemberLease): void {
  if (lease.keepAliveAt - self.now < periodMs(self) / 2) keepAlive(node, self, lease);
}

/** After an outage many late leases come at once. Only if a later request fares no better is the lease too short. */
function onLateLease(node: AcpState, self: Self, lease: MemberLease, { clock }: LeaseMessage): void {
  lease.lateSince = Math.min(lease.lateSince, self.now);
  if (clock < lease.lateSince + self.config.leaseMs) return;
  advanceAll(node, self, (entry: Entry): void => denyWaiting(node, self, entry, "lease"));
}

function onLease(node: AcpState, self: Self, lease: MemberLease, message: LeaseMessage): void {
  const { leaseMs } = self.config;
  if (lease.broken) return;
  lease.booked = true;
  lease.lent = [];
  const deadline = lessSleep(lease, message.clock, message.deadline);
  const leftMs = deadline - self.now;
  if (leftMs > leaseMs / 2) lease.stalledMs = 0;
  if (leftMs < leaseMs * SCANT_SHARE) {
    onLateLease(node, self, lease, message);
    return;
  }
  lease.lateSince = NEVER;
  if (deadline > lease.deadline) {
    setDeadline(self, lease, deadline);
    repeatDelegations(node, self);
  }
  advanceEach(node, self, lease.deferred);
}

export function fromController(
  node: AcpState,
  self: Self,
  lease: MemberLease,
  message: FromController,
  from: number,
): void {
  if (message.type === "call") answerCall(node, self, lease, message, from);
  else if (message.epoch !== lease.roll) countDrop(node, "stale");
  else if (message.type === "lease") onLease(node, self, lease, message);
  else if (message.type === "disown") loseEverything(node, self, "superseded");
  else {
    for (const resource of message.resources) lease.recorded?.set(resource, true);
    advanceEach(node, self, new Set(message.resources));
  }
}

/** Whether a message is about the loans of the roll call that this member answered last. */
export function isCurrent(node: AcpState, lease: MemberLease, message: AcpMessage, from: number): boolean {
  if (!("epoch" in message) || message.epoch === lease.roll) return true;
  if (message.epoch > lease.roll) lease.early.add(from);
  countDrop(node, "stale");
  return false;
}
