import { CoppiceError } from "../errors.js";
import { buildGraph } from "../graph/build.js";
import { isByPort, layOutFields } from "./fields.js";
import { createMachine, type Machine } from "./machine.js";
import type { ParamValues } from "./params.js";
import type { Protocol } from "./protocol.js";
import type { Site } from "./rule-actor.js";
import { createSetup } from "./setup.js";
import { zeroSlot } from "./starts.js";

/**
 * For actors whose neighbours change. A node is evaluated as the hub of a star, and starts at zero. So give every
 * parameter that defaults to the graph's size, and use no protocol that reads `nodes`.
 */
export function changingSite(protocol: Protocol, params: ParamValues): Site {
  const { name, fields, nodeConstants, edgeConstants } = protocol;
  if (layOutFields(fields).fields.some(isByPort) || Object.keys({ ...nodeConstants, ...edgeConstants }).length > 0) {
    throw new CoppiceError(
      "BAD_DEFINITION",
      `${name} has values for its ports, pointers or constants, so its neighbours cannot change`,
    );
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
  zeroSlot(setup, state, 0);
  const zero = Array.from(state);
  return { machineFor, start: zero };
}
