// The policies that order the messages and timers of actors. Each drops what is no longer ready when it comes upon it.
import TinyQueue from "tinyqueue";
import { compareDue, type Pending } from "../model/actors/pending.js";
import type { DeliveryPolicy, DeliveryScheduler } from "../model/delivery-policy.js";
import { definePolicy } from "../model/policy.js";

/** Everything happens when it is due. */
export function byTime(): DeliveryScheduler {
  const queue = new TinyQueue<Pending>([], compareDue);
  return {
    added: (pending: Pending): void => void queue.push(pending),
    pick(): Pending {
      while (!queue.peek()?.ready) queue.pop();
      return queue.peek() as Pending;
    },
  };
}

export const time: DeliveryPolicy = definePolicy({ name: "time", scope: "delivery", create: byTime });

export const random: DeliveryPolicy = definePolicy({
  name: "random",
  scope: "delivery",
  create(system): DeliveryScheduler {
    const pool: Pending[] = [];
    // One that was in the pool twice would be twice as likely.
    const pooled = new Set<Pending>();
    return {
      added(pending: Pending): void {
        if (pooled.size < pooled.add(pending).size) pool.push(pending);
      },
      pick(): Pending {
        for (;;) {
          const at = system.random.below(pool.length);
          if (pool[at].ready) return pool[at];
          pooled.delete(pool[at]);
          pool[at] = pool[pool.length - 1];
          pool.pop();
        }
      },
    };
  },
});

export const newestFirst: DeliveryPolicy = definePolicy({
  name: "newest-first",
  scope: "delivery",
  create(): DeliveryScheduler {
    const stack: Pending[] = [];
    return {
      added: (pending: Pending): void => void stack.push(pending),
      pick(): Pending {
        while (!stack[stack.length - 1].ready) stack.pop();
        return stack[stack.length - 1];
      },
    };
  },
});

/** What PCT calls a thread: the messages of one link, or one setting of a timer. */
interface Strand {
  priority: number;
}

interface Ranked {
  readonly pending: Pending;
  readonly strand: Strand;
  /** Orders the datagrams of one link. */
  readonly rank: number;
}

function highestFirst(one: Ranked, other: Ranked): number {
  return other.strand.priority - one.strand.priority || one.rank - other.rank;
}

/**
 * Probabilistic concurrency testing (Burckhardt, Kothari, Musuvathi and Nagarakatte, 2010). Strands get random
 * priorities, and the highest runs. At `depth - 1` random steps, the one about to run falls below all that never fell.
 */
export const pct: DeliveryPolicy = definePolicy({
  name: "pct",
  scope: "delivery",
  params: { depth: { default: 3, min: 1, max: 1000 }, steps: { default: 0, min: 0, max: 2 ** 31 } },
  create({ params, random, expectedSteps }): DeliveryScheduler {
    const steps = params.steps || expectedSteps;
    const links = new Map<string, Strand>();
    let queue = new TinyQueue<Ranked>([], highestFirst);
    let changes = new Set<number>();
    const highest = (): Ranked => {
      while (!queue.peek()?.pending.ready) queue.pop();
      return queue.peek() as Ranked;
    };
    return {
      added(pending: Pending): void {
        const link = pending.kind === "message" ? `${pending.from} ${pending.node}` : undefined;
        const strand = (link && links.get(link)) || { priority: random.unit() };
        if (link) links.set(link, strand);
        queue.push({ pending, strand, rank: random.unit() });
      },
      pick(step: number): Pending {
        // A run that outlasts the guess gets new points of change, and older falls stay above the new ones.
        const place = (step - 1) % steps;
        if (place === 0) changes = new Set(Array.from({ length: params.depth - 1 }, () => random.below(steps)));
        if (changes.has(place)) {
          highest().strand.priority = random.unit() - Math.ceil(step / steps);
          queue = new TinyQueue(queue.data, highestFirst);
        }
        return highest().pending;
      },
    };
  },
});
