import { inspect } from "node:util";
import type { ActorSetup } from "../model/actors/setup.js";
import { digestOf } from "../runtime/digest.js";

/** Rises with any change to what processes send each other, which includes the threads' codec and ids. */
const WIRE_VERSION = 1;
const EXHAUSTIVE = { sorted: true, depth: null, maxArrayLength: null, maxStringLength: null } as const;

/** What the processes of a run must agree on. A string is a digest. */
export type Manifest = Readonly<Record<keyof typeof NAMES, number | string>>;

/** In the order in which a difference is reported, causes before their effects. */
const NAMES = {
  wire: "version of Coppice's wire format",
  count: "count of processes",
  actor: "actor",
  module: "module",
  seed: "seed",
  graph: "graph",
  placement: "placement of nodes",
  params: "set of params",
  config: "config",
} as const;

type Key = keyof typeof NAMES;

export const EVERYTHING = Object.keys(NAMES) as readonly Key[];
/** What says whose the stored state is. */
export const LAYOUT: readonly Key[] = ["count", "actor", "graph", "placement"];

export function manifestOf(
  name: string,
  module: string,
  setup: ActorSetup,
  owners: Int32Array,
  count: number,
): Manifest {
  const { graph, seed, params, givenConfig, nodeConstants, edgeConstants } = setup;
  const columns = [nodeConstants, edgeConstants, graph.names ?? {}].flatMap(Object.values);
  return {
    wire: WIRE_VERSION,
    count,
    actor: digestOf([name]),
    module,
    seed,
    graph: digestOf([graph.offsets, graph.targets, ...columns]),
    placement: digestOf([owners]),
    params: digestOf([inspect(params, EXHAUSTIVE)]),
    config: digestOf([inspect(givenConfig, EXHAUSTIVE)]),
  };
}

/** Such as "another seed (1, not 2)". */
export function differenceOf(theirs: Manifest, ours: Manifest, keys: readonly Key[]): string | undefined {
  const key = keys.find((each) => theirs[each] !== ours[each]);
  return key && `another ${NAMES[key]}${typeof ours[key] === "number" ? ` (${theirs[key]}, not ${ours[key]})` : ""}`;
}
