import type { ActorContext, DefinedActor } from "../../../model/actor.js";
import { Exchanges, type Ledger } from "../../../model/actors/exchanges.js";
import type { Letter, Settled } from "../../../model/actors/letters.js";
import { type PackedError, packError } from "../../../packed-error.js";
import type { PostOffice } from "./post-office.js";
import { EFFECT } from "./records.js";
import type { Roster } from "./roster.js";

/** The asker, when that is the application. */
export const APPLICATION = -1;

type PlacedContext = ActorContext & { readonly place: number; readonly currentId: number };

/** Exchanges on a thread. Ledgers are kept beside the states, and the application carries out the effects. */
export class ThreadExchanges extends Exchanges {
  /** By place. */
  private readonly ledgers = new Map<number, Ledger>();

  constructor(
    private readonly context: PlacedContext,
    private readonly roster: Roster,
    private readonly office: PostOffice,
  ) {
    super(context);
  }

  override end(error: PackedError | undefined): void {
    super.end(error);
    if (this.ledgers.size > 0) this.ledgers.delete(this.context.place);
  }

  protected get actor(): DefinedActor {
    return this.roster.kinds[this.context.place] as DefinedActor;
  }

  protected get state(): unknown {
    return this.roster.states[this.context.place];
  }

  protected get ledger(): Ledger | undefined {
    return this.ledgers.size > 0 ? this.ledgers.get(this.context.place) : undefined;
  }

  protected keep(ledger: Ledger): Ledger {
    this.ledgers.set(this.context.place, ledger);
    return ledger;
  }

  protected post(to: number, letter: Letter): void {
    this.office.postEnvelope(to, this.context.currentId, letter);
  }

  protected override answer(asker: number, number: number, settled: Settled): void {
    if (asker === APPLICATION) this.office.answer(number, settled);
    else super.answer(asker, number, settled);
  }

  protected begin(number: number, effect: string, input: unknown): void {
    this.office.link().send(EFFECT, this.context.currentId, 0, [number, effect, input]);
  }

  protected pack(error: unknown): PackedError {
    return packError(error);
  }
}
