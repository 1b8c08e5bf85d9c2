// What a verdict rests on, beside the protocol and its daemon. Every result and every page says it.
import type { Graph } from "../graph/graph.js";
import { nodeName } from "../graph/names.js";
import type { ActorSetup } from "./actors/setup.js";
import type { ConstantSource } from "./constants.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

/** `every`: a check covered every way in which a drawn default can fall, or every place for a root. `searched`: `worst` chose among them. */
export type ConstantSources = Readonly<Record<string, ConstantSource | "every" | "searched">>;

export interface AssumedConstant {
  readonly source: ConstantSources[string];
  /** If it is the same everywhere. */
  readonly value?: number;
  /** Otherwise, if there are at most 500: by node, or by edge as `a -- b`. Under `every` or `searched`, those of the witness. */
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

/** `indexOf` says where the column has a node's value, or that of the edge at one of its ports. */
function describe(
  graph: Graph,
  on: "node" | "edge",
  source: AssumedConstant["source"],
  column: Float64Array,
  indexOf: (node: number, port: number) => number,
): AssumedConstant {
  if (column.length > 0 && column.every((value) => value === column[0])) return { source, value: column[0] };
  if (column.length > (on === "node" ? 1 : 2) * LISTED_VALUES) return { source };
  const values: [string, number][] = [];
  for (let node = 0; node < graph.nodes; node++) {
    const name = nodeName(graph, node);
    if (on === "node") values.push([name, column[indexOf(node, 0)]]);
    else {
      for (const [port, other] of graph.targets.subarray(graph.offsets[node], graph.offsets[node + 1]).entries()) {
        if (other > node) values.push([`${name} -- ${nodeName(graph, other)}`, column[indexOf(node, port)]]);
      }
    }
  }
  return { source, values: Object.fromEntries(values) };
}

export function assumedConstants(
  protocol: Protocol,
  setup: Setup,
  sources: ConstantSources = setup.constantSources,
): Assumptions["constants"] {
  const { slots, offsets } = setup.layout;
  const entries = (on: "node" | "edge", indexOf: (node: number, port: number) => number): [string, AssumedConstant][] =>
    Object.keys(protocol[`${on}Constants`]).map((name, at) => [
      name,
      describe(setup.graph, on, sources[name], setup[`${on}Constants`][at], indexOf),
    ]);
  return Object.fromEntries([
    ...entries("node", (node) => slots[node]),
    ...entries("edge", (node, port) => offsets[slots[node]] + port),
  ]);
}

export function actorConstants(setup: ActorSetup, sources: ConstantSources = {}): Assumptions["constants"] {
  const { graph, constantSources } = setup;
  const entries = (on: "node" | "edge", indexOf: (node: number, port: number) => number): [string, AssumedConstant][] =>
    Object.entries(setup[`${on}Constants`]).map(([name, column]) => [
      name,
      describe(graph, on, sources[name] ?? constantSources[name], column, indexOf),
    ]);
  return Object.fromEntries([
    ...entries("node", (node) => node),
    ...entries("edge", (node, port) => graph.offsets[node] + port),
  ]);
}

export function sourcesOf(constants: Assumptions["constants"]): ConstantSources {
  return Object.fromEntries(Object.entries(constants).map(([name, { source }]) => [name, source]));
}
