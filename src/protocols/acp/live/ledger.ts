// The controller's ledger of leases, and the part of it that the directory keeps for a successor.
import { advanceEach } from "../advance.js";
import type { Authority, HandoverState, StoredLessee } from "../inputs.js";
import { contains } from "../labels.js";
import { afterDrift } from "../lease-rules.js";
import { type AcpState, invariant, NEVER, type Self, sendOrKeep } from "../state.js";
import type { NamesMessage } from "./messages.js";
import { addName, decodeFilter, encodeFilter, filterOf, mayContain, type NameFilter } from "./name-filter.js";
import { type Ledger, type Lessee, LONG_AGO } from "./state.js";

/** In a stored lessee, in place of a filter: it may hold any name. */
const NO_FILTER = -1;

export function addLessee(ledger: Ledger, id: number, missed: number): Lessee {
  const lessee: Lessee = {
    id,
    leaseMs: 0,
    until: LONG_AGO,
    missed,
    trail: new Set(),
    inherited: null,
    recorded: null,
    needs: NEVER,
    clock: 0,
    heardAt: 0,
    owed: false,
  };
  ledger.lessees.set(id, lessee);
  ledger.absent.add(lessee);
  return lessee;
}

/** Everyone in the predecessor's record counts as absent from the first roll call, until it answers. */
export function inheritLedger(self: Self, { serial, lessees, filters }: NonNullable<Authority["record"]>): Ledger {
  const ledger: Ledger = {
    roll: 0,
    recount: true,
    lessees: new Map(),
    absent: new Set(),
    pages: new Map(),
    found: new Map(),
    deferred: new Set(),
    changes: 0,
    proposed: 0,
    confirmed: 0,
    recording: [],
    filter: null,
    writtenAt: LONG_AGO,
    authorityMs: 0,
  };
  const decoded = filters.map(decodeFilter);
  for (const [id, forMs, filter] of lessees) {
    const lessee = addLessee(ledger, id, serial);
    lessee.until = self.now + forMs;
    lessee.inherited = decoded[filter] ?? "anything";
  }
  return ledger;
}

/** The filter is out of date, and the directory should soon have a new one. */
export function noteChange(ledger: Ledger): void {
  ledger.filter = null;
  ledger.changes++;
}

/** How long after a write was sent a lease may end. A lease shorter than the authority must not wait for each write. */
function spanOf(ledger: Ledger, lessee: Lessee): number {
  return Math.max(lessee.leaseMs, ledger.authorityMs);
}

/** Answers a keep-alive, unless the directory has yet to list the member or to renew the authority. */
export function extendLease(
  node: AcpState,
  self: Self,
  ledger: Ledger,
  lessee: Lessee,
  routine: boolean = false,
): void {
  const { id, clock, heardAt } = lessee;
  invariant(lessee.missed === 0, "only a member that has answered the roll call gets a lease");
  lessee.owed = lessee.needs > ledger.confirmed || self.now >= (node.authority?.until ?? LONG_AGO);
  if (lessee.owed) return;
  const { drift } = self.config;
  // A successor counts from the last write, on a clock that may be fast while this one has been slow since.
  const sinceWriteMs = Math.max(0, heardAt - ledger.writtenAt) / afterDrift(1, drift);
  const until = heardAt + Math.min(lessee.leaseMs, spanOf(ledger, lessee) - sinceWriteMs);
  lessee.until = Math.max(lessee.until, until);
  const deadline = clock + afterDrift(until - heardAt, drift);
  sendOrKeep(node, self, id, { type: "lease", epoch: ledger.roll, clock, deadline, routine });
}

export function onRecord(
  node: AcpState,
  self: Self,
  ledger: Ledger,
  lessee: Lessee,
  { resources }: NamesMessage<"record">,
): void {
  for (const name of resources) {
    const { filter } = ledger;
    lessee.recorded?.add(name);
    if (filter === null || ledger.changes > ledger.confirmed || !mayContain(filter, name)) ledger.changes++;
    if (filter !== null && filter.room > 0) addName(filter, name);
    else ledger.filter = null;
  }
  ledger.recording.push({ member: lessee.id, resources, needs: ledger.changes });
  if (ledger.changes === ledger.confirmed) confirmRecorded(node, self, ledger);
}

export function confirmRecorded(node: AcpState, self: Self, ledger: Ledger): void {
  const waiting = ledger.recording.findIndex(({ needs }): boolean => needs > ledger.confirmed);
  for (const { member, resources } of ledger.recording.splice(0, waiting < 0 ? NEVER : waiting)) {
    sendOrKeep(node, self, member, { type: "recorded", epoch: ledger.roll, resources });
  }
}

/**
 * Strikes off the absent whose leases are over. A token may have passed through one of them to another that is absent
 * too, so a trail stays for as long as anyone who missed the same roll call still has a lease.
 */
export function expireAbsent(node: AcpState, self: Self, ledger: Ledger): void {
  const { absent } = ledger;
  const running = [...absent].filter(({ until }): boolean => until > self.now);
  const earliest = Math.min(...running.map(({ missed }): number => missed));
  for (const lessee of absent) {
    if (lessee.until > self.now) continue;
    lessee.inherited = null;
    if (lessee.trail.size > 0 && earliest <= lessee.missed) continue;
    absent.delete(lessee);
    ledger.lessees.delete(lessee.id);
    noteChange(ledger);
  }
  if (running.length > 0) self.setTimer("absent", Math.min(...running.map(({ until }): number => until)) - self.now);
  if (absent.size === 0) ledger.found.clear();
  advanceEach(node, self, ledger.deferred);
}

function buildFilter(ledger: Ledger, withTrails: boolean): NameFilter {
  const names: string[] = [];
  for (const { recorded, trail, missed } of ledger.lessees.values()) {
    for (const name of recorded ?? []) names.push(name);
    for (const name of withTrails ? trail : []) if ((ledger.found.get(name) ?? 0) < missed) names.push(name);
  }
  return filterOf(names);
}

/** Whether the directory should be written now, and not only at the next renewal. */
export function hasNews({ ledger }: AcpState): boolean {
  return ledger !== null && (ledger.recount || ledger.changes > ledger.confirmed);
}

/** What the next write to the directory must say. */
export function proposeHandover({ tree }: AcpState, ledger: Ledger, now: number): Omit<HandoverState, "lastFence"> {
  const isMissing = ({ id, missed }: Lessee): boolean => missed > 0 && tree !== null && !contains(tree, id);
  ledger.filter ??= buildFilter(ledger, [...ledger.absent].some(isMissing));
  ledger.proposed = ledger.changes;
  const filters: NameFilter[] = [];
  const lessees: StoredLessee[] = [];
  for (const lessee of ledger.lessees.values()) {
    const { id, missed, until, inherited, recorded } = lessee;
    // This write may say less of it than the last one did, so its next lease must wait for a later one.
    if (missed > 0) lessee.needs = NEVER;
    const forMs = Math.ceil(Math.max(until - now, missed > 0 ? 0 : spanOf(ledger, lessee)));
    if (forMs === 0) continue;
    const filter = inherited ?? (recorded !== null || isMissing(lessee) ? ledger.filter : "anything");
    if (filter !== "anything" && !filters.includes(filter)) filters.push(filter);
    lessees.push([id, forMs, filter === "anything" ? NO_FILTER : filters.indexOf(filter)]);
  }
  return { lessees, filters: filters.map(encodeFilter) };
}
