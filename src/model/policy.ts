import { CoppiceError } from "../errors.js";
import { strayKey, strayKeyOf, wrongSwitch } from "../known-options.js";
import type { DeliveryPolicy, DeliveryScope } from "./delivery-policy.js";
import type { Value } from "./fields.js";
import { type DeclaredParams, PARAM_KEYS, type ParamSpecs, type ParamsOf, type ParamValues } from "./params.js";
import { outsideCallIn } from "./purity.js";
import { firstDeferred } from "./slip.js";

/** What a policy can ask about the system. Nodes are numbers from 0 to `nodes - 1`. */
export interface PolicyContext<Params> {
  readonly params: Params;
  readonly nodes: number;
  /** How many of the nodes this instance schedules. */
  readonly size: number;
  /** Whether the protocol calls `node.choose`. */
  readonly chooses: boolean;
  /** Seeded, and different in each shard. `below(n)` is exactly uniform over 0 to n - 1; `unit()` over [0, 1). */
  readonly random: { below(bound: number): number; unit(): number };
  /** A node's index in node order. That is the node itself, unless the policy is lazy or renumbered. */
  index(node: number): number;
  nodeAt(index: number): number;
  name(node: number): string;
  degree(node: number): number;
  neighbor(node: number, port: number): number;
  /** In how many ways the node could move now: 0 if it is disabled, and more than 1 only by `node.choose`. */
  options(node: number): number;
  /** The rule that the node would follow now, if it is enabled. Without an option, the seed picks one. */
  rule(node: number, option?: number): string | undefined;
  /** A field's value, as the node's own code reads it. Name its type if it is no number or pointer. */
  field<Read extends Value | Value[] = number | null>(node: number, name: string): Read;
  /** The node's share of the protocol's potential. Without one, 1 if it is enabled and 0 if not. */
  potential(node: number): number;
  /** Calls `inspect` as if the node had moved, then takes the move back. */
  lookAhead<Result>(node: number, inspect: () => Result, option?: number): Result;
  /** Repeats the node's last `lookAhead` without evaluating it: for when neither it nor a neighbour has moved since. */
  lookAgain<Result>(node: number, inspect: () => Result): Result;
}

/** Two means to speed on a graph that outgrows the cache. */
export interface LazyContext<Params> extends PolicyContext<Params> {
  /** A hint that these nodes will soon be picked. */
  prefetch(nodes: Int32Array): void;
  /** Whether nothing will see the order of this many further moves, so that those of non-neighbours may swap. */
  canReorder(moves: number): boolean;
}

/** The nodes that may be picked, the longest-waiting first. */
export interface Candidates extends Iterable<number> {
  readonly count: number;
  readonly oldest: number;
  readonly newest: number;
  has(node: number): boolean;
}

export interface ExactContext<Params> extends PolicyContext<Params> {
  readonly candidates: Candidates;
}

export interface OptionChooser {
  /** Asked once for a move that has several options. Returns a number below `options`. Without it, the seed picks. */
  choose?(node: number, options: number): number;
}

/** A node is a candidate from `enabled` until `disabled`, `waiting` or `moved`. */
export interface Scheduler<Choice> extends OptionChooser {
  enabled?(node: number): void;
  disabled?(node: number): void;
  /** The node was picked and lacks a permit. It moves when that comes, if it is still enabled. */
  waiting?(node: number): void;
  /** If the node is still enabled after its move, `enabled` follows. */
  moved?(node: number): void;
  /** Called only while there are candidates. Steps count from 1. */
  pick(step: number): Choice;
}

/** Hears only that a node may be enabled, which spares the runtime from finding out until the node is picked. */
export interface LazyScheduler extends OptionChooser {
  /** Has the runtime evaluate at once the nodes that a move leaves in the cache, and wake only the enabled ones. */
  readonly sifted?: boolean;
  /** Not called again for this node until it has been picked. */
  woke(node: number): void;
  /** Removes and returns a woken node, or returns -1 if there is none. A node that proves disabled is passed over. */
  pick(): number;
}

/** Picks one node at a time within a shard. */
export interface ShardPolicy<Params> {
  readonly scope: "shard";
  readonly lazy?: false;
  /** Take the runtime's own numbering, as a lazy policy does. Neighbours are then close in the policy's arrays too. */
  readonly renumbered?: boolean;
  create(context: ExactContext<Params>): Scheduler<number>;
}

export interface LazyPolicy<Params> {
  readonly scope: "shard";
  readonly lazy: true;
  create(context: LazyContext<Params>): LazyScheduler;
}

/** Is asked once a step for nodes anywhere in the graph, which then move together. */
export interface GraphPolicy<Params> {
  readonly scope: "graph";
  readonly lazy?: false;
  create(context: ExactContext<Params>): Scheduler<number | Iterable<number>>;
}

/** Each enabled node decides for itself, in every step, from a hash of the seed, the step and its index. */
export interface NodePolicy<Params> {
  readonly scope: "node";
  readonly lazy?: false;
  /** The chance that an enabled node is drawn. If none is, the one with the least hash moves. */
  probability(params: Params): number;
  /** A drawn node gives way to a neighbour with a lesser hash: never, if that one is drawn, or if that one moves. */
  readonly yields: "never" | "to-drawn" | "to-moving";
}

type Scoped<Params> = ShardPolicy<Params> | LazyPolicy<Params> | GraphPolicy<Params> | NodePolicy<Params>;

export type Policy = {
  readonly kind: "policy";
  readonly name: string;
  readonly params: ParamSpecs;
} & Scoped<ParamValues>;

const KEYS = {
  shard: "kind name params scope lazy renumbered create",
  graph: "kind name params scope lazy create",
  node: "kind name params scope lazy probability yields",
  delivery: "kind name params scope create",
};

interface Named<Param extends string, Values> {
  readonly name: string;
  readonly params?: DeclaredParams<Param, Values>;
}

/** Defines the order in which message actors get their messages and timers. */
export function definePolicy<Param extends string = never, const Values = unknown>(
  definition: Named<Param, Values> & DeliveryScope<NoInfer<ParamsOf<Param, Values>>>,
): DeliveryPolicy;
/** Defines a scheduler policy for rule protocols. */
export function definePolicy<Param extends string = never, const Values = unknown>(
  definition: Named<Param, Values> & Scoped<NoInfer<ParamsOf<Param, Values>>>,
): Policy;
export function definePolicy(definition: object): Policy | DeliveryPolicy {
  const policy = { params: {}, ...definition, kind: "policy" } as Policy | DeliveryPolicy;
  const problem = problemOf(policy);
  if (problem) throw new CoppiceError("BAD_DEFINITION", `policy ${policy.name ?? "without a name"}: ${problem}`);
  return policy;
}

function problemOf(policy: Policy | DeliveryPolicy): string | undefined {
  if (typeof policy.name !== "string" || policy.name === "") return "it needs a name";
  if (!Object.hasOwn(KEYS, policy.scope))
    return 'its scope must be "shard", "graph" or "node"; or for actors, "delivery"';
  const stray = strayKey(policy, KEYS[policy.scope]);
  if (stray) return `a definition has no key ${stray} when its scope is "${policy.scope}"`;
  if ("lazy" in policy && policy.lazy && policy.scope !== "shard")
    return 'only a policy whose scope is "shard" can be lazy';
  const slip = wrongSwitch(policy) ?? firstDeferred(policy) ?? impurityOf(Object.values(policy));
  if (slip) return slip;
  const strayWithin = strayKeyOf("parameter", policy.params, PARAM_KEYS);
  if (strayWithin) return strayWithin;
  if (policy.scope !== "node") return typeof policy.create === "function" ? undefined : "it needs a create function";
  if (typeof policy.probability !== "function") return "it needs a probability function";
  const yields = ["never", "to-drawn", "to-moving"];
  return yields.includes(policy.yields) ? undefined : `yields must be one of ${yields.join(", ")}`;
}

export const REPEATABLE_POLICY = "draw with the random that create is given, and count steps for the time";

/** Says which call for chance or the time the text of a policy's functions shows. */
export function impurityOf(members: readonly unknown[]): string | undefined {
  const call = members.map((member) => typeof member === "function" && outsideCallIn(member)).find(Boolean);
  return call ? `it calls ${call}, so a run cannot be repeated: ${REPEATABLE_POLICY}` : undefined;
}
