import { degreeOf } from "../../graph/graph.js";
import { createMachine, DISABLED } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import { guarded, probeRules } from "../../model/protocol-fault.js";
import type { Setup } from "../../model/setup.js";
import { fillStart, randomizeSlot } from "../../model/states.js";

/** How many nodes and neighbours the sample may read. */
const SAMPLE_WORK = 4096;

/** A check takes one evaluation to stand for all, so an impure `move` could be proved right. A sample shows most. */
export function probePurity(protocol: Protocol, setup: Setup): void {
  const machine = createMachine(protocol, setup);
  const { state, pending } = machine;
  const outcome = (slot: number): string | undefined => {
    const rule = machine.evaluate(slot);
    return rule === DISABLED ? undefined : `${rule} ${pending}`;
  };
  fillStart(protocol, setup, state, "random");
  guarded(machine, () => {
    for (let round = 0, work = 0; work < SAMPLE_WORK; round++) {
      const slot = round % setup.layout.nodes;
      work += 1 + degreeOf(setup.layout, slot);
      randomizeSlot(setup, state, slot, round);
      const first = outcome(slot);
      if (first !== outcome(slot)) {
        throw new TypeError(
          "move gave two answers in one state: it must be pure, and draw with node.random or node.chance",
        );
      }
      if (first) probeRules(machine);
    }
  });
}
