import { CoppiceError } from "../errors.js";
import { buildGraph } from "../graph/build.js";
import { createMachine, type Machine } from "./machine.js";
import type { ParamValues } from "./params.js";
import type { Protocol } from "./protocol.js";
import type { Fields, Site } from "./rule-actor.js";
import { createSetup, type Setup } from "./setup.js";
import { zeroSlot } from "./states.js";

/** For actors on the graph of `setup`. `start` holds their first states, by slot. */
export function graphSite(protocol: Protocol, setup: Setup, start: Int32Array, restMs: number = 0): Site {
  const machine = createMachine(protocol, setup);
  const { width, layout } = setup;
  return {
    restMs,
    machineFor: (): Machine => machine,
    slotOf: (id: number): number => layout.slots[id],
    start(id: number): Fields {
      const fields: number[] = [];
      for (let field = 0; field < width; field++) fields.push(start[layout.slots[id] * width + field]);
      return fields;
    },
  };
}

/**
 * For actors whose neighbours change. A node is evaluated as the hub of a star, and starts at zero. So give every
 * parameter that defaults to the graph's size, and use no protocol that reads `nodes`.
 */
export function changingSite(protocol: Protocol, params: ParamValues): Site {
  const { name, fields, nodeConstants, edgeConstants } = protocol;
  if (Object.values(fields).includes("pointer") || Object.keys({ ...nodeConstants, ...edgeConstants }).length > 0) {
    throw new CoppiceError("BAD_DEFINITION", `${name} has pointers or constants, so its neighbours cannot change`);
  }
  const machines = new Map<number, Machine>();
  const machineFor = (degree: number): Machine => {
    const known = machines.get(degree);
    if (known) return known;
    const hub = new Int32Array(degree);
    const star = buildGraph({ nodes: degree + 1, from: hub, to: hub.map((_, leaf) => leaf + 1) });
    const machine = createMachine(protocol, createSetup(protocol, star, { params, seed: 0 }));
    machines.set(degree, machine);
    return machine;
  };
  const { setup, state } = machineFor(0);
  zeroSlot(protocol, setup, state, 0);
  const zero = Array.from(state);
  return { restMs: 0, machineFor, slotOf: (): number => 0, start: (): Fields => zero };
}
