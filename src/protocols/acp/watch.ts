// State updates. Members publish their own requests, and only while some node watches the resource.
import type { Standing } from "./events.js";
import { setDistance } from "./groups.js";
import { modeName } from "./holds.js";
import { contains } from "./labels.js";
import type { Body, ClaimSummary } from "./messages.js";
import { post } from "./post.js";
import { treeOf, upFor } from "./routing.js";
import { type AcpState, type Entry, NEVER, nextSerial, SELF, type Self, type View, wakeAt } from "./state.js";

const MAX_SPREAD_MS = 1500;

function watchersOf(resource: string): string {
  return `-${resource}`;
}

export function hasClaims(entry: Entry | undefined): boolean {
  return entry !== undefined && entry.holds.length + entry.queue.length > 0;
}

function standingOf(node: AcpState, self: Self, resource: string): Body {
  const entry = node.entries.get(resource);
  const own = entry ? [...entry.holds, ...entry.queue] : [];
  const claims = own.map(
    ({ request, mode, fence, turnMs }): ClaimSummary => ({ request, mode: modeName(mode), fence, turnMs }),
  );
  return { type: "standing", resource, serial: nextSerial(node, self), claims };
}

export function publish(node: AcpState, self: Self, entry: Entry): void {
  entry.changed = false;
  if (node.groups === null) return;
  const group = watchersOf(entry.resource);
  if (node.groups.has(group)) post(node, self, { group }, standingOf(node, self, entry.resource));
}

function showView(self: Self, resource: string, { members, newestFence }: View): void {
  const all = [...members].flatMap(([member, { claims }]): Standing[] =>
    claims.map((claim): Standing => ({ member, ...claim })),
  );
  // A holder that died never says so, but its successor has a higher fence.
  const held = all.filter(({ fence }): boolean => fence > 0 && fence === newestFence);
  self.emit({ type: "update", resource, held, pending: all.filter(({ fence }): boolean => fence === 0) });
}

export function onStanding(node: AcpState, self: Self, standing: Body & { type: "standing" }, member: number): void {
  const { resource, serial, claims } = standing;
  const view = node.views?.get(resource);
  if (view === undefined || !contains(treeOf(node, self), member)) return;
  // During a repair, an old one can come the long way round.
  if (serial <= (view.members.get(member)?.serial ?? 0)) return;
  view.members.set(member, { serial, claims });
  for (const { fence } of claims) view.newestFence = Math.max(view.newestFence, fence);
  showView(self, resource, view);
}

/** Asks for all that a watcher may have missed. The members that it shows answer even if they have nothing. */
function resync(node: AcpState, self: Self, resource: string, { members }: View): void {
  const known = [...members.keys()].filter((member): boolean => Boolean(members.get(member)?.claims.length));
  post(node, self, "everyone", { type: "resync", resource, known });
}

export function resyncIfDue(node: AcpState, self: Self): void {
  if (node.resyncAt === NEVER) return;
  if (self.now < node.resyncAt) {
    wakeAt(node, self, node.resyncAt);
    return;
  }
  node.resyncAt = NEVER;
  for (const [resource, view] of node.views ?? []) resync(node, self, resource, view);
}

/** Updates may have gone astray. The resync waits for the repair to spread, or it could go astray too. */
export function planResync(node: AcpState, self: Self): void {
  if (!node.views?.size) return;
  const { leaseMs } = self.config;
  node.resyncAt = self.now + (leaseMs === NEVER ? 0 : Math.min(leaseMs / 2, MAX_SPREAD_MS));
  resyncIfDue(node, self);
}

/** Whoever has the token answers too, so that the watcher of a free resource hears something. */
export function onResync(node: AcpState, self: Self, request: Body & { type: "resync" }, watcher: number): void {
  const { resource, known } = request;
  const entry = node.entries.get(resource);
  const hasToken = entry?.loan ? entry.borrowers.length === 0 : upFor(node, self, resource) === SELF;
  if (!hasToken && !hasClaims(entry) && !known.includes(self.id)) return;
  post(node, self, { member: watcher }, standingOf(node, self, resource));
}

export function watch(node: AcpState, self: Self, resource: string): void {
  node.views ??= new Map();
  const view: View = node.views.get(resource) ?? { members: new Map(), newestFence: 0 };
  node.views.set(resource, view);
  setDistance(node, self, watchersOf(resource), SELF, 0);
  resync(node, self, resource, view);
}

export function unwatch(node: AcpState, self: Self, resource: string): void {
  node.views?.delete(resource);
  setDistance(node, self, watchersOf(resource), SELF, NEVER);
}

export function forgetDeparted(node: AcpState, self: Self, departed: readonly number[]): void {
  for (const [resource, view] of node.views ?? []) {
    const shown = departed.some((member): boolean => Boolean(view.members.get(member)?.claims.length));
    for (const member of departed) view.members.delete(member);
    if (shown) showView(self, resource, view);
  }
}
