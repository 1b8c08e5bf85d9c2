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
