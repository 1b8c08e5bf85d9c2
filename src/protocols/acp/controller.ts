// The controller's one extra job: making a token for each round, with its lease and its range of fences.
import { hasWriters } from "./demand.js";
import { isInDoubt } from "./live/gates.js";
import { newLoan, refuseAll } from "./loans.js";
import { EXCLUSIVE, SHARED, UNWANTED } from "./messages.js";
import { controlOf } from "./routing.js";
import {
  type AcpState,
  type Entry,
  invariant,
  isReserved,
  type Loan,
  type Mint,
  NEVER,
  remind,
  SELF,
  type Self,
} from "./state.js";

export function mintOf(node: AcpState, self: Self, resource: string): Mint {
  const delegation = node.delegations?.get(resource);
  return delegation?.controller === self.id ? delegation : node;
}

/** Control of the resource is with another node, or is about to be. */
export function isChangingHands(node: AcpState, self: Self, resource: string): boolean {
  const control = node.delegations === null ? undefined : node.entries.get(controlOf(resource));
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

/** Whether the clock has overtaken the fences of a token that is back with its maker, who can make a better one. */
export function isBehindClock(
  { ledger, authority, delegations }: AcpState,
  self: Self,
  entry: Entry,
  loan: Loan,
): boolean {
  if (ledger === null || authority === null || loan.lender !== SELF || delegations?.has(entry.resource)) return false;
  const { wallMicros, fenceRange } = self.config;
  return loan.lastFence < authority.fenceCeiling && (wallMicros?.() ?? 0) > loan.lastFence - fenceRange;
}

/** Lends this node a new token, if it is the controller, someone waits, and it has the authority and the fences. */
export function openRound(node: AcpState, self: Self, entry: Entry): Loan | null {
  if (entry.up !== SELF || (!hasWriters(entry) && entry.readers.length === 0)) return null;
  const mint = mintOf(node, self, entry.resource);
  const { authority } = mint;
  if (authority === null || !mayOpen(node, self, entry.resource)) return null;
  const { until, fenceCeiling } = authority;
  const { ledger } = node;
  if (ledger !== null && mint === node) {
    // Fences that follow the wall clock stay in order even if the directory forgets an epoch.
    node.highWater = Math.max(node.highWater, Math.min(self.config.wallMicros?.() ?? 0, fenceCeiling - 1));
    const spent = node.highWater >= fenceCeiling && fenceCeiling < Number.MAX_SAFE_INTEGER;
    if (spent) ledger.changes++;
    if (spent || self.now >= until || isInDoubt(ledger, self, entry.resource)) {
      ledger.deferred.add(entry.resource);
      return null;
    }
  }
  if (until !== NEVER && self.now >= until) return null;
  const { highWater } = mint;
  if (highWater >= Number.MAX_SAFE_INTEGER) {
    refuseAll(node, self, entry, "limit");
    return null;
  }
  const { fenceRange, clockFences } = self.config;
  if (mint === node && fenceCeiling - highWater < fenceRange && node.lowCeiling !== fenceCeiling) {
    node.lowCeiling = fenceCeiling;
    self.emit({ type: "fences-low", highWater });
  }
  if (highWater >= fenceCeiling) return null;

  const mode = nextMode(entry);
  const round = highWater + 1;
  const range = mint === node ? fenceRange + clockFences : fenceRange;
  const fence = mode === SHARED ? round : highWater;
  const lastFence = mode === SHARED ? round : Math.min(highWater + range, fenceCeiling);
  invariant(entry.loan === null, "a resource has one token");
  entry.lastMode = mode;
  const epoch = node.lease === null ? authority.epoch : node.lease.roll;
  const deadline = node.lease === null ? until : NEVER;
  entry.loan = newLoan(SELF, { epoch, round, step: 0, mode, fence, lastFence, deadline, recall: UNWANTED });
  remind(node, self, entry, deadline);
  return entry.loan;
}
