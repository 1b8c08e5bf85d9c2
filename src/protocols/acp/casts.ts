// Casts. Those that must be in one total order go by way of the root, and follow one another down the same FIFO links.
// Whatever caused a cast has passed the root before it, so that order respects causality. On a fixed tree a restart can
// upset it, and a cast that is out of place is then dropped. A session with repairs uses delivery/order.ts instead.
import { checkCast } from "./checks.js";
import { castInOrder } from "./delivery/order.js";
import { postSurely } from "./delivery/outbox.js";
import type { AcpInput } from "./inputs.js";
import { rootOf } from "./labels.js";
import type { Body } from "./messages.js";
import { post } from "./post.js";
import { treeOf } from "./routing.js";
import { type AcpState, countDrop, nextSerial, type Ordering, type Self } from "./state.js";

function orderingOf(node: AcpState): Ordering {
  node.ordering ??= { era: 0, sequence: 0, placed: 0, serials: new Map() };
  return node.ordering;
}

export function cast(node: AcpState, self: Self, input: AcpInput & { type: "cast" }): void {
  const { to, payload } = input;
  checkCast(to, input);
  if (!input.ordered || !("group" in to)) {
    postSurely(node, self, to, { type: "data", payload }, input.ttl);
    return;
  }
  if (node.delivery !== null) {
    castInOrder(node, self, node.delivery, to.group, payload);
    return;
  }
  const { era } = orderingOf(node);
  const submission: Body = {
    type: "submission",
    group: to.group,
    serial: nextSerial(node, self),
    version: node.version,
    era,
    payload,
  };
  post(node, self, { member: rootOf(treeOf(node, self)) }, submission);
}

export function onSubmission(node: AcpState, self: Self, body: Body & { type: "submission" }, sender: number): void {
  const { group, serial, payload } = body;
  const { era } = node;
  const ordering = orderingOf(node);
  const isCurrent = rootOf(treeOf(node, self)) === self.id && body.era <= era && era <= body.version;
  if (!isCurrent || serial <= (ordering.serials.get(sender) ?? 0)) {
    countDrop(node, "stale");
    return;
  }
  ordering.serials.set(sender, serial);
  post(node, self, { group }, { type: "ordered", sender, era, sequence: ++ordering.placed, payload });
}

export function onOrdered(node: AcpState, self: Self, body: Body & { type: "ordered" }, group: string): void {
  const { sender, era, sequence, payload } = body;
  const ordering = orderingOf(node);
  if ((era - ordering.era || sequence - ordering.sequence) <= 0) {
    countDrop(node, "stale");
    return;
  }
  ordering.era = era;
  ordering.sequence = sequence;
  self.emit({ type: "cast", from: sender, group, payload });
}
