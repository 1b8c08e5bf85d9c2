import { advance, currentEntry } from "./advance.js";
import { onOrdered, onSubmission } from "./casts.js";
import { onCommand } from "./commands.js";
import { onGroup } from "./groups.js";
import { claimControl, onDelegationNotice } from "./hand-off.js";
import { denyWaiting } from "./holds.js";
import { onExtend, onProbe, onRenew } from "./leases.js";
import { fromController, isCurrent } from "./live/member-lease.js";
import { toController } from "./live/roll-call.js";
import type { AcpMessage, Body, PostMessage } from "./messages.js";
import { route } from "./post.js";
import { onInquiry } from "./queries.js";
import { onHello, redirect } from "./repair.js";
import { countVote, denyApplicants } from "./requests.js";
import { onSeek } from "./seek.js";
import type { AcpState, Applicant, Claim, Entry, Self } from "./state.js";
import { onFull, onGrant, onRecall, onRequest, onReturn } from "./token.js";
import { onResync, onStanding, planResync } from "./watch.js";

/** The posts that change a row. */
function applyPost(node: AcpState, self: Self, body: Body & { resource: string }, origin: number): void {
  const { resource } = body;
  let entry = currentEntry(node, self, resource);
  if (body.type === "busy" && entry) {
    denyWaiting(node, self, entry, "unavailable", ({ request }: Claim): boolean => request === body.request);
  } else if (body.type === "deny") {
    denyApplicants(node, self, "moderator", ({ input }: Applicant): boolean => input.resource === resource);
    if (entry) denyWaiting(node, self, entry, "moderator");
  } else if (body.type === "vote") entry = countVote(node, self, body, origin) ?? entry;
  else if (body.type === "offer") entry = claimControl(node, self, resource) ?? entry;
  advance(node, self, entry?.resource ?? resource, entry);
}

export function readPost(node: AcpState, self: Self, { body, origin, spread, group }: PostMessage): void {
  switch (body.type) {
    case "data":
      self.emit({ type: "cast", from: origin, group: spread === "member" ? null : group, payload: body.payload });
      break;
    case "submission":
      onSubmission(node, self, body, origin);
      break;
    case "ordered":
      onOrdered(node, self, body, group);
      break;
    case "command":
      onCommand(node, self, body, origin);
      break;
    case "ballot":
      self.emit({ type: "ballot", resource: body.resource, request: body.request, member: origin });
      break;
    case "inquiry":
      onInquiry(node, self, body);
      break;
    case "answer":
      self.emit({ ...body });
      break;
    case "standing":
      onStanding(node, self, body, origin);
      break;
    case "resync":
      onResync(node, self, body, origin);
      break;
    case "repaired":
      planResync(node, self);
      break;
    case "delegation":
      onDelegationNotice(node, self, body);
      redirect(node, self, body.resource);
      break;
    default:
      applyPost(node, self, body, origin);
  }
}

/** Records a message about one resource, and returns the row that must then settle. */
function record(
  node: AcpState,
  self: Self,
  message: AcpMessage & { resource: string },
  from: number,
): Entry | undefined {
  const entry = currentEntry(node, self, message.resource);
  if (message.type === "grant") onGrant(node, self, entry, message, from);
  else if (message.type === "seek") onSeek(node, self, entry, message);
  else if (message.type === "return" && entry) onReturn(node, self, entry, message, from);
  else if (message.type === "request" || message.type === "return") return onRequest(node, self, entry, message, from);
  else if (entry === undefined) return undefined;
  else if (message.type === "recall") onRecall(entry, message, from);
  else if (message.type === "renew") onRenew(node, self, entry, message, from);
  else if (message.type === "extend") onExtend(node, self, entry, message, from);
  else if (message.type === "probe") onProbe(self, entry, message, from);
  else if (message.type === "full") onFull(node, self, entry, message, from);
  return entry;
}

export function onMessage(node: AcpState, self: Self, message: AcpMessage, from: number): void {
  const { lease } = node;
  switch (message.type) {
    case "post":
      if (route(node, self, message, from)) readPost(node, self, message);
      break;
    case "group":
      onGroup(node, self, message, from);
      break;
    case "hello":
      onHello(node, self, from);
      break;
    case "call":
    case "lease":
    case "recorded":
    case "disown":
      if (lease !== null) fromController(node, self, lease, message, from);
      break;
    case "report":
    case "keep-alive":
    case "record":
    case "erase":
      if (lease !== null) toController(node, self, lease, message, from);
      break;
    default:
      if (lease !== null && !isCurrent(node, lease, message, from)) return;
      advance(node, self, message.resource, record(node, self, message, from));
  }
}
