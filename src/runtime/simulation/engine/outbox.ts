import type { Wire } from "../../../model/actors/wire.js";
import type { Calendar } from "./calendar.js";
import type { LinkOrder } from "./link-order.js";
import type { Peers } from "./peers.js";
import { type Residents, shardOfActor } from "./residents.js";

export const OUTBOX_SIZE = 128;
/** Fewer are not worth the loops below. */
export const MANY_LETTERS = 8;

const NO_MESSAGES: readonly unknown[] = Array.from({ length: OUTBOX_SIZE });
const places = new Int32Array(OUTBOX_SIZE);
/** As an argument a time would be boxed, wherever a call is not inlined. */
const letter = { due: 0.5 };

/** The messages that the last few handlers sent. Sending is then small enough for a handler to inline. */
export class Outbox {
  size = 0;
  readonly senders = new Int32Array(OUTBOX_SIZE);
  readonly receivers = new Int32Array(OUTBOX_SIZE);
  readonly numbers = new Int32Array(OUTBOX_SIZE);
  /** When each was sent and, once its delay is added, when it is due. */
  readonly times = new Float64Array(OUTBOX_SIZE);
  messages: unknown[] = NO_MESSAGES.slice();

  /** V8 must note each store of a new object in an old list, so a list that is much used is kept new. */
  clear(): void {
    if (this.size >= OUTBOX_SIZE / 4) this.messages = NO_MESSAGES.slice();
    this.size = 0;
  }
}

/**
 * V8 does not inline a proxy. It would inline a loop, and then have no room left for what the loop calls, or not, by the
 * order in which the two grew hot.
 */
function compiledAlone<Loop extends object>(loop: Loop): Loop {
  return new Proxy(loop, {});
}

export const addDelays = compiledAlone((outbox: Outbox, wire: Wire): void => wire.addDelays(outbox));

export const keepOrder = compiledAlone(({ size, senders, receivers, times }: Outbox, order: LinkOrder): void => {
  for (let at = 0; at < size; at++) {
    letter.due = times[at];
    order.delay(senders[at], receivers[at], 0, letter);
    times[at] = letter.due;
  }
});

/** Leaves this shard's own letters. `culprit` is told each sender, in case its message cannot cross to another thread. */
export const mailOthers = compiledAlone(
  (outbox: Outbox, peers: Peers, residents: Residents, culprit: { currentId: number }): void => {
    const { size, senders, receivers, numbers, times, messages } = outbox;
    // Which are whose is too hard to predict for a branch, so this shard's own are listed first.
    let own = 0;
    for (let at = 0; at < size; at++) {
      places[own] = at;
      places[size - 1 - (at - own)] = at;
      own += +residents.isHere(receivers[at]);
    }
    for (let nth = size - 1; nth >= own; nth--) {
      const at = places[nth];
      const shard = shardOfActor(receivers[at], residents.nodes, peers.shards);
      culprit.currentId = senders[at];
      letter.due = times[at];
      peers.mail(shard, receivers[at], senders[at], numbers[at], 0, 0, messages[at], letter);
    }
    for (let nth = 0; nth < own; nth++) {
      const at = places[nth];
      senders[nth] = senders[at];
      receivers[nth] = receivers[at];
      numbers[nth] = numbers[at];
      times[nth] = times[at];
      messages[nth] = messages[at];
    }
    outbox.size = own;
  },
);

export const addAll = compiledAlone(
  ({ size, senders, receivers, numbers, times, messages }: Outbox, calendar: Calendar): void => {
    for (let at = 0; at < size; at++) {
      calendar.due = times[at];
      calendar.addDue(receivers[at], senders[at], numbers[at], 0, 0, messages[at]);
    }
  },
);
