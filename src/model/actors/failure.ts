import { CoppiceError, messageOf } from "../../errors.js";

/** Names the actor that threw, and keeps what it threw as the cause. */
export function actorFailure(actor: string, node: string, cause: unknown): CoppiceError {
  // A rule protocol that runs as actors has already said which node and state are at fault.
  if (cause instanceof CoppiceError && cause.code === "PROTOCOL_FAULT") return cause;
  return new CoppiceError("ACTOR_FAILED", `actor "${actor}" at node ${node} failed: ${messageOf(cause)}`, { cause });
}

export function unknownActor(id: unknown): RangeError {
  return new RangeError(`there is no actor with the id ${typeof id === "string" ? JSON.stringify(id) : String(id)}`);
}

/** A handler written as a reducer would change nothing. Any other answer is an arrow function's last value, and is ignored. */
export function refuseNewState(state: unknown, answer: unknown): void {
  if (typeof answer !== "object" || answer === null || answer === state) return;
  const keys = typeof state === "object" && state !== null && !Array.isArray(state) ? Object.keys(state) : [];
  if (keys.length === 0 || !keys.every((key) => Object.hasOwn(answer, key))) return;
  if (keys.some((key) => Reflect.get(state as object, key) === answer)) return;
  throw new CoppiceError(
    "BAD_DEFINITION",
    "a handler returned a new state, which is never used: change state in place",
  );
}
