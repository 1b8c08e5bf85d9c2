import type { Machine } from "../../model/machine.js";
import type { OptionChooser } from "../../model/policy.js";
import { guarded } from "../../model/protocol-fault.js";
import { kindOf } from "../../model/slip.js";
import { slotName } from "../../model/states.js";
import type { ChosenPolicy } from "../definitions.js";
import { policyFault, takesSlots } from "./policy-context.js";

/** Asks a policy which of a node's options it is to take, and returns that option's index. */
export type AskOption = (slot: number, step: number) => number;

/** Undefined where the seed is left to choose, or there is nothing to choose. */
export function optionAsker(machine: Machine, policy: ChosenPolicy, scheduler: OptionChooser): AskOption | undefined {
  if (!machine.protocol.chooses || !scheduler.choose) return undefined;
  const { setup } = machine;
  return (slot, step) => {
    const { length } = guarded(machine, () => machine.optionsOf(slot));
    const option = length > 1 ? scheduler.choose?.(takesSlots(policy) ? slot : setup.layout.order[slot], length) : 0;
    if (option !== undefined && option >>> 0 === option && option < length) return option;
    const offered = `node ${slotName(setup, slot)}, whose options are 0 to ${length - 1}`;
    throw policyFault(policy, step, `chose ${kindOf(option)} for ${offered}`);
  };
}

/** Has the slot's next move take one of its options. */
export function pinOption(machine: Machine, slot: number, option: number): void {
  machine.choices.pins.set(slot, machine.optionsOf(slot)[option]);
}
