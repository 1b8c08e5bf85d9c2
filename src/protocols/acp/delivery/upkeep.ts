// What the delivery of casts does when time passes, and when the tree or a link changes.
import { contains, type Labels, rootOf } from "../labels.js";
import { treeOf } from "../routing.js";
import type { AcpState, Self } from "../state.js";
import { followTree, repeatProposals, tellAgain } from "./order.js";
import { checkRound } from "./outbox.js";
import { isDelivered, planRound } from "./rounds.js";
import type { Delivery } from "./state.js";

export function onRound(node: AcpState, self: Self, delivery: Delivery): void {
  delivery.ticking = false;
  checkRound(node, self, delivery);
  if (delivery.order) repeatProposals(node, self, delivery.order, false);
  if (!isDelivered(node)) planRound(node, self, delivery);
}

export function deliverOnTree(
  node: AcpState,
  self: Self,
  delivery: Delivery,
  before: Labels,
  departed: readonly number[],
): void {
  const { order, recipients, sources } = delivery;
  const tree = treeOf(node, self);
  for (const member of departed) {
    if (member !== self.id) recipients.delete(member);
    // The rest is kept, since a copy may come late and one that was only taken for dead comes back.
    sources.get(member)?.early.clear();
  }
  if (departed.includes(self.id)) delivery.absent = true;
  else if (delivery.absent && contains(tree, self.id)) {
    delivery.absent = false;
    self.emit({ type: "missed" });
  }
  if (order === null) return;
  followTree(node, self, order);
  if (rootOf(tree) !== rootOf(before)) repeatProposals(node, self, order, true);
}

export function deliverOnReset(self: Self, { recipients, order }: Delivery, peer: number): void {
  const recipient = recipients.get(peer);
  if (recipient) recipient.check = null;
  if (order) tellAgain(self, order, peer);
}
