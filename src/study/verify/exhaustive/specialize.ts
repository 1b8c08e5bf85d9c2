import { isolate } from "../../../model/isolate.js";

/** Below this, compiling anew would take longer than it saves. */
const MIN_STATES = 1 << 19;

/**
 * For a function that returns a hot loop, and uses nothing but its arguments. In a copy that is called only once, the
 * JIT compiler takes the arguments as constants, down to the arrays' addresses and lengths. That doubles the speed.
 * It does not if they are destructured in the parameter list.
 */
export function specialize<Factory extends (...args: never[]) => unknown>(factory: Factory, states: number): Factory {
  return states < MIN_STATES ? factory : isolate(factory);
}
