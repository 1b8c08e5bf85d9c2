import { CoppiceError } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { nodeName } from "../graph/names.js";
import { mix, Random, seedKey, unitOf } from "../random.js";
import { shared } from "../shared-memory.js";
import { checkBound } from "./move-checks.js";
import type { ConstantContext, ConstantSpec } from "./protocol.js";
import { purely } from "./purity.js";
import { refuseOthers } from "./slip.js";

class Defaults implements ConstantContext {
  index = 0;
  drew = false;
  private bits = 0;
  private shuffle: Int32Array | undefined;

  constructor(
    readonly nodes: number,
    private readonly key: number,
  ) {}

  get shuffled(): number {
    this.drew = true;
    this.shuffle ??= new Random(this.key, "shuffle").permutation(this.nodes);
    return this.shuffle[this.index];
  }

  readonly random = (bound: number): number => {
    checkBound(bound);
    this.drew = true;
    this.bits = mix(this.key, this.bits);
    return Math.floor(unitOf(this.bits) * bound);
  };

  /** Both ends of an edge must get the same value. */
  valueAt(spec: ConstantSpec, one: number, other: number): number {
    if (typeof spec.default === "number") return spec.default;
    this.index = Math.min(one, other);
    this.bits = mix(mix(this.key, one + other), this.index);
    return spec.default(this);
  }
}

refuseOthers(Defaults, "the context of a constant", ["index", "drew", "nodes", "key", "bits", "shuffle", "random"]);

/** Where a constant's values came from: the graph's attribute, its default, or a default that draws from the seed. */
export type ConstantSource = "graph" | "default" | "seed";

function problemOf(value: number, { min = -Infinity, max = Infinity, real }: ConstantSpec): string | undefined {
  if (Number.isNaN(value)) return "is missing, though others have it";
  if (!real && !Number.isInteger(value)) return `must be an integer, not ${value}`;
  if (value < min) return `must be at least ${min}, not ${value}`;
  return value > max ? `must be at most ${max}, not ${value}` : undefined;
}

/** A constant's values in node order: by node, or parallel to `graph.targets` for an edge constant. It notes their source. */
export function constantValues(
  graph: Graph,
  on: "node" | "edge",
  name: string,
  spec: ConstantSpec,
  seed: number,
  sources: Record<string, ConstantSource> = {},
): Float64Array {
  const { nodes, offsets, targets } = graph;
  const given: Float64Array | undefined = (on === "node" ? graph.nodeAttributes : graph.edgeAttributes)[name];
  const values = shared(Float64Array, on === "node" ? nodes : targets.length);
  const defaults = new Defaults(nodes, seedKey(seed, `constant ${name}`));
  const fill = (at: number, node: number, other: number): void => {
    const value = given ? given[at] : defaults.valueAt(spec, node, other);
    values[at] = Number.isNaN(value) ? (spec.missing ?? value) : value;
    const problem = problemOf(values[at], spec);
    if (!problem) return;
    const place = on === "node" ? nodeName(graph, node) : `${nodeName(graph, node)} -- ${nodeName(graph, other)}`;
    throw new CoppiceError("BAD_GRAPH", `the ${name} of ${on} ${place} ${problem}`);
  };
  const fillAll = (): void => {
    for (let node = 0; node < nodes; node++) {
      if (on === "node") fill(node, node, node);
      else for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) fill(edge, node, targets[edge]);
    }
  };
  // A check would cover one such draw, and take it for the only value.
  if (given || typeof spec.default === "number") fillAll();
  else purely(fillAll, `draw the default of ${name} with the random or shuffled that it is given`);
  sources[name] = given ? "graph" : defaults.drew ? "seed" : "default";
  if (spec.unique && on === "node") requireUnique(graph, name, values);
  const sum = spec.sum === undefined || on === "edge" ? spec.sum : values.reduce((total, value) => total + value, 0);
  if (sum === spec.sum) return values;
  throw new CoppiceError("BAD_GRAPH", `the nodes' values of ${name} must add up to ${spec.sum}, not ${sum}`);
}

function requireUnique(graph: Graph, name: string, values: Float64Array): void {
  const twice = values.toSorted().find((value, at, sorted) => value === sorted[at + 1]);
  if (twice === undefined) return;
  const [one, other] = [values.indexOf(twice), values.lastIndexOf(twice)].map((node) => nodeName(graph, node));
  throw new CoppiceError("BAD_GRAPH", `nodes ${one} and ${other} have the same ${name}, ${twice}`);
}
