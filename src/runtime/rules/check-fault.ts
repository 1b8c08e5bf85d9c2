import { CoppiceError } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import type { Fault } from "./options.js";

const FAULT_KEYS = {
  corrupt: ["nodes", "fraction", "states"],
  "add-leaf": ["parent", "name", "constants"],
  "remove-leaf": ["node"],
  "move-subtree": ["node", "parent"],
};

export function checkFault(fault: Fault, otherKeys: readonly string[] = []): void {
  if (!Object.hasOwn(FAULT_KEYS, fault?.kind))
    throw new CoppiceError("USAGE", `a fault's kind must be one of ${Object.keys(FAULT_KEYS).join(", ")}`);
  const keys = ["kind", ...FAULT_KEYS[fault.kind], ...otherKeys];
  checkKnown<Record<string, unknown>>(`the fault ${fault.kind}`, fault, keys);
}
