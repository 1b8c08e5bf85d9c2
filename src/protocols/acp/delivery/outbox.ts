// A repair can lose what is on its way through the tree. So a sender keeps each post until every member has confirmed
// it, which it asks of them directly and for many posts at once. It sends a member what that lacks directly too.
import type { Audience } from "../inputs.js";
import { contains, hopsBetween, isUnder } from "../labels.js";
import { addressOf, post } from "../post.js";
import { treeOf } from "../routing.js";
import { type AcpState, type Self, sendOrKeep } from "../state.js";
import type { ChannelEnd, CheckMessage, Content, ReceiptMessage } from "./messages.js";
import { planRound, roundMs } from "./rounds.js";
import type { Channel, Delivery, Recipient, Sent } from "./state.js";

/** How long a post is kept for a member that is not in the tree, but may just have joined. */
const ROUNDS_FOR_A_STRANGER = 20;

/** Without leases there are no repairs, and it is a plain post. */
export function postSurely(node: AcpState, self: Self, to: Audience, content: Content, ttl?: number): void {
  const { delivery } = node;
  if (delivery === null) {
    post(node, self, to, content, ttl);
    return;
  }
  const serial = ++delivery.serial;
  const [spread, target, group] = addressOf(to);
  // Each post to the nearest may find another member, and so is a channel by itself.
  const key = spread === "nearest" ? `${serial}` : `${spread} ${target} ${ttl} ${group}`;
  const fresh = { id: serial, key, to, ttl, spread, group, last: 0, taken: false, wanted: false };
  const channel = delivery.channels.get(key) ?? fresh;
  const body = { type: "numbered", channel: channel.id, serial, previous: channel.last, contents: [content] } as const;
  channel.last = serial;
  delivery.channels.set(key, channel);
  delivery.outbox.push({ channel, body, at: self.now, tree: treeOf(node, self) });
  post(node, self, to, body, ttl);
  planRound(node, self, delivery);
}

/** Whether a post was for a member, if that is in the group. */
function reaches({ channel: { to, ttl }, tree }: Sent, sender: number, member: number): boolean {
  if ("under" in to && to.under !== undefined) {
    return (
      isUnder(tree, member, to.under) &&
      hopsBetween(tree, sender, to.under) + hopsBetween(tree, to.under, member) <= (ttl ?? Number.POSITIVE_INFINITY)
    );
  }
  return ttl === undefined || hopsBetween(tree, sender, member) <= ttl;
}

function ask(node: AcpState, self: Self, member: number, recipient: Recipient, check: CheckMessage): void {
  recipient.check = check;
  recipient.checkedAt = self.now;
  sendOrKeep(node, self, member, check);
}

/** Forgets the posts that all have confirmed. One for the nearest that nobody got is sent anew. */
function trim(node: AcpState, self: Self, delivery: Delivery): void {
  const tree = treeOf(node, self);
  const floor = Math.min(
    ...(tree.members ?? []).map((member): number => delivery.recipients.get(member)?.confirmed ?? 0),
  );
  const strangersSince = self.now - ROUNDS_FOR_A_STRANGER * roundMs(node, self);
  const isOpen = ({ channel: { to }, body, at }: Sent): boolean =>
    body.serial > floor ||
    ("member" in to && !contains(tree, to.member) && !node.lease?.left.includes(to.member) && at > strangersSince);
  const open = delivery.outbox.findIndex(isOpen);
  for (const { channel, body } of delivery.outbox.splice(0, open < 0 ? delivery.outbox.length : open)) {
    if (channel.last === body.serial) delivery.channels.delete(channel.key);
    if (channel.wanted && !channel.taken) postSurely(node, self, channel.to, body.contents[0], channel.ttl);
  }
}

/** Checks the posts that have had a round in which to arrive. A member that is leaving does not wait for that. */
export function checkRound(node: AcpState, self: Self, delivery: Delivery): void {
  const upTo = node.leaving ? delivery.serial : delivery.aged;
  delivery.aged = delivery.serial;
  if (delivery.outbox.length === 0) return;
  const floor = delivery.outbox[0].body.serial - 1;
  const lasts = new Map<Channel, number>();
  for (const { channel, body } of delivery.outbox)
    if (body.serial <= upTo && !channel.taken) lasts.set(channel, body.serial);
  for (const member of treeOf(node, self).members ?? []) {
    const recipient = delivery.recipients.get(member) ?? { confirmed: 0, check: null, checkedAt: 0 };
    delivery.recipients.set(member, recipient);
    if (recipient.check !== null || recipient.confirmed >= upTo) continue;
    const ends: ChannelEnd[] = [];
    for (const [{ id, to, spread, group }, serial] of lasts) {
      if (serial > recipient.confirmed && !("member" in to && to.member !== member))
        ends.push({ channel: id, serial, spread, group });
    }
    if (ends.length > 0) ask(node, self, member, recipient, { type: "check", upTo, floor, ends });
    else recipient.confirmed = upTo;
  }
  trim(node, self, delivery);
}

export function onReceipt(
  node: AcpState,
  self: Self,
  delivery: Delivery,
  { upTo, lacks }: ReceiptMessage,
  member: number,
): void {
  const recipient = delivery.recipients.get(member);
  const check = recipient?.check;
  if (!recipient || check?.upTo !== upTo) return;
  if (lacks.length === 0) {
    recipient.confirmed = upTo;
    recipient.check = null;
    if (node.leaving) trim(node, self, delivery);
    return;
  }
  const open = new Map(lacks.map((lack) => [lack.channel, { ...lack, previous: lack.serial }]));
  const ends = new Map(check.ends.map(({ channel, serial }) => [channel, serial]));
  for (const sent of delivery.outbox) {
    const { channel, body } = sent;
    const lack = open.get(channel.id);
    if (lack === undefined || body.serial <= lack.serial || body.serial > upTo) continue;
    const isOwed = sent.at >= recipient.checkedAt - lack.joinedMs && reaches(sent, self.id, member);
    const { spread, group } = channel;
    if (spread === "nearest") channel.wanted ||= isOwed;
    else if (isOwed || body.serial === ends.get(channel.id)) {
      const again = { ...body, previous: lack.previous, contents: isOwed ? body.contents : [] };
      sendOrKeep(node, self, member, { type: "resent", spread, group, body: again });
      lack.previous = body.serial;
    }
  }
  // The first of the outbox may have moved on while this member was out of the tree.
  const floor = (delivery.outbox[0]?.body.serial ?? upTo + 1) - 1;
  ask(node, self, member, recipient, { ...check, floor });
}

export function onTaken({ channels }: Delivery, id: number): void {
  const channel = channels.get(`${id}`);
  if (channel) channel.taken = true;
}
