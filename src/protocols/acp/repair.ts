// What a node does when the tree, a link or its authority changes. None of it ever makes a token.
import { advance, advanceAll, currentEntry } from "./advance.js";
import { checkRound } from "./delivery/outbox.js";
import { deliverOnReset, deliverOnTree } from "./delivery/upkeep.js";
import { setDemand } from "./demand.js";
import { forgetGroupsBehind, repeatGroups } from "./groups.js";
import { delegationNotice, dropLapsedDelegations, repoint } from "./hand-off.js";
import { denyWaiting, loseHolds } from "./holds.js";
import type { Authority, TreeInput } from "./inputs.js";
import { contains, labelMembers, neighboursOf, parentOf, rootOf } from "./labels.js";
import { followAuthority, renew } from "./leases.js";
import { noteChange } from "./live/ledger.js";
import { keepAlive, onLeaseLinkReset, recountIfLinked, sendKeepAlive } from "./live/member-lease.js";
import { onWritten, strikeOffLeavers } from "./live/roll-call.js";
import { sendRecall } from "./loans.js";
import { post } from "./post.js";
import { denyApplicants } from "./requests.js";
import { fullTtl, hopToward, treeOf } from "./routing.js";
import { type AcpState, type Entry, isReserved, NEVER, SELF, type Self } from "./state.js";
import { forgetDeparted, hasClaims, planResync } from "./watch.js";

/** A loan to the peer stays on the books until it is returned or runs out. */
function forgetDemand(node: AcpState, self: Self, entry: Entry, peer: number): void {
  const branch = entry.branches.get(peer);
  if (branch === undefined) return;
  setDemand(node, self, entry, branch, 0, 0);
  branch.renewing = false;
  if (branch.lent === 0) entry.branches.delete(peer);
}

function repeatDemand(self: Self, entry: Entry, peer: number): void {
  if (entry.up === peer && entry.told !== 0) entry.tellAt = self.now;
}

export function onTree(node: AcpState, self: Self, { parents, version, controller, left = [] }: TreeInput): void {
  const formerController = node.controller;
  const formerUp = hopToward(node, self, formerController);
  const before = treeOf(node, self);
  const tree = labelMembers(parents);
  node.tree = tree;
  node.version = version;
  if (rootOf(tree) !== rootOf(before)) node.era = version;
  node.controller = controller;
  const departed = before.members?.filter((member): boolean => !contains(tree, member)) ?? [];
  for (const member of departed) {
    node.ordering?.serials.delete(member);
  }
  const [old, current] = [before, tree].map((labels): Set<number> => new Set(neighboursOf(labels, self.id)));
  for (const neighbour of old) if (!current.has(neighbour)) forgetGroupsBehind(node, self, neighbour);
  for (const neighbour of current) {
    if (old.has(neighbour)) continue;
    repeatGroups(node, self, neighbour);
    self.send(neighbour, { type: "hello" });
  }
  // It was taken for dead, and a watcher that missed that may still show what it last published.
  if (old.size === 0 && current.size > 0 && node.ticks > 0) post(node, self, "everyone", { type: "repaired" });
  dropLapsedDelegations(node, self);
  forgetDeparted(node, self, departed);
  const moved = (member: number): boolean =>
    contains(tree, member) && parentOf(tree, member) !== parentOf(before, member);
  if (node.views?.size && before.members?.some(moved)) planResync(node, self);
  // Most changes are joins, which touch no row.
  if (departed.length > 0 || node.delegations !== null || hopToward(node, self, controller) !== formerUp) {
    advanceAll(node, self, (entry: Entry): void => {
      for (const member of departed) forgetDemand(node, self, entry, member);
      repoint(node, self, entry);
    });
  }
  const { lease, ledger } = node;
  if (lease === null) return;
  lease.left = left;
  if (node.delivery !== null) deliverOnTree(node, self, node.delivery, before, departed);
  if (ledger !== null) {
    strikeOffLeavers(node, self, lease, ledger);
    ledger.filter = null;
    for (const id of departed) if (ledger.lessees.has(id)) noteChange(ledger);
    if (departed.some((id): boolean => ledger.lessees.get(id)?.missed === 0)) ledger.recount = true;
  }
  recountIfLinked(node, self, lease, departed);
  if (lease.keepAliveAt === NEVER) keepAlive(node, self, lease);
  else if (controller !== formerController || lease.roll === 0) sendKeepAlive(node, self, lease);
}

/** Says again all that a neighbour may have missed, or forgotten. */
export function onHello(node: AcpState, self: Self, peer: number): void {
  repeatGroups(node, self, peer);
  for (const [resource, delegation] of node.delegations ?? []) {
    const [origin, ttl, body] = [self.id, fullTtl(node, self), delegationNotice(node, resource, delegation)];
    self.send(peer, { type: "post", spread: "everyone", origin, target: -1, group: "", ttl, body });
  }
  planResync(node, self);
  advanceAll(node, self, (entry: Entry): void => {
    const { loan } = entry;
    const branch = entry.branches.get(peer);
    // The peer repeats its demand after a hello, so whatever it does not repeat is gone.
    if (branch) setDemand(node, self, entry, branch, 0, 0);
    repeatDemand(self, entry, peer);
    entry.changed ||= hasClaims(entry);
    if (loan && branch?.lent) sendRecall(self, entry, loan, branch);
    if (loan?.lender === peer && loan.deadline !== NEVER) renew(self, entry, loan);
  });
}

/** The peer may have restarted, with another clock, so nothing that it said before can anchor a lease. */
export function onLinkReset(node: AcpState, self: Self, peer: number): void {
  node.seen?.delete(peer);
  if (node.delivery !== null) deliverOnReset(self, node.delivery, peer);
  if (node.lease !== null) onLeaseLinkReset(node, self, node.lease, peer);
  if ([...(node.groups?.keys() ?? [])].some(isReserved)) post(node, self, "everyone", { type: "repaired" });
  forgetGroupsBehind(node, self, peer);
  if (contains(treeOf(node, self), peer)) self.send(peer, { type: "hello" });
  advanceAll(node, self, (entry: Entry): void => {
    forgetDemand(node, self, entry, peer);
    repeatDemand(self, entry, peer);
  });
}

export function onAuthority(node: AcpState, self: Self, authority: Authority | null): void {
  if (node.lease !== null) {
    onWritten(node, self, node.lease, authority);
    return;
  }
  node.authority = authority;
  if (authority) node.highWater = Math.max(node.highWater, authority.fenceStart);
  advanceAll(node, self, (entry: Entry): void => followAuthority(node, self, entry));
}

export function leave(node: AcpState, self: Self): void {
  node.leaving = true;
  node.views = null;
  node.delivery?.joinedAt.clear();
  if (node.delivery !== null) checkRound(node, self, node.delivery);
  forgetGroupsBehind(node, self, SELF);
  denyApplicants(node, self, "left", (): boolean => true);
  advanceAll(node, self, (entry: Entry): void => {
    denyWaiting(node, self, entry, "left");
    // It stays the controller of what it was handed until those tokens have come home.
    if (isReserved(entry.resource)) for (const hold of entry.holds) hold.wanted = true;
    else loseHolds(self, entry, "left");
    if (entry.loan) entry.loan.usedHere = false;
  });
}

export function lapseDelegations(node: AcpState, self: Self): void {
  for (const resource of dropLapsedDelegations(node, self)) redirect(node, self, resource);
}

export function redirect(node: AcpState, self: Self, resource: string): void {
  const entry = currentEntry(node, self, resource);
  if (entry) repoint(node, self, entry);
  advance(node, self, resource, entry);
}
