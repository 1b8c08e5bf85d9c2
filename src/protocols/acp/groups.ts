// Groups: each node knows how far the nearest member is behind each neighbour, and routes by that.
import { areNeighbours, NOBODY, neighboursOf } from "./labels.js";
import type { GroupMessage } from "./messages.js";
import { treeOf } from "./routing.js";
import { type AcpState, countDrop, type Group, NEVER, SELF, type Self } from "./state.js";

const UNKNOWN_MEMBERS = 1024;

function distanceFor({ via, nearest, second }: Omit<Group, "behind">, neighbour: number): number {
  return (neighbour === via ? second : nearest) + 1;
}

function consider(group: Group, side: number, distance: number): void {
  if (distance < group.nearest) {
    if (side !== group.via) group.second = group.nearest;
    group.via = side;
    group.nearest = distance;
  } else if (side !== group.via) group.second = Math.min(group.second, distance);
}

/** After one side has got farther. No other but `via` can beat the old second, so a hub with many equals looks at few. */
function reconsider(group: Group, side: number): void {
  const bound = group.second;
  if (side === group.via) Object.assign(group, { via: NOBODY, nearest: NEVER });
  group.second = NEVER;
  consider(group, side, group.behind.get(side) ?? NEVER);
  for (const [other, distance] of group.behind) {
    consider(group, other, distance);
    if (group.second <= bound && bound !== NEVER) return;
  }
}

/** Records a distance behind a neighbour or SELF, and tells only the neighbours for which that changes anything. */
export function setDistance(node: AcpState, self: Self, name: string, side: number, distance: number): void {
  node.groups ??= new Map();
  const group = node.groups.get(name) ?? { behind: new Map(), via: NOBODY, nearest: NEVER, second: NEVER };
  const previous = group.behind.get(side) ?? NEVER;
  if (distance === previous) return;
  if (group.behind.size === 0 && node.groups.size >= self.config.maxResources) {
    countDrop(node, "limit");
    return;
  }
  const before = { ...group };
  if (distance === NEVER) group.behind.delete(side);
  else group.behind.set(side, distance);
  if (distance < previous) consider(group, side, distance);
  else if (previous <= group.second) reconsider(group, side);
  if (group.behind.size > 0) node.groups.set(name, group);
  else node.groups.delete(name);

  const tree = treeOf(node, self);
  const affected = before.nearest === group.nearest ? new Set([before.via, group.via]) : neighboursOf(tree, self.id);
  for (const neighbour of affected) {
    if (!areNeighbours(tree, self.id, neighbour)) continue;
    const told = distanceFor(group, neighbour);
    if (told !== distanceFor(before, neighbour)) self.send(neighbour, { type: "group", group: name, distance: told });
  }
}

export function onGroup(node: AcpState, self: Self, { group, distance }: GroupMessage, from: number): void {
  const tree = treeOf(node, self);
  if (!areNeighbours(tree, self.id, from)) return;
  // A distance that no path can have has been round a cycle, during a repair. The sender may know of a larger tree.
  setDistance(node, self, group, from, distance < tree.parent.length + UNKNOWN_MEMBERS ? distance : NEVER);
}

export function hasJoined(node: AcpState, name: string): boolean {
  return node.groups?.get(name)?.via === SELF;
}

export function repeatGroups(node: AcpState, self: Self, neighbour: number): void {
  for (const [name, group] of node.groups ?? []) {
    const distance = distanceFor(group, neighbour);
    if (distance !== NEVER) self.send(neighbour, { type: "group", group: name, distance });
  }
}

export function forgetGroupsBehind(node: AcpState, self: Self, side: number): void {
  for (const name of [...(node.groups?.keys() ?? [])]) setDistance(node, self, name, side, NEVER);
}
