import { CoppiceError, locatedMessageOf } from "../errors.js";
import type { Evaluator } from "./machine.js";
import { nameState, slotName } from "./states.js";

/** How V8 refuses a change to a frozen array. */
const FROZEN_ARRAY = /^Cannot (add property \d+, object is not extensible|.*\[object Array\])/;
const COPY_FIRST =
  ". The arrays on node and on a neighbour are read-only: change a copy, as in next.path = [...node.path]";

/** Turns what a protocol's code threw into an error that names the protocol, the node and its state. */
export function protocolFault({ protocol, setup, state, focus }: Evaluator, cause: unknown): CoppiceError {
  if (cause instanceof CoppiceError) return cause;
  const place = `node ${slotName(setup, focus)} in state ${JSON.stringify(nameState(setup, focus, state))}`;
  const advice = cause instanceof TypeError && FROZEN_ARRAY.test(cause.message) ? COPY_FIRST : "";
  const message = `protocol ${protocol.name} failed at ${place}: ${locatedMessageOf(cause)}${advice}`;
  return new CoppiceError("PROTOCOL_FAULT", message, { cause });
}

/** Runs `action`, which calls the protocol's code. */
export function guarded<Result>(machine: Evaluator, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw protocolFault(machine, cause);
  }
}
