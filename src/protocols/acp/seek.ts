// Errands that must reach the token: "only if available", a moderator's revocation, and queries.

import { denyWaiting, revokeHold } from "./holds.js";
import { isStranded } from "./live/gates.js";
import { EXCLUSIVE, type SeekMessage, UNWANTED } from "./messages.js";
import { post } from "./post.js";
import { answerQuery } from "./queries.js";
import { fullTtl, upFor } from "./routing.js";
import { type AcpState, type Claim, countDrop, type Entry, NEVER, remind, SELF, type Self } from "./state.js";

/** Only a real holder makes a resource busy. If waiters did too, two tries at a free resource could both fail. */
function isBusy(node: AcpState, self: Self, entry: Entry, purpose: SeekMessage["purpose"]): boolean {
  if (entry.loan === null) return isStranded(node, self, entry.resource);
  if (purpose === "try-shared" && entry.loan.mode !== EXCLUSIVE && entry.recall === UNWANTED) return false;
  const { inUse } = self.config;
  return entry.holds.some((hold): boolean => !hold.parked || !inUse || inUse(self.id, entry.resource, hold.request));
}

export function onSeek(node: AcpState, self: Self, entry: Entry | undefined, seek: SeekMessage): void {
  const { purpose, resource, subject } = seek;
  const loan = entry?.loan;
  const up = upFor(node, self, resource);
  // Readers may be anywhere, so only the controller can reach them all.
  const descending = seek.descending || up === SELF || loan?.mode === EXCLUSIVE;
  if (purpose === "query" && (loan || descending)) {
    answerQuery(node, self, entry, seek);
    return;
  }
  if (descending && entry && purpose === "revoke" && (subject < 0 || subject === self.id)) {
    for (const hold of entry.holds) revokeHold(node, self, entry, hold, "moderator");
  } else if (descending && entry && purpose !== "revoke" && isBusy(node, self, entry, purpose)) {
    post(node, self, { member: seek.origin }, { type: "busy", resource, request: subject });
    return;
  }
  for (const hop of descending ? (entry?.borrowers ?? []) : [up]) {
    if (hop < 0) countDrop(node, "target");
    else if (seek.ttl <= 0) countDrop(node, "ttl");
    else self.send(hop, { ...seek, descending, ttl: seek.ttl - 1 });
  }
}

export function startSeek(
  node: AcpState,
  self: Self,
  purpose: SeekMessage["purpose"],
  resource: string,
  subject: number,
): void {
  const ttl = fullTtl(node, self);
  const seek: SeekMessage = { type: "seek", purpose, resource, origin: self.id, subject, descending: false, ttl };
  onSeek(node, self, node.entries.get(resource), seek);
}

const FIRST_RETRY_MS = 2;

/**
 * A try waits in the queue like any request, while a seek looks for a holder. A seek that meets the token between
 * holders finds none, so it is repeated at doubling intervals. If no answer comes in two leases, the try fails.
 */
export function pursueTries(node: AcpState, self: Self, entry: Entry): void {
  const { now } = self;
  if (now < entry.retryAt) return;
  entry.retryAt = NEVER;
  const patienceMs = 2 * self.config.leaseMs;
  denyWaiting(
    node,
    self,
    entry,
    "unavailable",
    ({ triedAt }: Claim): boolean => triedAt !== NEVER && now >= triedAt + patienceMs,
  );
  for (const { triedAt, mode, request } of entry.queue) {
    if (triedAt === NEVER) continue;
    startSeek(node, self, mode === EXCLUSIVE ? "try-exclusive" : "try-shared", entry.resource, request);
    entry.retryAt = Math.min(entry.retryAt, now + Math.max(FIRST_RETRY_MS, now - triedAt), triedAt + patienceMs);
  }
  remind(node, self, entry, entry.retryAt);
}
