import type { DefinedActor } from "../../../model/actor.js";
import { isolate, isolateText } from "../../../model/isolate.js";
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
  /** Looks at what the handler that has just run returned. */
  heed(answer: unknown): void;
  /** Ends the actor that has just run. */
  retire(): void;
}

/** A hot loop, which returns how much mail it handled. */
export type Delivery = (site: DeliverySite, most: number) => number;

type Call = (route: number, state: unknown, message: unknown, from: number, context: ShardContext) => unknown;

// The two loops are compiled from their texts, once for each module, so they use nothing but their arguments.

/** For a uniform shard. It leaves an actor that stops to its caller. */
function nodeLoop({ onMessage }: DefinedActor): Delivery {
  return (site: DeliverySite, most: number): number => {
    const { mailbox, context, office } = site;
    const { states } = site.roster;
    let count = 0;
    office.allowance = most;
    try {
      while (office.allowance-- > 0 && mailbox.head !== mailbox.tail) {
        const { head, addresses, payloads } = mailbox;
        const place = addresses[2 * head];
        const from = addresses[2 * head + 1];
        const payload = payloads[head];
        payloads[head] = undefined;
        mailbox.head = (head + 1) & mailbox.mask;
        count++;
        context.enterNode(place);
        const answer: unknown =
          from < 0 ? site.take(place, from, payload) : onMessage(states[place], payload, from, context);
        if (typeof answer === "object") site.heed(answer);
      }
    } finally {
      site.handled += count;
    }
    return count;
  };
}

function generalLoop(call: Call, indirect: number): Delivery {
  return (site: DeliverySite, most: number): number => {
    const { mailbox, context, roster, office } = site;
    let count = 0;
    office.allowance = most;
    try {
      while (office.allowance-- > 0 && mailbox.head !== mailbox.tail) {
        const { place, from } = mailbox;
        const payload = mailbox.take();
        const route = roster.routes[place];
        count++;
        if (from < 0 || route === indirect) site.take(place, from, payload);
        else {
          context.enterPlace(place);
          const answer = call(route, roster.states[place], payload, from, context);
          if (typeof answer === "object") site.heed(answer);
          if (context.stopping) site.retire();
        }
      }
    } finally {
      site.handled += count;
    }
    return count;
  };
}

/** The loop for a uniform shard, and the one for any. That has a call of its own for each kind, which the JIT compiler can inline. */
export function compileDeliveries(kinds: readonly DefinedActor[]): readonly [Delivery, Delivery] {
  const handlers = kinds.slice(0, INDIRECT).map(({ onMessage }) => onMessage);
  const names = handlers.map((_, route) => `onMessage${route}`);
  const cases = names.map((name, route) => `case ${route}: return ${name}(state, message, from, context);`);
  const call = `(${names}) => (route, state, message, from, context) => { switch (route) { ${cases.join(" ")} } }`;
  const callOf = isolateText(call) as (...handlers: unknown[]) => Call;
  return [isolate(nodeLoop)(kinds[0]), isolate(generalLoop)(callOf(...handlers), INDIRECT)];
}
