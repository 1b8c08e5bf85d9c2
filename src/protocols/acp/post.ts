// Unicast by label, broadcast, and multicast, subcast and anycast to a group.

import type { Spread } from "./delivery/messages.js";
import { hasJoined } from "./groups.js";
import type { Audience } from "./inputs.js";
import { NOBODY, neighboursOf, parentOf } from "./labels.js";
import type { Body, PostMessage } from "./messages.js";
import { fullTtl, hopToward, treeOf } from "./routing.js";
import { type AcpState, countDrop, SELF, type Self, sendOrKeep } from "./state.js";

function passOn(node: AcpState, self: Self, post: PostMessage, hops: Iterable<number>, ...except: number[]): void {
  const next = { ...post, ttl: post.ttl - 1 };
  for (const hop of hops) {
    if (hop === SELF || except.includes(hop)) continue;
    if (hop === NOBODY) countDrop(node, "target");
    else if (post.ttl <= 0) countDrop(node, "ttl");
    else self.send(hop, next);
  }
}

/**
 * While members disagree on the tree it may have cycles, and a flood that went round them would multiply. So one goes
 * on only if it came from the side of its origin. A cast may outlive its sender's place in the tree.
 */
function hasStrayed(node: AcpState, self: Self, post: PostMessage, from: number): boolean {
  if (node.tree === null || from === SELF) return false;
  const side = hopToward(node, self, post.origin);
  if (side === from || (side === NOBODY && post.spread === "group")) return false;
  countDrop(node, "stale");
  return true;
}

/** Sends a post on its way, and returns whether it is also for this node. */
export function route(node: AcpState, self: Self, post: PostMessage, from: number): boolean {
  const group = node.groups?.get(post.group);
  switch (post.spread) {
    case "member":
      passOn(node, self, post, [hopToward(node, self, post.target)]);
      return post.target === self.id;
    case "everyone":
      if (!hasStrayed(node, self, post, from))
        passOn(node, self, post, neighboursOf(treeOf(node, self), self.id), from);
      return true;
    case "nearest":
      passOn(node, self, post, [group?.via ?? NOBODY]);
      return group?.via === SELF;
    case "subtree":
      if (post.target === self.id) return route(node, self, { ...post, spread: "below" }, SELF);
      passOn(node, self, post, [hopToward(node, self, post.target)]);
      return false;
    case "below":
      passOn(node, self, post, group?.behind.keys() ?? [], from, parentOf(treeOf(node, self), self.id));
      return hasJoined(node, post.group);
    case "group":
      if (!hasStrayed(node, self, post, from)) passOn(node, self, post, group?.behind.keys() ?? [], from);
      return hasJoined(node, post.group);
  }
}

export function addressOf(to: Audience | "everyone"): [spread: Spread, target: number, group: string] {
  if (to === "everyone") return [to, -1, ""];
  if ("member" in to) return ["member", to.member, ""];
  if ("nearest" in to) return ["nearest", -1, to.group];
  return to.under === undefined ? ["group", -1, to.group] : ["subtree", to.under, to.group];
}

/** If this node is among the audience, its copy is read once the current handler is done. */
export function post(
  node: AcpState,
  self: Self,
  to: Audience | "everyone",
  body: Body,
  ttl: number = fullTtl(node, self),
): void {
  const [spread, target, group] = addressOf(to);
  const message: PostMessage = { type: "post", spread, origin: self.id, target, group, ttl, body };
  if (route(node, self, message, SELF)) sendOrKeep(node, self, self.id, message);
}
