// A member's place in the tree: binding, repair and leaving, each one compare-and-set of the tree record.
import { wallMicros } from "./authority.js";
import { RECORD_FORMAT, type Seat, type TreeRecord } from "./records.js";
import { createReplica, type Replica, write } from "./replica.js";
import { bind, seatOf, unbind } from "./tree.js";
import type { Bind, Self } from "./types.js";

export interface Roster {
  readonly replica: Replica<"tree">;
  /** Set from joining until leaving. */
  join: Bind | undefined;
  bound: boolean;
  neighbours: readonly number[];
  /** The directory has lost writes, so the record is written again even if nothing in it is to change. */
  restore: boolean;
  /** Conflicts in a row, and whether it is backing off after one. */
  conflicts: number;
  resting: boolean;
}

const MAX_LEFT = 256;

export function createRoster(): Roster {
  const replica = createReplica("tree");
  return { replica, join: undefined, bound: false, neighbours: [], restore: false, conflicts: 0, resting: false };
}

export function seatsOf({ replica }: Roster): readonly Seat[] {
  return replica.record?.seats ?? [];
}

/** Writes the tree that this member wants, if it differs from the one that it knows. False if there is no room for it. */
export function reconcile(roster: Roster, lost: ReadonlySet<number>, self: Self): boolean {
  const { replica, join } = roster;
  if (replica.pending || replica.revision < 0 || roster.resting) return true;
  const known = seatsOf(roster);
  const limits = replica.record && known.length > 0 ? replica.record.limits : self.config.limits;
  const stays = join !== undefined && roster.bound;
  let seats: readonly Seat[] | undefined = known;
  for (const id of stays ? lost : [self.id, ...lost]) if (seatOf(seats, id)) seats = unbind(seats, limits, id);
  if (join && !stays) {
    seats = bind(seats, limits, { id: self.id, label: join.label }, join.near);
  }
  if (!seats) return false;
  const gone = replica.record?.left ?? [];
  const left = join || gone.includes(self.id) ? gone : [...gone.slice(1 - MAX_LEFT), self.id];
  if (seats === known && left === gone && !roster.restore) return true;
  const version = Math.max((replica.record?.version ?? 0) + 1, wallMicros(self));
  const fenceFloor = Math.max(replica.record?.fenceFloor ?? 0, join?.fenceFloor ?? 0);
  const record: TreeRecord = { format: RECORD_FORMAT, version, limits, fenceFloor, seats, left };
  self.send(self.config.directory, write(replica, record, self.now));
  return true;
}

const MAX_BACKOFF_DOUBLINGS = 7;

/** Many members that bind at once would otherwise all retry in step. */
export function backOff(roster: Roster, self: Self): void {
  if (++roster.conflicts === 1) return;
  roster.resting = true;
  self.setTimer("retry", self.random() * 2 ** Math.min(roster.conflicts, MAX_BACKOFF_DOUBLINGS));
}
