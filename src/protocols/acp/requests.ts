// This member's own requests, up to the grant: roles, admission, votes, the queue, and withdrawal.

import { postSurely } from "./delivery/outbox.js";
import { addEntry, hasRoom, syncOwnDemand } from "./demand.js";
import type { DenialReason } from "./events.js";
import { endHold, modeName } from "./holds.js";
import type { Poll, ReleaseInput, RequestInput, RequestKey } from "./inputs.js";
import { type Body, EXCLUSIVE, SHARED } from "./messages.js";
import {
  type AcpState,
  type Applicant,
  type Claim,
  type Entry,
  isReserved,
  NEVER,
  type Self,
  wakeAt,
} from "./state.js";

function deny(self: Self, { resource, request }: RequestKey, reason: DenialReason): void {
  if (!isReserved(resource)) self.emit({ type: "denied", resource, request, reason });
}

function allowedTurn(node: AcpState, self: Self, { turnMs = NEVER, parked }: RequestInput): number {
  return parked ? turnMs : Math.min(turnMs, node.role?.turnMs ?? NEVER, self.config.turnMs);
}

/** Puts an admitted request in the queue. Returns its row, if there is one. */
export function enqueue(node: AcpState, self: Self, input: RequestInput): Entry | undefined {
  const entry =
    node.entries.get(input.resource) ?? (hasRoom(node, self) ? addEntry(node, self, input.resource) : undefined);
  if (entry === undefined || entry.queue.length + entry.holds.length >= self.config.maxPending) {
    deny(self, input, "limit");
    return entry;
  }
  const { queue } = entry;
  const mode = input.mode === "shared" && !input.steal ? SHARED : EXCLUSIVE;
  if (input.ifAvailable && queue.some((ahead): boolean => ((ahead.mode | mode) & EXCLUSIVE) !== 0)) {
    deny(self, input, "unavailable");
    return entry;
  }
  const role = input.parked ? null : node.role;
  const claim: Claim = {
    request: input.request,
    mode,
    priority: input.priority ?? role?.priority ?? 0,
    turnMs: allowedTurn(node, self, input),
    steal: input.steal === true,
    parked: input.parked === true,
    triedAt: input.ifAvailable ? self.now : NEVER,
    fence: 0,
    lastFence: 0,
    deadline: NEVER,
    turnEnd: NEVER,
    wanted: false,
    revoked: false,
    commands: 0,
  };
  if (claim.steal) queue.splice(queue.findLastIndex(({ steal }): boolean => steal) + 1, 0, claim);
  else queue.push(claim);
  entry.highestRequest = Math.max(entry.highestRequest, claim.request);
  if (input.ifAvailable) entry.retryAt = claim.triedAt;
  entry.changed = true;
  syncOwnDemand(node, self, entry);
  return entry;
}

export function onRequestInput(node: AcpState, self: Self, input: RequestInput): Entry | undefined {
  const { resource, request } = input;
  if (node.leaving) deny(self, input, "left");
  else if (input.parked) return enqueue(node, self, input);
  else if (node.role?.listener) deny(self, input, "role");
  else if (!node.role?.screened) return enqueue(node, self, input);
  else if ((node.applicants?.length ?? 0) >= self.config.maxPending) deny(self, input, "limit");
  else {
    node.applicants ??= [];
    node.applicants.push({ input, voters: [], needed: NEVER, against: NEVER, until: NEVER });
    self.emit({
      type: "admission",
      resource,
      request,
      mode: input.mode ?? "exclusive",
      turnMs: allowedTurn(node, self, input),
    });
  }
  return undefined;
}

function findApplicant(node: AcpState, { resource, request }: RequestKey): Applicant | undefined {
  return node.applicants?.find(({ input }): boolean => input.request === request && input.resource === resource);
}

function dismiss(node: AcpState, applicant: Applicant | undefined): void {
  if (applicant) node.applicants?.splice(node.applicants.indexOf(applicant), 1);
}

export function denyApplicants(
  node: AcpState,
  self: Self,
  reason: DenialReason,
  chosen: (applicant: Applicant) => boolean,
): void {
  for (const applicant of node.applicants?.filter(chosen) ?? []) {
    dismiss(node, applicant);
    deny(self, applicant.input, reason);
  }
}

export function decide(node: AcpState, self: Self, key: RequestKey, verdict: boolean | Poll): Entry | undefined {
  const applicant = findApplicant(node, key);
  if (applicant === undefined) return undefined;
  if (typeof verdict === "object" && verdict.needed > 0) {
    applicant.needed = verdict.needed;
    applicant.against = verdict.against ?? NEVER;
    applicant.until = self.now + verdict.withinMs;
    wakeAt(node, self, applicant.until);
    postSurely(node, self, { group: verdict.group }, { type: "ballot", resource: key.resource, request: key.request });
    return undefined;
  }
  dismiss(node, applicant);
  if (verdict) return enqueue(node, self, applicant.input);
  deny(self, key, "admission");
  return undefined;
}

export function countVote(node: AcpState, self: Self, vote: Body & { type: "vote" }, voter: number): Entry | undefined {
  const applicant = findApplicant(node, vote);
  if (applicant === undefined || applicant.voters.includes(voter)) return undefined;
  applicant.voters.push(voter);
  return --applicant[vote.inFavour ? "needed" : "against"] <= 0 ? decide(node, self, vote, vote.inFavour) : undefined;
}

export function closePolls(node: AcpState, self: Self): void {
  denyApplicants(node, self, "admission", ({ until }: Applicant): boolean => self.now >= until);
  for (const { until } of node.applicants ?? []) wakeAt(node, self, until);
}

function indexOf(claims: readonly Claim[], request: number): number {
  for (let at = 0; at < claims.length; at++) if (claims[at].request === request) return at;
  return -1;
}

/** Takes a request out of the holds or the queue, wherever it is by now. */
function takeOut(node: AcpState, self: Self, entry: Entry, input: ReleaseInput): Claim | undefined {
  const held = indexOf(entry.holds, input.request);
  if (held >= 0) {
    const hold = entry.holds[held];
    endHold(entry, held, input.lastFence);
    return hold;
  }
  const waiting = indexOf(entry.queue, input.request);
  if (waiting < 0) return undefined;
  const [claim] = entry.queue.splice(waiting, 1);
  entry.changed = true;
  syncOwnDemand(node, self, entry);
  return claim;
}

export function onRelease(
  node: AcpState,
  self: Self,
  entry: Entry | undefined,
  input: ReleaseInput,
): Entry | undefined {
  const ended = entry && takeOut(node, self, entry, input);
  if (ended === undefined) dismiss(node, findApplicant(node, input));
  if (input.next === undefined) return entry;
  const next: RequestInput = {
    type: "request",
    resource: input.resource,
    request: input.next,
    mode: input.nextMode ?? modeName(ended?.mode ?? EXCLUSIVE),
    priority: ended?.priority,
    turnMs: ended?.turnMs,
    parked: ended?.parked ?? input.lastFence !== undefined,
  };
  return onRequestInput(node, self, next) ?? entry;
}
