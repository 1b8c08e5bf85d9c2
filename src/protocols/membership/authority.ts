// The controller's lease: rule R nominates, and the directory authorizes.

import type { ActorPlace } from "../../model/actor.js";
import { type AuthorityRecord, RECORD_FORMAT } from "./records.js";
import { createReplica, type Replica, write } from "./replica.js";
import { type Estate, type Self, TICKS_PER_LEASE } from "./types.js";

export interface Authority {
  readonly replica: Replica<"authority">;
  /** The highest fence that this member has issued as controller. */
  highWater: number;
  /** The wall clock, in microseconds, when this member's own clock showed 0. */
  wallOrigin: number;
  /** Since when it has been the nominee. */
  nominated: number | undefined;
  /** The last epoch in which a write of its own was confirmed. */
  confirmedEpoch: number;
  /** The last epoch that it gave up, and when it may claim another. */
  yieldedEpoch: number;
  barredUntil: number;
}

/** If the nominee has not claimed after this many leases, it may be unable to, and anyone does. */
const OPEN_AFTER_LEASES = 3;
/** A node must stay strictly maximal for a moment, so that one that merely passes through that state does not claim. */
const MAX_SETTLING_MS = 20;
const MIN_HEADROOM = 2 ** 16;

export function createAuthority(): Authority {
  const replica = createReplica("authority");
  return {
    replica,
    highWater: 0,
    wallOrigin: 0,
    nominated: undefined,
    confirmedEpoch: 0,
    yieldedEpoch: 0,
    barredUntil: 0,
  };
}

export function controls({ replica: { record }, yieldedEpoch }: Authority, self: ActorPlace): boolean {
  return record?.controller === self.id && record.epoch > yieldedEpoch && record.leaseMs > 0;
}

/** A successor waits the whole lease on a clock that may be fast, while this one may be slow. */
export function authorityUntil(sent: number, self: Self): number {
  const { leaseMs, drift } = self.config;
  return sent + (leaseMs * (1 - drift)) / (1 + drift);
}

/** One fence for each microsecond of a lease, so that a successor, which waits that long, is not ahead of the clock. */
function ceilingAbove(fence: number, { config }: Self): number {
  return Math.min(fence + Math.max(Math.ceil(config.leaseMs * 1000), MIN_HEADROOM), Number.MAX_SAFE_INTEGER);
}

function propose({ replica }: Authority, record: AuthorityRecord, self: Self): void {
  self.send(self.config.directory, write(replica, record, self.now));
}

export function renew(authority: Authority, fenceFloor: number, self: Self): void {
  const { record, pending } = authority.replica;
  if (!record || pending) return;
  const fenceStart = Math.max(record.fenceStart, fenceFloor);
  const fenceCeiling = Math.max(record.fenceCeiling, ceilingAbove(Math.max(fenceStart, authority.highWater), self));
  const handover = authority.confirmedEpoch === record.epoch ? undefined : record.handover;
  propose(authority, { ...record, renewal: record.renewal + 1, fenceStart, fenceCeiling, handover }, self);
}

/** Only for a controller that will neither lend nor extend again. */
export function resign(authority: Authority, { lastFence, loans }: Estate, self: Self): void {
  const { record, pending } = authority.replica;
  if (!record || pending) return;
  const fenceCeiling = Math.max(record.fenceStart, Math.min(lastFence, record.fenceCeiling));
  const own = loans.length > 0 ? { loans, leaseMs: record.leaseMs } : undefined;
  const handover = authority.confirmedEpoch === record.epoch ? own : record.handover;
  propose(authority, { ...record, renewal: record.renewal + 1, leaseMs: 0, fenceCeiling, handover }, self);
}

/** Lets the authority run out. */
export function yieldControl(authority: Authority, self: Self): void {
  if (!controls(authority, self)) return;
  self.emit({ type: "yielded" });
  authority.yieldedEpoch = authority.replica.record?.epoch ?? 0;
  authority.barredUntil = self.now + (OPEN_AFTER_LEASES + 1) * self.config.leaseMs;
}

/** Claims the next epoch if the record has stood for its whole lease, or else waits for the moment that it will have. */
export function seekControl(authority: Authority, fenceFloor: number, alone: boolean, self: Self): void {
  const { replica, nominated, barredUntil, wallOrigin } = authority;
  const { record } = replica;
  if (replica.pending || replica.revision < 0) return;
  const { leaseMs } = self.config;
  const vacant = replica.since + (record?.leaseMs ?? 0);
  const settling = alone ? 0 : Math.min(leaseMs / TICKS_PER_LEASE / 8, MAX_SETTLING_MS);
  const turn = nominated === undefined ? vacant + (OPEN_AFTER_LEASES - 1) * leaseMs : nominated + settling;
  const wait = Math.max(vacant, turn, barredUntil) - self.now;
  if (wait > 0) {
    if (wait < leaseMs / TICKS_PER_LEASE) self.setTimer("claim", wait);
    return;
  }
  const fenceStart = Math.max(
    record?.fenceCeiling ?? 0,
    fenceFloor,
    wallOrigin && Math.floor(wallOrigin + self.now * 1000),
  );
  // Waiting out a record waits out what it had inherited too, as long as its lease is no shorter.
  const handover = record?.leaseMs === 0 ? record.handover : undefined;
  const terms = { leaseMs: Math.max(leaseMs, handover?.leaseMs ?? 0), handover };
  const claim = { format: RECORD_FORMAT, epoch: (record?.epoch ?? 0) + 1, renewal: 0, ...terms };
  const fences = { fenceStart, fenceCeiling: ceilingAbove(fenceStart, self) };
  propose(authority, { ...claim, controller: self.id, ...fences }, self);
}
