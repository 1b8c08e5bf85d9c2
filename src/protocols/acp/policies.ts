/** A branch of the tree that waits for a token, or the node itself, whose id is then -1. */
export interface Waiter {
  readonly id: number;
  /** When it began to wait, on the node's count of events. */
  readonly arrived: number;
  /** When the node last lent it any token, on the same count; 0 if never. */
  readonly lastServed: number;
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
