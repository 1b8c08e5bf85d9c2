// A member's copy of one directory record, and its one request in flight for that record.
import type { DirectoryReply, DirectoryRequest } from "./directory.js";
import { compareRecords, type Entry, type Key, type Records } from "./records.js";

export interface Replica<K extends Key> {
  readonly key: K;
  /** The newest record known, from the directory or from a neighbour. Every write builds on it. */
  record: Records[K] | undefined;
  /** The revision that the next write expects; -1 until one is known. */
  revision: number;
  /** When this member first knew of that revision. */
  since: number;
  tickets: number;
  pending: { readonly sent: number; readonly base: Records[K] | undefined } | undefined;
}

/** `rewound`: the directory has lost writes, and the next write restores them. `stale`: the reply changes nothing. */
export type Learned = "written" | "newer" | "rewound" | "stale";

export function createReplica<K extends Key>(key: K): Replica<K> {
  return { key, record: undefined, revision: -1, since: 0, tickets: 0, pending: undefined };
}

export function read(replica: Replica<Key>, now: number): DirectoryRequest {
  return { type: "read", key: replica.key, ticket: begin(replica, now) };
}

export function write<K extends Key>(replica: Replica<K>, record: Records[K], now: number): DirectoryRequest {
  return { type: "write", key: replica.key, ticket: begin(replica, now), revision: replica.revision, record };
}

function begin(replica: Replica<Key>, now: number): number {
  replica.pending = { sent: now, base: replica.record };
  return ++replica.tickets;
}

/** Gives up on a request that has gone unanswered. If it was a write, it confers nothing, whatever became of it. */
export function expire(replica: Replica<Key>, sentBefore: number): boolean {
  if (!replica.pending || replica.pending.sent >= sentBefore) return false;
  replica.pending = undefined;
  return true;
}

/** Takes an entry if it is news, and says whether it was. */
export function learn<K extends Key>(replica: Replica<K>, entry: Entry<Records[K]>, now: number): boolean {
  if (entry.revision < 0 || (replica.revision >= 0 && compareRecords(entry.record, replica.record) <= 0)) return false;
  replica.record = entry.record;
  replica.revision = entry.revision;
  replica.since = now;
  return true;
}

export function settle(replica: Replica<Key>, reply: DirectoryReply, now: number): Learned {
  const pending = reply.ticket === replica.tickets ? replica.pending : undefined;
  if (pending) replica.pending = undefined;
  const newer = learn(replica, reply, now);
  if (pending && reply.outcome === "written" && compareRecords(reply.record, replica.record) === 0) return "written";
  if (newer) return "newer";
  if (!pending || reply.outcome !== "conflict" || pending.base !== replica.record) return "stale";
  // The write built on the newest record and still failed, so the directory holds nothing that follows from it.
  if (compareRecords(reply.record, replica.record) === 0) replica.record = reply.record;
  replica.revision = reply.revision;
  replica.since = now;
  return "rewound";
}
