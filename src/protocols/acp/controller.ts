// The controller's one extra job: making a token for each round, with its lease and its range of fences.
import { addEntry, branchOf, hasWriters } from "./demand.js";
import type { Authority } from "./inputs.js";
import { NOBODY } from "./labels.js";
import { addBorrower, forfeit, newLoan, refuseAll } from "./loans.js";
import { EXCLUSIVE, SHARED, UNWANTED } from "./messages.js";
import { controlOf } from "./routing.js";
import {
  type AcpState,
  type Entry,
  isReserved,
  type Loan,
  type Mint,
  NEVER,
  remind,
  SELF,
  type Self,
} from "./state.js";

export function mintOf(node: AcpState, self: Self, resource: string): Mint {
  const seat = node.seats?.get(resource);
  return seat?.controller === self.id ? seat : node;
}

/** Control of the resource is with another node, or is about to be. */
export function isChangingHands(node: AcpState, self: Self, resource: string): boolean {
  const control = node.seats === null ? undefined : node.entries.get(controlOf(resource));
  if (control === undefined) return false;
  return mintOf(node, self, resource) === node || control.holds.length === 0 || control.holds[0].wanted;
}

function mayOpen(node: AcpState, self: Self, resource: string): boolean {
  if (isReserved(resource)) return !node.entries.get(resource.slice(1))?.loan;
  return !isChangingHands(node, self, resource);
}

/** Writers and readers take turns, so neither starves. */
function nextMode(entry: Entry): number {
  if (entry.steals > 0 || entry.readers.length === 0) return EXCLUSIVE;
  return hasWriters(entry) && entry.lastMode !== EXCLUSIVE ? EXCLUSIVE : SHARED;
}

/** Lends this node a new token, if it is the controller, someone waits, and it has the authority and the fences. */
export function openRound(node: AcpState, self: Self, entry: Entry): Loan | null {
  if (entry.up !== SELF || (!hasWriters(entry) && entry.readers.length === 0)) return null;
  const mint = mintOf(node, self, entry.resource);
  const { authority, highWater } = mint;
  if (authority === null || !mayOpen(node, self, entry.resource)) return null;
  const { epoch, until, fenceCeiling } = authority;
  if ((until !== NEVER && self.now >= until) || (mint === node && epoch === node.resigned)) return null;
  if (highWater >= Number.MAX_SAFE_INTEGER) {
    refuseAll(node, self, entry);
    return null;
  }
  const { fenceRange } = self.config;
  if (mint === node && fenceCeiling - highWater < fenceRange && node.lowCeiling !== fenceCeiling) {
    node.lowCeiling = fenceCeiling;
    self.emit({ type: "fences-low", highWater });
  }
  if (highWater >= fenceCeiling) return null;

  const mode = nextMode(entry);
  const round = highWater + 1;
  const fence = mode === SHARED ? round : highWater;
  const lastFence = mode === SHARED ? round : Math.min(highWater + fenceRange, fenceCeiling);
  entry.lastMode = mode;
  entry.loan = newLoan(SELF, { epoch, round, step: 0, mode, fence, lastFence, deadline: until, recall: UNWANTED });
  remind(node, self, entry, until);
  return entry.loan;
}

/** Books each inherited token as lent to nobody known, until its leases are over. A holder can be adopted meanwhile. */
export function inherit(node: AcpState, self: Self, { inherited, until: deadline }: Authority): void {
  if (inherited === undefined || self.now >= inherited.until) return;
  for (const { resource, ...terms } of inherited.loans) {
    const entry = node.entries.get(resource) ?? addEntry(node, self, resource);
    if (isReserved(resource)) node.seats ??= new Map();
    if (entry.loan && entry.loan.round !== terms.round) forfeit(node, self, entry, entry.loan, "epoch");
    const loan = entry.loan ?? newLoan(SELF, { ...terms, step: 0, fence: 0, deadline, recall: UNWANTED });
    entry.loan = Object.assign(loan, { lender: SELF, closed: true, inherited: true, renewAt: NEVER, adoptAt: NEVER });
    const unknown = branchOf(entry, NOBODY);
    addBorrower(node, self, entry, loan, unknown, 0);
    unknown.deadline = inherited.until;
    remind(node, self, entry, Math.min(inherited.until, loan.deadline));
  }
}
