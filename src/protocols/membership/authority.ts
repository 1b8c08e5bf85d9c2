// The controller's authority: rule R nominates, and the directory authorizes.

import type { ActorPlace } from "../../model/actor.js";
import type { HandoverState, StoredLessee } from "../acp/inputs.js";
import { afterDrift } from "../acp/lease-rules.js";
import { type AuthorityRecord, RECORD_FORMAT, serialOf } from "./records.js";
import { createReplica, type Replica, write } from "./replica.js";
import { type Self, tickMs } from "./types.js";

export interface Authority {
  readonly replica: Replica<"authority">;
  /** Since when this member has been the nominee. */
  nominated: number | undefined;
  /** Its own record is due to be renewed. */
  due: boolean;
  /** The start of the last epoch that it gave up, and when it may claim another. */
  yielded: number;
  barredUntil: number;
}

/** How many periods of authority a member that has yielded leaves to the others. */
const BARRED_PERIODS = 4;
/** A node must stay strictly maximal for a moment, so that one that merely passes through that state does not claim. */
const MAX_SETTLING_MS = 20;

export function createAuthority(): Authority {
  return { replica: createReplica("authority"), nominated: undefined, due: false, yielded: -1, barredUntil: 0 };
}

export function controls({ replica: { record }, yielded }: Authority, self: ActorPlace): boolean {
  return record?.controller === self.id && record.began > yielded && record.authorityMs > 0;
}

/** A successor waits the whole period on a clock that may be fast, while this one may be slow. */
export function authorityUntil(sent: number, { config }: Self): number {
  return sent + afterDrift(config.authorityMs, config.drift);
}

export function wallMicros({ config }: Self): number {
  return config.wallMicros?.() ?? 0;
}

/** One fence for each microsecond that a successor waits, so that it does not start ahead of the clock. */
function ceilingAbove(fence: number, self: Self): number {
  const { authorityMs, drift } = self.config;
  const headroom = Math.ceil((authorityMs * 1000) / (1 + drift));
  return Math.min(Math.max(fence, wallMicros(self)) + headroom, Number.MAX_SAFE_INTEGER);
}

function propose(authority: Authority, record: AuthorityRecord, self: Self): void {
  authority.due = false;
  self.send(self.config.directory, write(authority.replica, record, self.now));
}

/** The leases that the last record lists, less the time for which this member has seen it stand. */
export function inheritedLeases({ replica }: Authority, now: number): Omit<HandoverState, "lastFence"> {
  const { lessees = [], filters = [] } = replica.record ?? {};
  const stoodMs = Math.floor(now - replica.since);
  const running = lessees.filter(([, forMs]): boolean => forMs > stoodMs);
  return { lessees: running.map(([id, forMs, filter]): StoredLessee => [id, forMs - stoodMs, filter]), filters };
}

function nextRecord(
  record: AuthorityRecord,
  leases: Omit<HandoverState, "lastFence">,
  lastRoll: number = 0,
): AuthorityRecord {
  // A rival whose writes were lost may have called a later roll, and members answer only a call that is later still.
  const next = { ...record, renewal: Math.max(record.renewal, lastRoll - record.began) + 1 };
  const same = JSON.stringify([record.lessees, record.filters]) === JSON.stringify([leases.lessees, leases.filters]);
  return same ? next : { ...next, ...leases, listed: serialOf(next) };
}

export function renew(
  authority: Authority,
  { lastFence, ...leases }: HandoverState,
  floor: number,
  lastRoll: number,
  self: Self,
): void {
  const { record } = authority.replica;
  if (!record) return;
  const fenceStart = Math.max(record.fenceStart, floor);
  const fenceCeiling = Math.max(record.fenceCeiling, ceilingAbove(Math.max(fenceStart, lastFence), self));
  propose(authority, { ...nextRecord(record, leases, lastRoll), fenceStart, fenceCeiling }, self);
}

/** Only for a controller that will neither lend nor extend again. */
export function resign(authority: Authority, { lastFence, ...leases }: HandoverState, self: Self): void {
  const { record, pending } = authority.replica;
  if (!record || pending) return;
  const fenceCeiling = Math.max(record.fenceStart, Math.min(lastFence, record.fenceCeiling));
  propose(authority, { ...nextRecord(record, leases), authorityMs: 0, fenceCeiling }, self);
}

/** Lets the authority run out. */
export function yieldControl(authority: Authority, self: Self): void {
  if (!controls(authority, self)) return;
  self.emit({ type: "yielded" });
  authority.yielded = authority.replica.record?.began ?? -1;
  authority.barredUntil = self.now + BARRED_PERIODS * self.config.authorityMs;
}

/** Claims the next epoch if the record has stood for its whole period, or else waits for the moment that it will have. */
export function seekControl(authority: Authority, fenceFloor: number, alone: boolean, self: Self): void {
  const { replica, nominated, barredUntil } = authority;
  const { record } = replica;
  if (replica.pending || replica.revision < 0) return;
  const vacant = replica.since + (record?.authorityMs ?? 0);
  const settling = alone ? 0 : Math.min(tickMs(self) / 8, MAX_SETTLING_MS);
  // A nominee that has not claimed a tick after it could have may be unable to, so then anyone does.
  const open = vacant + tickMs(self);
  const turn = nominated === undefined ? open : Math.min(nominated + settling, open);
  const wait = Math.max(vacant, turn, barredUntil) - self.now;
  if (wait > 0) {
    if (wait <= tickMs(self)) self.setTimer("claim", wait);
    return;
  }
  const fenceStart = Math.max(record?.fenceCeiling ?? 0, fenceFloor, wallMicros(self));
  const began = Math.max(record ? serialOf(record) + 1 : 1, wallMicros(self));
  const epoch = { format: RECORD_FORMAT, epoch: (record?.epoch ?? 0) + 1, began, renewal: 0, controller: self.id };
  const terms = { authorityMs: self.config.authorityMs, fenceStart, fenceCeiling: ceilingAbove(fenceStart, self) };
  propose(authority, { ...epoch, ...terms, ...inheritedLeases(authority, self.now), listed: began }, self);
}
