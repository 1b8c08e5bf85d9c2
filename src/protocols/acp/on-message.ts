import { advance, currentEntry } from "./advance.js";
import { onOrdered, onSubmission } from "./casts.js";
import { onCommand } from "./commands.js";
import { onCheck, onNumbered, type Reader } from "./delivery/inbox.js";
import type { DeliveryMessage } from "./delivery/messages.js";
import { onOrder, onPlaced, onProposal } from "./delivery/order.js";
import { onReceipt, onTaken } from "./delivery/outbox.js";
import type { Delivery } from "./delivery/state.js";
import { hasJoined, onGroup } from "./groups.js";
import { claimControl, onDelegationNotice } from "./hand-off.js";
import { denyWaiting, revokeHold } from "./holds.js";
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
  } else if (body.type === "revoke" && entry) {
    for (const hold of entry.holds) revokeHold(node, self, entry, hold, "moderator");
  } else if (body.type === "vote") entry = countVote(node, self, body, origin) ?? entry;
  else if (body.type === "offer") entry = claimControl(node, self, resource) ?? entry;
  advance(node, self, entry?.resource ?? resource, entry);
}

/** A member may have left the group while a post waited for the one before it. */
function readerOf(node: AcpState, self: Self, origin: number): Reader {
  return (contents, { spread, group }): void => {
    if (spread !== "member" && !hasJoined(node, group)) return;
    for (const body of contents) readPost(node, self, { body, origin, spread, group });
  };
}

export function readPost(
  node: AcpState,
  self: Self,
  { body, origin, spread, group }: Pick<PostMessage, "body" | "origin" | "spread" | "group">,
): void {
  const { delivery } = node;
  switch (body.type) {
    case "numbered":
      if (delivery) onNumbered(node, self, delivery, { spread, group, body }, origin, readerOf(node, self, origin));
      break;
    case "proposal":
      if (delivery) onProposal(node, self, delivery, body, origin);
      break;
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

function onDelivery(node: AcpState, self: Self, delivery: Delivery, message: DeliveryMessage, from: number): void {
  if (message.type === "check") onCheck(node, self, delivery, message, from, readerOf(node, self, from));
  else if (message.type === "receipt") onReceipt(node, self, delivery, message, from);
  else if (message.type === "resent") readPost(node, self, { ...message, origin: from });
  else if (message.type === "taken") onTaken(delivery, message.channel);
  else if (message.type === "order") onOrder(node, self, delivery, message, from);
  else if (delivery.order) onPlaced(node, self, delivery.order, message, from);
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
    case "check":
    case "receipt":
    case "resent":
    case "taken":
    case "order":
    case "placed":
      if (node.delivery !== null) onDelivery(node, self, node.delivery, message, from);
      break;
    default:
      if (lease !== null && !isCurrent(node, lease, message, from)) return;
      advance(node, self, message.resource, record(node, self, message, from));
  }
}
