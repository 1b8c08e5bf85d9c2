// State updates. Members publish their own requests, and only while some node watches the resource.
import type { Standing } from "./events.js";
import { setDistance } from "./groups.js";
import { modeName } from "./holds.js";
import { contains } from "./labels.js";
import type { Body, ClaimSummary } from "./messages.js";
import { post } from "./post.js";
import { treeOf, upFor } from "./routing.js";
import { type AcpState, type Entry, NEVER, SELF, type Self, wakeAt } from "./state.js";

type View = Map<number, readonly ClaimSummary[]>;

function watchersOf(resource: string): string {
  return `-${resource}`;
}

function standingOf(resource: string, entry: Entry | undefined): Body {
  const own = entry ? [...entry.holds, ...entry.queue] : [];
  const claims = own.map(({ request, mode, fence }): ClaimSummary => ({ request, mode: modeName(mode), fence }));
  return { type: "standing", resource, claims };
}

export function publish(node: AcpState, self: Self, entry: Entry): void {
  entry.changed = false;
  if (node.groups === null) return;
  const group = watchersOf(entry.resource);
  if (node.groups.has(group)) post(node, self, { group }, standingOf(entry.resource, entry));
}

function showView(self: Self, resource: string, view: View): void {
  const all = [...view].flatMap(([member, claims]): Standing[] =>
    claims.map((claim): Standing => ({ member, ...claim })),
  );
  // A holder that died never says so, but its successor has a higher fence.
  const newest = all.reduce((highest, { fence }): number => Math.max(highest, fence), 1);
  const held = all.filter(({ fence }): boolean => fence === newest);
  self.emit({ type: "update", resource, held, pending: all.filter(({ fence }): boolean => fence === 0) });
}

export function onStanding(
  node: AcpState,
  self: Self,
  resource: string,
  member: number,
  claims: readonly ClaimSummary[],
): void {
  const view = node.views?.get(resource);
  if (view === undefined || !contains(treeOf(node, self), member)) return;
  if (claims.length > 0) view.set(member, claims);
  else view.delete(member);
  showView(self, resource, view);
}

/** Asks for all that a watcher may have missed. The members that it knows of answer even if they have nothing. */
function takeCensus(node: AcpState, self: Self, resource: string, view: View): void {
  post(node, self, "everyone", { type: "census", resource, known: [...view.keys()] });
}

export function takeCensusIfDue(node: AcpState, self: Self): void {
  if (node.censusAt === NEVER) return;
  if (self.now < node.censusAt) {
    wakeAt(node, self, node.censusAt);
    return;
  }
  node.censusAt = NEVER;
  for (const [resource, view] of node.views ?? []) takeCensus(node, self, resource, view);
}

/** Updates may have gone astray. The census waits for the repair to spread, or it could go astray too. */
export function planCensus(node: AcpState, self: Self): void {
  if (!node.views?.size) return;
  const { leaseMs } = self.config;
  node.censusAt = self.now + (leaseMs === NEVER ? 0 : leaseMs / 2);
  takeCensusIfDue(node, self);
}

export function hasClaims(entry: Entry | undefined): boolean {
  return entry !== undefined && entry.holds.length + entry.queue.length > 0;
}

export function onCensus(
  node: AcpState,
  self: Self,
  resource: string,
  watcher: number,
  known: readonly number[],
): void {
  const entry = node.entries.get(resource);
  const hasToken = entry?.loan ? entry.borrowers.length === 0 : upFor(node, self, resource) === SELF;
  if (hasToken || hasClaims(entry) || known.includes(self.id))
    post(node, self, { member: watcher }, standingOf(resource, entry));
}

export function watch(node: AcpState, self: Self, resource: string): void {
  node.views ??= new Map();
  const view: View = node.views.get(resource) ?? new Map();
  node.views.set(resource, view);
  setDistance(node, self, watchersOf(resource), SELF, 0);
  takeCensus(node, self, resource, view);
}

export function unwatch(node: AcpState, self: Self, resource: string): void {
  node.views?.delete(resource);
  setDistance(node, self, watchersOf(resource), SELF, NEVER);
}

export function forgetDeparted(node: AcpState, self: Self): void {
  for (const [resource, view] of node.views ?? []) {
    const gone = [...view.keys()].filter((member): boolean => !contains(treeOf(node, self), member));
    for (const member of gone) view.delete(member);
    if (gone.length > 0) showView(self, resource, view);
  }
}
