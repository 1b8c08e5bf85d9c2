import { CoppiceError, usage } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import type { PackedError } from "../../packed-error.js";
import type { ActorContext, AskOptions, DefinedActor } from "../actor.js";
import { refuseNewState } from "./failure.js";
import { type Letter, refusal, type Settled, stoppedRefusal } from "./letters.js";

/** An actor's unfinished business with others. It is plain data, and has each of its parts from their first use. */
export interface Ledger {
  /** Numbers its asks, tickets and effects. */
  count: number;
  asks: Map<number, { readonly to: number; readonly tag: unknown }> | undefined;
  /** By ticket: who waits for a reply, and their number for it. */
  owed: Map<number, { readonly asker: number; readonly number: number }> | undefined;
  effects: Map<number, { readonly effect: string; readonly input: unknown; readonly tag: unknown }> | undefined;
  watchers: Set<number> | undefined;
  watched: Set<number> | undefined;
}

/** Starts the names of the timers that belong to asks and effects. */
export const OWN_TIMER = "$coppice ";
const ASK_TIMER = `${OWN_TIMER}ask `;
/** The asker of an input that wants no reply, and the ticket for it. */
export const NOBODY = -2;
const NOT_IN_INPUT = -3;

/** Asks, watches and effects, for every host. A host adds where ledgers are kept, and how an effect is carried out. */
export abstract class Exchanges {
  /** While `onInput` runs: who waits for what it returns. */
  protected asker = NOT_IN_INPUT;
  protected askNumber = 0;

  constructor(protected readonly self: ActorContext) {}

  /** These three are the running actor's. */
  protected abstract readonly actor: DefinedActor;
  protected abstract readonly state: unknown;
  protected abstract readonly ledger: Ledger | undefined;
  protected abstract keep(ledger: Ledger): Ledger;
  protected abstract post(to: number, letter: Letter): void;
  /** Sets an effect going. It is to end in a call of `finishEffect`. */
  protected abstract begin(number: number, effect: string, input: unknown): void;
  protected abstract pack(error: unknown): PackedError;

  // For handlers.

  ask(to: number, input: unknown, options?: AskOptions): void {
    if (options !== undefined) checkKnown("self.ask", options, ["tag", "timeoutMs"]);
    const { tag, timeoutMs } = options ?? {};
    if (timeoutMs !== undefined && !(typeof timeoutMs === "number" && timeoutMs >= 0)) {
      usage(`timeoutMs must be a number of at least 0, not ${timeoutMs}`);
    }
    if (!this.actor.handles.onReply) refuseCall("ask", "onReply");
    const ledger = this.open();
    const number = ledger.count++;
    if (timeoutMs !== undefined) this.self.setTimer(ASK_TIMER + number, timeoutMs);
    this.post(to, { $coppice: "ask", number, input });
    ledger.asks ??= new Map();
    ledger.asks.set(number, { to, tag });
  }

  defer(): number {
    const { asker, askNumber: number } = this;
    if (asker === NOT_IN_INPUT) throw new CoppiceError("BAD_DEFINITION", "only onInput can call self.defer, and once");
    this.asker = NOT_IN_INPUT;
    if (asker === NOBODY) return NOBODY;
    const ledger = this.open();
    ledger.owed ??= new Map();
    ledger.owed.set(ledger.count, { asker, number });
    return ledger.count++;
  }

  reply(ticket: number, settled: Settled): void {
    const { ledger } = this;
    const debt = ledger?.owed?.get(ticket);
    if (debt) this.answer(debt.asker, debt.number, settled);
    ledger?.owed?.delete(ticket);
  }

  reject(ticket: number, error: unknown): void {
    this.reply(ticket, { ok: false, error: this.pack(error) });
  }

  watch(id: number): void {
    if (!this.actor.handles.onEnd) refuseCall("watch", "onEnd");
    if (!this.ledger?.watched?.has(id)) this.post(id, { $coppice: "watch" });
    this.note("watched", id);
  }

  unwatch(id: number): void {
    if (this.ledger?.watched?.delete(id)) this.post(id, { $coppice: "unwatch" });
  }

  perform(effect: string, input: unknown, tag: unknown): void {
    const { effects } = this.actor;
    if (!Object.hasOwn(effects, effect)) {
      const known = Object.keys(effects).join(", ") || "none";
      throw new CoppiceError("BAD_DEFINITION", `it has no effect called ${effect} (it has: ${known})`);
    }
    const ledger = this.open();
    const number = this.numberEffect(ledger);
    this.begin(number, effect, input);
    ledger.effects ??= new Map();
    ledger.effects.set(number, { effect, input, tag });
  }

  // For hosts.

  /** Runs `onInput`, and replies with what it returns unless it has deferred that. */
  takeInput(asker: number, number: number, input: unknown): void {
    this.asker = asker;
    this.askNumber = number;
    const value = this.actor.onInput(this.state, input, this.self);
    if (this.asker > NOBODY) this.answer(asker, number, { ok: true, value });
    this.asker = NOT_IN_INPUT;
  }

  takeLetter(from: number, letter: Letter): void {
    if (letter.$coppice === "ask") this.takeInput(from, letter.number, letter.input);
    else if (letter.$coppice === "reply") this.finishAsk(letter.number, letter.settled);
    else if (letter.$coppice === "watch") this.note("watchers", from);
    else if (letter.$coppice !== "end") this.ledger?.watchers?.delete(from);
    else if (this.ledger?.watched?.delete(from)) this.heed(this.actor.onEnd(this.state, from, letter.error, this.self));
  }

  takeTimer(timer: string): void {
    if (!timer.startsWith(ASK_TIMER)) this.heed(this.actor.onTimer(this.state, timer, this.self));
    else this.finishAsk(Number(timer.slice(ASK_TIMER.length)), refusal("TIMEOUT", "no reply came in time"));
  }

  /** Letters to and from the peer may be lost, so asks of it fail and a watch is renewed. */
  takeReset(peer: number): void {
    const { ledger } = this;
    if (ledger?.watched?.has(peer)) this.post(peer, { $coppice: "watch" });
    for (const [number, { to }] of [...(ledger?.asks ?? [])]) {
      if (to === peer) this.finishAsk(number, refusal("STOPPED", `the link to actor ${peer} was reset`));
    }
    this.heed(this.actor.onLinkReset(this.state, peer, this.self));
  }

  /** Returns whether the actor still waited for it. */
  finishEffect(number: number, settled: Settled): boolean {
    const { ledger } = this;
    const request = ledger?.effects?.get(number);
    ledger?.effects?.delete(number);
    if (request) this.heed(this.actor.onResult(this.state, { ...request, ...settled }, this.self));
    return request !== undefined;
  }

  /** The actor has failed or stopped: whoever waits for its reply is told, and it waits for nothing any more. */
  abandon(error: PackedError | undefined): void {
    const { ledger, asker } = this;
    this.asker = NOT_IN_INPUT;
    if (!ledger && asker <= NOBODY) return;
    const settled: Settled = error ? { ok: false, error } : stoppedRefusal(this.self.id);
    if (asker > NOBODY) this.answer(asker, this.askNumber, settled);
    if (!ledger) return;
    for (const ticket of ledger.owed?.keys() ?? []) this.reply(ticket, settled);
    for (const id of ledger.watched ?? []) this.unwatch(id);
    for (const number of ledger.asks?.keys() ?? []) this.self.clearTimer(ASK_TIMER + number);
    ledger.asks = undefined;
    ledger.effects = undefined;
  }

  /** The actor has stopped for good. */
  end(error: PackedError | undefined): void {
    this.abandon(error);
    const { ledger } = this;
    if (!ledger) return;
    for (const watcher of ledger.watchers ?? []) this.post(watcher, { $coppice: "end", error });
    ledger.watchers = undefined;
  }

  /** Looks at what a handler returned. */
  protected heed(answer: unknown): void {
    if (typeof answer === "object") refuseNewState(this.state, answer);
  }

  protected answer(asker: number, number: number, settled: Settled): void {
    this.post(asker, { $coppice: "reply", number, settled });
  }

  protected numberEffect(ledger: Ledger): number {
    return ledger.count++;
  }

  protected open(): Ledger {
    return (
      this.ledger ??
      this.keep({
        // A reply to an earlier incarnation must match no ask of this one.
        count: this.self.incarnation * 2 ** 32,
        asks: undefined,
        owed: undefined,
        effects: undefined,
        watchers: undefined,
        watched: undefined,
      })
    );
  }

  private note(part: "watchers" | "watched", id: number): void {
    const ledger = this.open();
    ledger[part] = (ledger[part] ?? new Set<number>()).add(id);
  }

  private finishAsk(number: number, settled: Settled): void {
    const { ledger } = this;
    const ask = ledger?.asks?.get(number);
    if (!ask) return;
    ledger?.asks?.delete(number);
    this.self.clearTimer(ASK_TIMER + number);
    this.heed(this.actor.onReply(this.state, { from: ask.to, tag: ask.tag, ...settled }, this.self));
  }
}

export function refuseCall(call: string, handler: string): never {
  throw new CoppiceError("BAD_DEFINITION", `it calls self.${call}, but has no ${handler} handler`);
}
