import { CoppiceError } from "../../errors.js";
import { type PackedError, packError } from "../../packed-error.js";
import type { ActorContext, DefinedActor } from "../actor.js";
import { Exchanges, type Ledger, NOBODY, OWN_TIMER } from "./exchanges.js";
import { bounceOf, isLetter, type Letter, type Settled } from "./letters.js";

const EFFECT_TIMER = `${OWN_TIMER}effect `;

interface Keeper {
  $coppice?: Ledger | "ended";
}

/** Where stand-ins get their luck. */
interface Luck {
  happens(chance: number): boolean;
  /** Whatever `work` draws is no part of the actor's own series. */
  apart<Value>(work: () => Value): Value;
}

/** All that need be kept of a spawned actor that has stopped. */
export const ENDED_STATE: Readonly<Keeper> = { $coppice: "ended" };

/** Whether a state is that of an actor that has stopped, and is kept only to say so to those who ask or watch. */
export function hasEnded(state: unknown): boolean {
  return (state as Keeper | undefined)?.$coppice === "ended";
}

/** Exchanges in a simulation or a search. A ledger is a part of its actor's state, and stand-ins run on timers. */
export class SimulatedExchanges extends Exchanges {
  /** Whether the running actor has called `self.stop()`. */
  stopping = false;
  protected actor!: DefinedActor;
  protected state: unknown = undefined;

  constructor(
    self: ActorContext,
    private readonly luck: Luck,
  ) {
    super(self);
  }

  enter(actor: DefinedActor, state: unknown): void {
    this.actor = actor;
    this.state = state;
    this.stopping = false;
  }

  takeMessage(from: number, message: unknown): void {
    if (isLetter(message)) this.takeLetter(from, message);
    else this.heed(this.actor.onMessage(this.state, message, from, this.self));
  }

  takePlainInput(input: unknown): void {
    this.takeInput(NOBODY, 0, input);
  }

  override takeTimer(timer: string): void {
    if (!timer.startsWith(EFFECT_TIMER)) {
      super.takeTimer(timer);
      return;
    }
    const number = Number(timer.slice(EFFECT_TIMER.length));
    const request = this.ledger?.effects?.get(number);
    if (!request) return;
    const settled = this.luck.apart(() => this.standIn(request.effect, request.input));
    this.finishEffect(number, settled);
  }

  bounce(from: number, message: unknown): void {
    const bounce = isLetter(message) && bounceOf(message, this.self.id);
    if (bounce) this.post(from, bounce);
  }

  /** Call it once the handler has returned. */
  leave(): void {
    if (!this.stopping) return;
    for (const number of this.ledger?.effects?.keys() ?? []) this.self.clearTimer(EFFECT_TIMER + number);
    this.end(undefined);
    this.keeper().$coppice = "ended";
  }

  protected get ledger(): Ledger | undefined {
    const ledger = (this.state as Keeper | undefined)?.$coppice as Ledger | undefined;
    // A handler that sends a shallow copy of its state has the ledger frozen with it.
    return ledger && Object.isFrozen(ledger) ? this.keep(structuredClone(ledger)) : ledger;
  }

  protected keep(ledger: Ledger): Ledger {
    this.keeper().$coppice = ledger;
    return ledger;
  }

  protected post(to: number, letter: Letter): void {
    this.self.send(to, letter);
  }

  /** Numbers are used again, so that a search of an actor that performs effects for ever can end. */
  protected override numberEffect({ effects }: Ledger): number {
    let number = effects?.size ?? 0;
    while (effects?.has(number)) number++;
    return number;
  }

  protected begin(number: number, effect: string): void {
    const { delayMs = 1 } = this.actor.effects[effect];
    const afterMs =
      typeof delayMs === "number"
        ? delayMs
        : delayMs[0] + this.luck.apart(() => this.self.random()) * (delayMs[1] - delayMs[0]);
    this.self.setTimer(EFFECT_TIMER + number, afterMs);
  }

  /** Where an error was made differs from one host to the next, and is no part of the state. */
  protected pack(error: unknown): PackedError {
    return packError(error, false);
  }

  private standIn(effect: string, input: unknown): Settled {
    const spec = this.actor.effects[effect];
    const { failureRate = 0 } = spec;
    if (!spec.standIn) throw new CoppiceError("BAD_DEFINITION", `the effect ${effect} needs a standIn to be simulated`);
    if (failureRate === 1 || (failureRate > 0 && this.luck.happens(failureRate))) {
      return { ok: false, error: { name: "Error", message: `the stand-in for ${effect} failed` } };
    }
    try {
      return { ok: true, value: spec.standIn(input, this.self) };
    } catch (error) {
      return { ok: false, error: this.pack(error) };
    }
  }

  private keeper(): Keeper {
    if (Object.getPrototypeOf(this.state ?? 0) === Object.prototype) return this.state as Keeper;
    const where = "where actors ask, watch or perform effects";
    throw new CoppiceError("BAD_DEFINITION", `${where}, a simulation needs each state to be a plain object, or null`);
  }
}
