// What a verdict rests on, beside the protocol and its daemon. Every result and every page says it.
import { nodeName } from "../graph/names.js";
import type { ConstantSource } from "./constants.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

/** `every`: the default draws, and a check covered every way in which it can fall. */
export type ConstantSources = Readonly<Record<string, ConstantSource | "every">>;

export interface AssumedConstant {
  readonly source: ConstantSources[string];
  /** If it is the same everywhere. */
  readonly value?: number;
  /** Otherwise, if there are at most 500: by node, or by edge as `a -- b`. Under `every`, those of the witness. */
  readonly values?: Readonly<Record<string, number>>;
}

export interface Assumptions {
  /** The generator, or the file's name. A graph given as data has none. */
  readonly graph?: string;
  readonly constants: Readonly<Record<string, AssumedConstant>>;
  /** `shared-state`, where a move reads its neighbours' current states, or a network, as in `messages:delay=5`. */
  readonly links: string;
  /** Whether neighbours were told that they may move together, though the protocol forbids it. */
  readonly allowAdjacent: boolean;
}

export const SHARED_STATE = "shared-state";
const LISTED_VALUES = 500;

export function assumedConstants(
  protocol: Protocol,
  setup: Setup,
  sources: ConstantSources = setup.constantSources,
): Assumptions["constants"] {
  const { graph, layout } = setup;
  const byNode = (column: Float64Array): [string, number][] =>
    Array.from(layout.slots, (slot, node) => [nodeName(graph, node), column[slot]]);
  const byEdge = (column: Float64Array): [string, number][] =>
    Array.from(layout.slots).flatMap((slot, node) =>
      Array.from(graph.targets.subarray(graph.offsets[node], graph.offsets[node + 1])).flatMap(
        (other, port): [string, number][] =>
          other < node
            ? []
            : [[`${nodeName(graph, node)} -- ${nodeName(graph, other)}`, column[layout.offsets[slot] + port]]],
      ),
    );
  const describe = (on: "node" | "edge"): [string, AssumedConstant][] =>
    Object.keys(protocol[`${on}Constants`]).map((name, at) => {
      const [source, column] = [sources[name], setup[`${on}Constants`][at]];
      if (column.length > 0 && column.every((value) => value === column[0]))
        return [name, { source, value: column[0] }];
      if (column.length > (on === "node" ? 1 : 2) * LISTED_VALUES) return [name, { source }];
      return [name, { source, values: Object.fromEntries(on === "node" ? byNode(column) : byEdge(column)) }];
    });
  return Object.fromEntries([...describe("node"), ...describe("edge")]);
}

export function sourcesOf(constants: Assumptions["constants"]): ConstantSources {
  return Object.fromEntries(Object.entries(constants).map(([name, { source }]) => [name, source]));
}
