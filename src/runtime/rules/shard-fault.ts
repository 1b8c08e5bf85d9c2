import { CoppiceError } from "../../errors.js";
import type { Machine } from "../../model/machine.js";
import { protocolFault } from "../../model/protocol-fault.js";
import type { ChosenPolicy } from "../definitions.js";
import { policyFault } from "./policy-context.js";

/** Blames a throw on the protocol or the policy. Rules are pure, so if it was theirs they throw again. */
export function shardFault(machine: Machine, policy: ChosenPolicy, step: number, cause: unknown): CoppiceError {
  if (cause instanceof CoppiceError) return cause;
  try {
    machine.evaluate(machine.focus);
  } catch {
    return protocolFault(machine, cause);
  }
  return policyFault(policy, step, "threw", cause);
}
