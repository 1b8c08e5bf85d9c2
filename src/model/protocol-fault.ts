import { CoppiceError, locatedMessageOf } from "../errors.js";
import type { Evaluator } from "./machine.js";
import { nameState, slotName } from "./states.js";

/** Turns what a protocol's code threw into an error that names the protocol, the node and its state. */
export function protocolFault({ protocol, setup, state, focus }: Evaluator, cause: unknown): CoppiceError {
  if (cause instanceof CoppiceError) return cause;
  const place = `node ${slotName(setup, focus)} in state ${JSON.stringify(nameState(setup, focus, state))}`;
  return new CoppiceError(
    "PROTOCOL_FAULT",
    `protocol ${protocol.name} failed at ${place}: ${locatedMessageOf(cause)}`,
    {
      cause,
    },
  );
}

/** Runs `action`, which calls the protocol's code. */
export function guarded<Result>(machine: Evaluator, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw protocolFault(machine, cause);
  }
}
