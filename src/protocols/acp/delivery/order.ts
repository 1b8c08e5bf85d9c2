// Ordered casts in a live session. The root gives each a place, and none is delivered until every member has it. So
// whoever is root next has all that anyone has delivered, and the senders propose the rest again.
import { hasJoined } from "../groups.js";
import { rootOf } from "../labels.js";
import { post } from "../post.js";
import { treeOf } from "../routing.js";
import { type AcpState, remember, type Self } from "../state.js";
import type { OrderMessage, PlacedMessage, Proposal } from "./messages.js";
import { planRound, roundMs } from "./rounds.js";
import type { Delivery, Order } from "./state.js";

const ROUNDS_A_PROPOSAL = 4;

function orderOf(delivery: Delivery): Order {
  delivery.order ??= {
    era: 0,
    delivered: 0,
    deliveredEra: 0,
    log: [],
    serials: new Map(),
    pending: [],
    proposedAt: 0,
    lead: null,
  };
  return delivery.order;
}

function propose(node: AcpState, self: Self, cast: Order["pending"][number], previous: number): void {
  post(node, self, { member: rootOf(treeOf(node, self)) }, { type: "proposal", ...cast, previous });
}

export function castInOrder(node: AcpState, self: Self, delivery: Delivery, group: string, payload: Uint8Array): void {
  const order = orderOf(delivery);
  const cast = { serial: ++delivery.serial, group, payload };
  if (order.pending.length === 0) order.proposedAt = self.now;
  propose(node, self, cast, order.pending.at(-1)?.serial ?? 0);
  order.pending.push(cast);
  planRound(node, self, delivery);
}

/** Proposes again those of its casts that it has not seen get a place, if none has for a while. */
export function repeatProposals(node: AcpState, self: Self, order: Order, atOnce: boolean): void {
  if (!atOnce && self.now - order.proposedAt < ROUNDS_A_PROPOSAL * roundMs(node, self)) return;
  order.proposedAt = self.now;
  const placed = order.log.findLast(({ sender }): boolean => sender === self.id)?.serial ?? 0;
  for (const [at, cast] of order.pending.entries()) {
    if (cast.serial > placed) propose(node, self, cast, order.pending[at - 1]?.serial ?? 0);
  }
}

function settle(self: Self, order: Order, serial: number): void {
  const open = order.pending.findIndex((cast): boolean => cast.serial > serial);
  if (order.pending.splice(0, open < 0 ? order.pending.length : open).length > 0) order.proposedAt = self.now;
}

function deliver(node: AcpState, self: Self, order: Order, committed: number): void {
  for (const { sender, era, serial, group, payload } of order.log.splice(0, committed - order.delivered)) {
    order.delivered++;
    order.deliveredEra = era;
    if (serial <= (order.serials.get(sender) ?? 0)) continue;
    remember(order.serials, sender, serial);
    if (hasJoined(node, group)) self.emit({ type: "cast", from: sender, group, payload });
  }
  settle(self, order, order.serials.get(self.id) ?? 0);
}

/** Sends a member the last `count` casts of the log. */
function tell(
  self: Self,
  { era, delivered, deliveredEra, log, serials }: Order,
  member: number,
  count: number = log.length,
): void {
  const [first, casts] = [delivered + log.length - count + 1, log.slice(log.length - count)];
  self.send(member, {
    type: "order",
    era,
    first,
    casts,
    committed: delivered,
    committedEra: deliveredEra,
    settled: serials.get(member) ?? 0,
  });
}

function commit(node: AcpState, self: Self, order: Order, placed: ReadonlyMap<number, number>): void {
  const committed = Math.min(order.delivered + order.log.length, ...placed.values());
  if (committed <= order.delivered) return;
  deliver(node, self, order, committed);
  for (const member of placed.keys()) tell(self, order, member, 0);
}

/** Takes the lead or gives it up, as the tree says, and tells each new member the log. */
export function followTree(node: AcpState, self: Self, order: Order): void {
  const tree = treeOf(node, self);
  if (rootOf(tree) !== self.id) order.lead = null;
  else if (order.lead === null && node.version > order.era) {
    order.era = node.version;
    const serials = new Map([...order.serials, ...order.log.map(({ sender, serial }) => [sender, serial] as const)]);
    order.lead = { placed: new Map(), serials };
  }
  if (order.lead === null) return;
  const { placed } = order.lead;
  const others = new Set(tree.members);
  others.delete(self.id);
  for (const member of placed.keys()) if (!others.delete(member)) placed.delete(member);
  for (const member of others) {
    placed.set(member, 0);
    tell(self, order, member);
  }
  commit(node, self, order, placed);
}

export function onProposal(node: AcpState, self: Self, delivery: Delivery, proposal: Proposal, sender: number): void {
  const { serial, previous, group, payload } = proposal;
  const order = orderOf(delivery);
  if (order.lead === null) followTree(node, self, order);
  const { lead } = order;
  const last = lead?.serials.get(sender) ?? 0;
  if (lead === null || serial <= last || previous > last) return;
  remember(lead.serials, sender, serial);
  order.log.push({ sender, era: order.era, serial, group, payload });
  for (const member of lead.placed.keys()) tell(self, order, member, 1);
  commit(node, self, order, lead.placed);
}

/** Whether the root's log continues this member's. It may not, if either of them was out of the tree for a while. */
function agrees({ delivered, deliveredEra, log }: Order, { committed, committedEra, casts }: OrderMessage): boolean {
  if (committed > delivered) return log[committed - delivered - 1]?.era === committedEra;
  return deliveredEra === (committed === delivered ? committedEra : casts[delivered - committed - 1]?.era);
}

export function onOrder(node: AcpState, self: Self, delivery: Delivery, message: OrderMessage, root: number): void {
  const { era, first, casts, committed, committedEra, settled } = message;
  const order = orderOf(delivery);
  const [isNew, isWhole] = [era > order.era, first === committed + 1];
  const follows = first <= order.delivered + order.log.length + 1;
  if (era < order.era || (!isWhole && (isNew || !follows))) {
    self.send(root, { type: "placed", era: Math.max(era, order.era), upTo: -1 });
    return;
  }
  const upTo = first - 1 + casts.length;
  if (isWhole && !agrees(order, message)) {
    if (order.serials.size > 0) self.emit({ type: "missed" });
    order.delivered = committed;
    order.deliveredEra = committedEra;
    order.log = [];
  }
  order.era = era;
  order.lead = null;
  order.log.length = Math.max(0, first - 1 - order.delivered);
  for (const cast of casts.slice(Math.max(0, order.delivered + 1 - first))) order.log.push(cast);
  deliver(node, self, order, committed);
  settle(self, order, settled);
  if (casts.length > 0 || isNew) self.send(root, { type: "placed", era, upTo });
  if (isNew) repeatProposals(node, self, order, true);
}

export function onPlaced(node: AcpState, self: Self, order: Order, { era, upTo }: PlacedMessage, member: number): void {
  if (era > order.era) {
    order.era = era;
    order.lead = null;
    followTree(node, self, order);
  } else if (era < order.era || !order.lead?.placed.has(member)) return;
  else if (upTo < 0) tell(self, order, member);
  else commit(node, self, order, order.lead.placed.set(member, upTo));
}

/** What the root had sent to the member may be lost. */
export function tellAgain(self: Self, order: Order, member: number): void {
  if (order.lead?.placed.has(member)) tell(self, order, member);
}
