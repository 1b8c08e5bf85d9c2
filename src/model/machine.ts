import { stateLength } from "./cells.js";
import { Choices, countsMoves } from "./choices.js";
import { compileMachine } from "./compile.js";
import { helpers } from "./compile-helpers.js";
import { KeyedDraws } from "./draws.js";
import { fieldCode, fixedWidth } from "./field-code.js";
import { isolate } from "./isolate.js";
import type { Evaluator, Machine, MachineClass } from "./machine-types.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

export type { Evaluator, Machine };

/** What `evaluate` returns for a node with no enabled rule. */
export const DISABLED = -1;

const classes = new WeakMap<Protocol, MachineClass>();

function compile(protocol: Protocol): MachineClass {
  return isolate(compileMachine)(
    protocol,
    fixedWidth(protocol),
    countsMoves(protocol),
    fieldCode(protocol),
    fieldCode(protocol),
    helpers,
  );
}

export function createMachine(
  protocol: Protocol,
  setup: Setup,
  state: Int32Array = new Int32Array(stateLength(setup)),
  moveCounts: Uint32Array = new Uint32Array(countsMoves(protocol) ? setup.layout.nodes : 0),
): Machine {
  const Bound = classes.get(protocol) ?? compile(protocol);
  classes.set(protocol, Bound);
  const choices = new Choices(new KeyedDraws(setup, moveCounts, "choices"));
  const machine = new Bound(setup, state, moveCounts, new KeyedDraws(setup, moveCounts), choices);
  const { faulty } = setup;
  if (faulty) {
    const { ask, optionsOf } = machine;
    machine.ask = (slot, ...edges) => (faulty[slot] ? undefined : ask.call(machine, slot, ...edges));
    machine.optionsOf = (slot, all) => (faulty[slot] ? [] : optionsOf.call(machine, slot, all));
  }
  return machine;
}
