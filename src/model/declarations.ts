// What rule protocols and actors declare alike, and the checks on it.
import { strayKeyOf } from "../known-options.js";
import { PARAM_KEYS } from "./params.js";
import type { Protocol } from "./protocol.js";

type Declared = Pick<Protocol, "topology" | "params" | "nodeConstants" | "edgeConstants"> & {
  readonly outputs: object;
};

/** `readings` are the keys that hold named functions. `resultMembers` are the names that outputs will stand beside. */
export function declarationProblem<Definition extends Declared>(
  definition: Definition,
  readings: readonly (keyof Definition & string)[],
  resultMembers: string,
): string | undefined {
  const { topology, params, nodeConstants, edgeConstants, outputs } = definition;
  const loose = readings.find((key) => !holdsFunctions(definition[key]));
  if (loose)
    return `${loose} must hold named functions, as in { name: (${/marks|pointers/.test(loose) ? "node" : "system"}) => ... }`;
  if (!["any", "connected", "tree", "ring"].includes(topology)) return `there is no topology ${topology}`;
  const clash = resultMembers.split(" ").find((member) => Object.hasOwn(outputs, member));
  if (clash) return `an output cannot be called ${clash}, which every result has`;
  return (
    strayKeyOf("constant", { ...nodeConstants, ...edgeConstants }, "default missing min max real unique sum") ??
    strayKeyOf("parameter", params, PARAM_KEYS)
  );
}

/** A bare function has no entries, so nothing would be checked. */
export function holdsFunctions(named: unknown): boolean {
  return (
    typeof named === "object" && named !== null && Object.values(named).every((read) => typeof read === "function")
  );
}
