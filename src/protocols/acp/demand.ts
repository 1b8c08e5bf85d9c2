// Aggregation: which branches wait for a resource, and in what order a pass visits them.
import { EXCLUSIVE, SHARED, STEAL, UNRANKED, UNWANTED } from "./messages.js";
import { queuePolicies, usesRank } from "./policies.js";
import { upFor } from "./routing.js";
import { type AcpState, type Branch, coveredBy, type Entry, NEVER, NO_PASS, SELF, type Self } from "./state.js";

export function hasRoom(node: AcpState, self: Self): boolean {
  return node.entries.size < self.config.maxResources;
}

export function addEntry(node: AcpState, self: Self, resource: string): Entry {
  const entry: Entry = {
    resource,
    up: upFor(node, self, resource),
    told: 0,
    toldPriority: 0,
    toldTurnMs: NEVER,
    toldLastServed: UNRANKED,
    timed: false,
    tellAt: NEVER,
    branches: new Map(),
    due: [],
    later: [],
    laterPriority: 0,
    readers: [],
    steals: 0,
    pass: 0,
    cursor: NO_PASS,
    entriesLeft: 0,
    loan: null,
    lastMode: 0,
    borrowers: [],
    recall: UNWANTED,
    queue: [],
    holds: [],
    highestRequest: 0,
    changed: false,
    spoiled: 0,
    retryAt: NEVER,
    alarm: NEVER,
  };
  node.entries.set(resource, entry);
  return entry;
}

export function branchOf(entry: Entry, id: number): Branch {
  let branch = entry.branches.get(id);
  if (branch === undefined) {
    branch = {
      id,
      modes: 0,
      counted: 0,
      priority: 0,
      arrived: 0,
      turnMs: NEVER,
      lastServed: 0,
      pass: -1,
      clock: 0,
      heardAt: 0,
      lent: 0,
      step: 0,
      slot: 0,
      deadline: NEVER,
      probeAt: NEVER,
      renewing: false,
    };
    entry.branches.set(id, branch);
  }
  return branch;
}

/** Negative if `first` goes first. */
function compare(self: Self, first: Branch, second: Branch): number {
  const { policy } = self.config;
  return (
    (second.counted & STEAL) - (first.counted & STEAL) ||
    second.priority - first.priority ||
    (typeof policy === "string" ? queuePolicies[policy] : policy)(first, second) ||
    first.id - second.id
  );
}

function compareIds(self: Self, entry: Entry, first: number, second: number): number {
  return compare(self, branchOf(entry, first), branchOf(entry, second));
}

function remove(ids: number[], id: number): boolean {
  const at = ids.lastIndexOf(id);
  if (at === ids.length - 1) ids.pop();
  else if (at >= 0) ids.splice(at, 1);
  return at >= 0;
}

/** A steal always joins the current pass. Any other demand does if the pass has not gone by it, or a cutoff ends it. */
function joinsPass(self: Self, entry: Entry, branch: Branch): boolean {
  if (branch.counted & STEAL || self.config.policy === "least-recently-served") return true;
  if ((entry.cursor === NO_PASS && entry.due.length === 0) || branch.pass === entry.pass) return false;
  return branch.id > entry.cursor || branch.priority > 0 || self.config.policy !== "cursor";
}

function addWriter(self: Self, entry: Entry, branch: Branch): void {
  if (!joinsPass(self, entry, branch)) {
    entry.laterPriority = entry.later.length === 0 ? branch.priority : Math.max(entry.laterPriority, branch.priority);
    entry.later.push(branch.id);
    return;
  }
  const { due } = entry;
  let low = 0;
  for (let high = due.length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (compare(self, branch, branchOf(entry, due[middle])) < 0) low = middle + 1;
    else high = middle;
  }
  due.splice(low, 0, branch.id);
}

/** Records a branch's demand. Call it with the old demand too, after a change to its loan or to the way up. */
export function setDemand(
  node: AcpState,
  self: Self,
  entry: Entry,
  branch: Branch,
  modes: number,
  priority: number,
): void {
  const before = branch.counted;
  // Demand from above would be echoed back for ever, while two nodes disagree on where the controller is.
  const counted = branch.id !== SELF && branch.id === entry.up ? 0 : modes & ~coveredBy(branch.lent);
  const flipped = before ^ counted;
  const moved = (flipped & (EXCLUSIVE | STEAL)) !== 0 || priority !== branch.priority;
  branch.modes = modes;
  branch.counted = counted;
  branch.priority = priority;
  if (flipped & STEAL) entry.steals += counted & STEAL ? 1 : -1;
  if (flipped & counted & SHARED) entry.readers.push(branch.id);
  else if (flipped & SHARED) remove(entry.readers, branch.id);
  if (flipped & counted & EXCLUSIVE && self.config.policy !== "cursor") branch.arrived = ++node.ticks;
  if (moved && before & EXCLUSIVE && !remove(entry.due, branch.id)) remove(entry.later, branch.id);
  if (moved && counted & EXCLUSIVE) addWriter(self, entry, branch);
}

/** Records what a branch's requests say of themselves. Call it before `setDemand`. */
export function setRank(self: Self, entry: Entry, branch: Branch, turnMs: number, lastServed: number): void {
  const { policy } = self.config;
  const moved = turnMs !== branch.turnMs || (lastServed !== UNRANKED && lastServed !== branch.lastServed);
  branch.turnMs = turnMs;
  if (turnMs !== NEVER) entry.timed = true;
  if (!usesRank(policy)) return;
  if (lastServed !== UNRANKED) branch.lastServed = lastServed;
  if (moved && branch.counted & EXCLUSIVE && remove(entry.due, branch.id)) addWriter(self, entry, branch);
  const shorter = typeof policy === "function" && turnMs < entry.toldTurnMs;
  if (entry.told & EXCLUSIVE && (shorter || branch.lastServed < entry.toldLastServed)) entry.tellAt = self.now;
}

/** A member is served in the order it asked, so only its first request is demand. */
export function syncOwnDemand(node: AcpState, self: Self, entry: Entry): void {
  const first = entry.queue.length > 0 ? entry.queue[0] : undefined;
  const modes = first === undefined ? 0 : first.mode | (first.steal ? STEAL : 0);
  const own = branchOf(entry, SELF);
  if (first) setRank(self, entry, own, first.turnMs, node.served?.get(entry.resource) ?? 0);
  setDemand(node, self, entry, own, modes, first?.priority ?? 0);
}

export function hasWriters(entry: Entry): boolean {
  return entry.due.length > 0 || entry.later.length > 0;
}

/** The demand of all the branches, as one. */
export function totalDemand(entry: Entry): number {
  return (hasWriters(entry) ? EXCLUSIVE : 0) | (entry.readers.length > 0 ? SHARED : 0) | (entry.steals > 0 ? STEAL : 0);
}

export function topPriority(entry: Entry): number {
  const { due, later } = entry;
  const next = due.length > 0 ? branchOf(entry, due[due.length - 1]).priority : 0;
  return later.length > 0 ? Math.max(next, entry.laterPriority) : next;
}

export function shortestTurn(entry: Entry): number {
  let shortest = NEVER;
  if (!entry.timed) return shortest;
  for (const { counted, turnMs } of entry.branches.values()) if (counted !== 0) shortest = Math.min(shortest, turnMs);
  return shortest;
}

export function beginPass(self: Self, entry: Entry): void {
  const { due, later } = entry;
  // Under load, demand comes back in the order that it was served, and a sort costs far more than this look.
  let ordered = 1;
  while (ordered < later.length && compareIds(self, entry, later[ordered - 1], later[ordered]) < 0) ordered++;
  if (ordered < later.length) later.sort((a, b): number => compareIds(self, entry, a, b));
  later.reverse();
  entry.due = later;
  entry.later = due;
  entry.pass++;
}

/** Moves the cursor to a branch, and takes its exclusive demand off the books. */
export function visit(node: AcpState, self: Self, entry: Entry, branch: Branch): void {
  entry.cursor = branch.id;
  branch.pass = entry.pass;
  setDemand(node, self, entry, branch, branch.modes & SHARED, 0);
}
