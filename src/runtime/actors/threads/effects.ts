import { setMaxListeners } from "node:events";
import { usage } from "../../../errors.js";
import type { ActorTypes, DefinedActor, EffectsOf } from "../../../model/actor.js";
import type { Settled } from "../../../model/actors/letters.js";
import { packError } from "../../../packed-error.js";

export interface EffectCall {
  /** The actor that asked for it. */
  readonly id: number;
  /** Aborts when the run ends. */
  readonly signal: AbortSignal;
}

// biome-ignore lint/suspicious/noExplicitAny: the effects of the module's other kinds have inputs of their own
type AnyEffect = (input: any, call: EffectCall) => unknown;

/** The functions that carry out the effects of a module's kinds, by name. */
export type Effects<Types extends ActorTypes = ActorTypes> = Readonly<Record<string, AnyEffect>> &
  (unknown extends Types["effects"]
    ? unknown
    : {
        readonly [Name in keyof EffectsOf<Types>]: EffectsOf<Types>[Name] extends {
          input: infer Input;
          value: infer Value;
        }
          ? (input: Input, call: EffectCall) => Value | Promise<Value>
          : never;
      });

/** A stand-in must never take the place of real I/O by mistake. */
export function checkEffects(kinds: readonly DefinedActor[], effects: Effects): void {
  for (const kind of kinds) {
    const missing = Object.keys(kind.effects).find((name) => typeof effects[name] !== "function");
    if (missing === undefined) continue;
    const advice = `give startActors a function for it, as in { effects: { ${missing}: async (input) => ... } }`;
    usage(`actor "${kind.name}" has the effect ${missing}: ${advice}`);
  }
}

/** Calls the application's functions for the actors, on the main thread. */
export class EffectRunner {
  running = 0;
  private readonly ended = new AbortController();

  constructor(
    private readonly effects: Effects,
    private readonly send: (id: number, result: [number: number, settled: Settled]) => void,
  ) {
    setMaxListeners(0, this.ended.signal);
  }

  async run(id: number, [number, name, input]: [number, string, unknown]): Promise<void> {
    this.running++;
    try {
      const value = await this.effects[name](input, { id, signal: this.ended.signal });
      this.send(id, [number, { ok: true, value }]);
    } catch (error) {
      this.send(id, [number, { ok: false, error: packError(error) }]);
    } finally {
      this.running--;
    }
  }

  end(reason: unknown): void {
    this.ended.abort(reason);
  }
}
