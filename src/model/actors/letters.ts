import type { PackedError } from "../../packed-error.js";

/** How an ask or an effect ended. */
export type Settled<Value = unknown> =
  { readonly ok: true; readonly value: Value } | { readonly ok: false; readonly error: PackedError };

/** The messages that carry asks and watches. They travel as any others do, and no handler sees them. */
export type Letter =
  | { readonly $coppice: "ask"; readonly number: number; readonly input: unknown }
  | { readonly $coppice: "reply"; readonly number: number; readonly settled: Settled }
  | { readonly $coppice: "watch" | "unwatch" }
  | { readonly $coppice: "end"; readonly error: PackedError | undefined };

export function isLetter(message: unknown): message is Letter {
  return typeof message === "object" && message !== null && "$coppice" in message;
}

export function refusal(code: "STOPPED" | "TIMEOUT", message: string): Settled<never> {
  return { ok: false, error: { name: "CoppiceError", code, message } };
}

export function stoppedRefusal(id: number): Settled<never> {
  return refusal("STOPPED", `actor ${id} has stopped`);
}

/** What the sender of a letter is told on behalf of an actor that has stopped. */
export function bounceOf(letter: Letter, id: number): Letter | undefined {
  if (letter.$coppice === "ask") return { $coppice: "reply", number: letter.number, settled: stoppedRefusal(id) };
  return letter.$coppice === "watch" ? { $coppice: "end", error: undefined } : undefined;
}
