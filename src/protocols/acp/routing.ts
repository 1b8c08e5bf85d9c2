import { type Labels, NOBODY, nextHop } from "./labels.js";
import { type AcpState, isReserved, SELF, type Self } from "./state.js";

export function treeOf(node: AcpState, self: Self): Labels {
  return node.tree ?? self.config.tree;
}

/** The right to control a resource is a floor itself, under this name. */
export function controlOf(resource: string): string {
  return `-${resource}`;
}

/** The resource that a name stands for, whether it names the resource or the right to control it. */
export function subjectOf(name: string): string {
  return isReserved(name) ? name.slice(1) : name;
}

/** Who controls a resource that has not been handed off. */
export function homeOf(node: AcpState, self: Self, resource: string): number {
  return self.config.controllers?.get(subjectOf(resource)) ?? node.controller;
}

export function controllerOf(node: AcpState, self: Self, resource: string): number {
  return node.delegations?.get(resource)?.controller ?? homeOf(node, self, resource);
}

export function hopToward(node: AcpState, self: Self, member: number): number {
  if (member < 0) return NOBODY;
  return member === self.id ? SELF : nextHop(treeOf(node, self), self.id, member);
}

export function upFor(node: AcpState, self: Self, resource: string): number {
  return hopToward(node, self, controllerOf(node, self, resource));
}

/** More hops than any journey needs, so only a message that circles during a repair runs out. */
export function fullTtl(node: AcpState, self: Self): number {
  return 2 * treeOf(node, self).parent.length;
}
