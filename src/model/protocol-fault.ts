import { CoppiceError, locatedMessageOf } from "../errors.js";
import type { Machine } from "./machine.js";
import { nameState, slotName } from "./states.js";

/** Turns what a protocol's code threw into an error that names the protocol, the node and its state. */
export function protocolFault({ protocol, setup, state, focus }: Machine, cause: unknown): CoppiceError {
  if (cause instanceof CoppiceError) return cause;
  const place = `node ${slotName(setup, focus)} in state ${JSON.stringify(nameState(protocol, setup, focus, state))}`;
  return new CoppiceError(
    "PROTOCOL_FAULT",
    `protocol ${protocol.name} failed at ${place}: ${locatedMessageOf(cause)}`,
    {
      cause,
    },
  );
}

/** Runs `action`, which calls the protocol's code. */
export function guarded<Result>(machine: Machine, action: () => Result): Result {
  try {
    return action();
  } catch (cause) {
    throw protocolFault(machine, cause);
  }
}

const PROBED_SLOTS = 32;
const probed = new WeakSet<object>();

/** A rule that assigns to `node` changes nothing and so runs for ever. A few evaluations nearly always show it. */
export function probeRules(machine: Machine): void {
  if (probed.has(machine.protocol)) return;
  guarded(machine, () => {
    for (let slot = Math.min(PROBED_SLOTS, machine.setup.layout.nodes) - 1; slot >= 0; slot--) {
      if (!machine.leavesNodeAlone(slot))
        throw new TypeError("move assigned to node, which is read-only: assign to next");
    }
  });
  probed.add(machine.protocol);
}
