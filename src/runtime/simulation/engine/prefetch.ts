import { TIMER } from "../../../model/actors/context.js";
import type { ShardContext } from "./context.js";
import { type EventPool, TAG, TO, WORDS } from "./event-pool.js";
import type { Residents } from "./residents.js";
import { readerFor, type StateReader } from "./state-shapes.js";

/** How many events are read ahead at a time. */
export const AHEAD = 256;

/**
 * Reads what the coming handlers will need. In a large system each read misses the cache. Here the misses overlap,
 * where the handlers would wait for them one by one.
 */
export class Prefetcher {
  /** Only keeps the reads from being optimized away. */
  sum = 0;
  private readonly pool: EventPool;
  private readonly residents: Residents;
  private readonly context: ShardContext;
  private readonly slots = new Int32Array(AHEAD);
  private readonly askers = new Int32Array(AHEAD + 1);
  private readStates: StateReader = (): number => 0;
  private fetches = 0;

  constructor(pool: EventPool, residents: Residents, context: ShardContext) {
    this.pool = pool;
    this.residents = residents;
    this.context = context;
  }

  fetch(events: Int32Array, from: number, to: number): void {
    const { slots, askers, context } = this;
    const { words, payloads } = this.pool;
    const { first, count } = this.residents;
    const { neighborly } = context;
    let asking = 0;
    let sum = 0;
    for (let at = from; at < to; at++) {
      const event = events[at];
      const slot = Math.min(words[event * WORDS + TO] - first, count - 1);
      // Without a branch: a negative tag is taken for a timer's, which has no payload to fetch.
      const tag = words[event * WORDS + TAG];
      const kind = TIMER & (tag >> 31);
      slots[at - from] = slot;
      askers[asking] = slot;
      asking += (neighborly >> kind) & 1;
      sum += +(typeof payloads[event & ~(tag >> 31)] === "function");
    }
    this.sum = sum ^ context.touch(slots, to - from, askers, asking) ^ this.touchStates(to - from);
  }

  private touchStates(count: number): number {
    const { slots } = this;
    const { objects, packed } = this.residents.states;
    if (packed) return 0;
    // A field may begin as a whole number, so the states are looked at again, ever more rarely.
    if ((++this.fetches & (this.fetches - 1)) === 0) this.readStates = readerFor(objects[slots[0]]);
    return this.readStates(objects, slots, count);
  }
}
