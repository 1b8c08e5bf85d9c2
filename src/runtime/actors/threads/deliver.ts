import type { DefinedActor } from "../../../model/actor.js";
import type { ShardContext } from "./context.js";
import type { Mailbox } from "./mailbox.js";

export interface DeliverySite {
  readonly mailbox: Mailbox;
  readonly context: ShardContext;
  /** By place in the shard. */
  readonly states: unknown[];
  /** Whether any actor has been stopped. */
  readonly troubled: boolean;
  /** Messages taken from the mailbox so far. */
  handled: number;
  /** Takes all but plain messages for running actors. */
  dispatch(place: number, from: number, payload: unknown): void;
}

/** Builds the hot loop of one actor definition; run it through `isolate`. The loop returns how much mail it handled. */
export function compileDelivery({ onMessage }: DefinedActor): (site: DeliverySite, most: number) => number {
  return (site: DeliverySite, most: number): number => {
    const { mailbox, context, states, troubled } = site;
    let count = 0;
    context.allowance = most;
    try {
      while (context.allowance-- > 0 && mailbox.head !== mailbox.tail) {
        const { head, addresses, payloads } = mailbox;
        const place = addresses[2 * head];
        const from = addresses[2 * head + 1];
        const payload = payloads[head];
        payloads[head] = undefined;
        mailbox.head = (head + 1) & mailbox.mask;
        context.enterPlace(place);
        count++;
        if (from < 0 || troubled) site.dispatch(place, from, payload);
        else onMessage(states[place], payload, from, context);
      }
    } finally {
      site.handled += count;
    }
    return count;
  };
}
