import { CoppiceError, messageOf } from "../../errors.js";
import type { DefinedActor } from "../actor.js";
import { codeOf } from "../slip.js";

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

/** Whether a handler's text assigns to its first parameter or, unless it `replies`, returns a value computed from it. */
function replacesState(handler: unknown, replies: boolean): boolean {
  const [, bare, first = bare, body] =
    /^(?:(\w+)\s*=>|[^(]*\(\s*(\w+)[^)]*\)\s*(?:=>)?)(.*)/s.exec(codeOf(handler)) ?? [];
  const has = (pattern: string): boolean =>
    new RegExp(pattern.replaceAll("@", `(?<![\\w$.])${first}(?![\\w$.[])`)).test(body);
  if (!first || has(String.raw`\b(?:let|var|const)\s+@|@[\w\s,]*\)?\s*=>`)) return false;
  if (has(String.raw`@\s*(?:[-+*/%|&^?]{0,2}=(?![=>])|\+\+|--)|(?:\+\+|--)@`)) return true;
  const returned = /=>|\bfunction\b/.test(body) ? "^" : String.raw`(?:^|\breturn)`;
  return !replies && has(String.raw`${returned}\s*(?:!@\s*(?:[;}]|$)|@\s*[-+*/])`);
}

const leavesState = new WeakSet<DefinedActor>();

/** Takes what `init` returned. A number, a text or the like cannot change in place, so it may only be read. */
export function checkState<State>(actor: DefinedActor, state: State): State {
  if ((typeof state === "object" && state !== null) || leavesState.has(actor)) return state;
  for (const [name, handler] of Object.entries(actor)) {
    if (!(/^on[A-Z]/.test(name) && replacesState(handler, name === "onInput"))) continue;
    const advice = "have init return an object, as in { count: 0 }, and change that in place";
    throw new CoppiceError("BAD_DEFINITION", `${name} replaces its state, which is lost when it returns: ${advice}`);
  }
  leavesState.add(actor);
  return state;
}
