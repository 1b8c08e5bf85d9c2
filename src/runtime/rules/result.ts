import { findNode, nodeLookup } from "../../graph/names.js";
import { type NamedState, nameState, slotName } from "../../model/states.js";
import type { ShardedSystem } from "./sharded-system.js";
import type { RunSummary } from "./summary.js";

/** The final states stay in their compact form until they are asked for. */
export interface FinalStates {
  /** One node's fields. A pointer is a neighbour's name, or null. */
  state(node: string | number): NamedState;
  /** Every node's, by name, in the form that `init` takes. */
  states(): Record<string, NamedState>;
}

/** Adds the accessors, hidden so that the result still prints and serializes as its summary. */
export function withStates<Summary extends RunSummary>(
  summary: Summary,
  { setup, state }: Pick<ShardedSystem, "setup" | "state">,
): Summary & FinalStates {
  const { graph, layout } = setup;
  let indexOf: ((name: string) => number) | undefined;
  const accessors: FinalStates = {
    state(node: string | number): NamedState {
      indexOf ??= nodeLookup(graph);
      return nameState(setup, layout.slots[findNode(indexOf, node)], state);
    },
    states: () =>
      Object.fromEntries(Array.from(layout.slots, (slot) => [slotName(setup, slot), nameState(setup, slot, state)])),
  };
  return Object.defineProperties(summary, {
    state: { value: accessors.state },
    states: { value: accessors.states },
  }) as Summary & FinalStates;
}
