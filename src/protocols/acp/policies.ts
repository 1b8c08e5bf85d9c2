import { usage } from "../../errors.js";

/** A branch of the tree that waits for a token, or the node itself, whose id is then -1. */
export interface Waiter {
  readonly id: number;
  /** When it began to wait, on the node's count of events. */
  readonly arrived: number;
  /** Of the nodes that wait there, the lowest fence with which one last held the resource; 0 if one never has. */
  readonly lastServed: number;
  /** The shortest duration that a request there carries; Infinity if none has one. */
  readonly turnMs: number;
}

/** Orders waiters of equal priority, as for `Array.sort`. Whatever it says, a pass visits each waiter only once. */
export type QueuePolicy = (first: Waiter, second: Waiter) => number;

export const queuePolicies = {
  cursor: (first: Waiter, second: Waiter): number => first.id - second.id,
  fifo: (first: Waiter, second: Waiter): number => first.arrived - second.arrived,
  "least-recently-served": (first: Waiter, second: Waiter): number =>
    first.lastServed - second.lastServed || first.arrived - second.arrived,
} satisfies Record<string, QueuePolicy>;

export type QueuePolicyName = keyof typeof queuePolicies;

export function checkPolicyName(name: QueuePolicyName): QueuePolicyName {
  if (Object.hasOwn(queuePolicies, name)) return name;
  const names = Object.keys(queuePolicies).join(", ");
  usage(`there is no queue policy "${name}"; the policies are ${names}`);
}

/** Whether a policy may look at `lastServed` and `turnMs`, which must then be kept up to date. */
export function usesRank(policy: QueuePolicyName | QueuePolicy): boolean {
  return policy !== "cursor" && policy !== "fifo";
}
