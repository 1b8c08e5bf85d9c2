import type { DefinedActor } from "../../../model/actor.js";
import { isolateText } from "../../../model/isolate.js";
import type { ShardContext } from "./context.js";
import type { Mailbox } from "./mailbox.js";
import type { PostOffice } from "./post-office.js";
import { INDIRECT, type Roster } from "./roster.js";

export interface DeliverySite {
  readonly mailbox: Mailbox;
  readonly context: ShardContext;
  readonly roster: Roster;
  readonly office: PostOffice;
  /** Mail taken from the mailbox so far. */
  handled: number;
  /** Takes all but plain messages for actors with a direct route. */
  take(place: number, from: number, payload: unknown): void;
  /** Ends the actor that has just run. */
  retire(): void;
}

/** A hot loop, which returns how much mail it handled. */
export type Delivery = (site: DeliverySite, most: number) => number;

type Call = (route: number, state: unknown, message: unknown, from: number, context: ShardContext) => void;

/** It is compiled from its text, so it uses nothing but its arguments. */
function loopOf(call: Call, uniform: boolean, indirect: number): Delivery {
  return (site: DeliverySite, most: number): number => {
    const { mailbox, context, roster, office } = site;
    const { states } = roster;
    let count = 0;
    let entered = -1;
    office.allowance = most;
    try {
      while (office.allowance-- > 0 && mailbox.head !== mailbox.tail) {
        const { head, addresses, payloads } = mailbox;
        const place = addresses[2 * head];
        const from = addresses[2 * head + 1];
        const payload = payloads[head];
        const route = uniform ? 0 : roster.routes[place];
        payloads[head] = undefined;
        mailbox.head = (head + 1) & mailbox.mask;
        count++;
        if (from < 0 || route === indirect) {
          entered = -1;
          site.take(place, from, payload);
        } else {
          if (uniform) context.enterNode(place);
          else if (place !== entered) context.enterPlace(place);
          entered = place;
          call(route, states[place], payload, from, context);
          if (!uniform && context.stopping) site.retire();
        }
      }
    } finally {
      site.handled += count;
    }
    return count;
  };
}

/** Builds a loop with a call of its own for each kind, which the JIT compiler can inline. */
export function compileDelivery(kinds: readonly DefinedActor[], uniform: boolean): Delivery {
  const handlers = kinds.slice(0, uniform ? 1 : INDIRECT).map(({ onMessage }) => onMessage);
  const names = handlers.map((_, route) => `onMessage${route}`);
  const cases = names.map((name, route) => `case ${route}: return ${name}(state, message, from, context);`);
  const call = `(${names}) => (route, state, message, from, context) => { switch (route) { ${cases.join(" ")} } }`;
  const callOf = isolateText(call) as (...handlers: unknown[]) => Call;
  return (isolateText(String(loopOf)) as typeof loopOf)(callOf(...handlers), uniform, INDIRECT);
}
