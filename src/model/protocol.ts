import type { FieldSpec } from "./field-spec.js";
import type { System } from "./node-view.js";
import type { GraphSize, ParamSpecs } from "./params.js";

export interface ConstantContext {
  /** The node's place in node order; for an edge, that of its earlier end. */
  readonly index: number;
  readonly nodes: number;
  /** That node's place in a seeded shuffle of all nodes. */
  readonly shuffled: number;
  /** A seeded draw from 0 to `bound - 1`. */
  random(bound: number): number;
}

/** A read-only number on each node or edge, taken from the graph's attribute of the same name. */
export interface ConstantSpec {
  /** Used when the graph has no such attribute. */
  readonly default: number | ((context: ConstantContext) => number);
  /** Used where some nodes or edges have the attribute and others do not. Without it, that is an error. */
  readonly missing?: number;
  readonly min?: number;
  readonly max?: number;
  /** Allow fractions. */
  readonly real?: boolean;
  /** No two nodes may have the same value. */
  readonly unique?: boolean;
  /** What the nodes' values must add up to: 1 for a flag that marks the one root. */
  readonly sum?: number;
}

export type OutputValue = string | number | boolean | null;

/** The part of a definition that is code. */
export interface Behavior<Params, State, Node, Rule extends string> {
  /**
   * The guarded rules. If one is enabled, set the fields that it changes on `next` and return its name.
   * It must be pure: hosts call it whenever they like, and may throw the move away.
   */
  move(node: Node, next: State): Rule | undefined;
  legitimate(system: System<Node, Params>): boolean;
  /** What a legitimate state is for, such as "there is one leader". Exhaustive checks test it. */
  property?(system: System<Node, Params>): boolean;
  /** Further parts of the property, by name. A run that goes on past legitimacy tests them after every step. */
  readonly invariants?: Readonly<Record<string, (system: System<Node, Params>) => boolean>>;
  /** Which states an execution may start in. Default: all. */
  mayStart?(system: System<Node, Params>): boolean;
  /** Numbers that a run can sample as it goes. */
  readonly metrics?: Readonly<Record<string, (system: System<Node, Params>) => number>>;
  /** This node's share of `system.tally`. */
  tally?(node: Node): number;
  /** This node's share of the work that is left. The `greedy` adversary keeps the sum high. */
  potential?(node: Node): number;
  /** Pointers that follow from the state, written as further columns of the final state. */
  readonly pointers?: Readonly<Record<string, (node: Node) => number | null>>;
  /** What a report marks, by name: the node for true, or the edge at a port. */
  readonly marks?: Readonly<Record<string, (node: Node) => boolean | number | null>>;
  /** Results of the final state. */
  readonly outputs?: Readonly<Record<string, (system: System<Node, Params>) => OutputValue>>;
}

export interface Traits {
  readonly name: string;
  /** Default: "connected". A ring also gets an orientation. */
  readonly topology?: "any" | "connected" | "tree" | "ring";
  /** Default: 1. */
  readonly minNodes?: number;
  /** Returns what is wrong with a graph that the protocol cannot run on. */
  refuse?(graph: GraphSize): string | undefined;
  /** Whether neighbours must never move together. Default: true. */
  readonly exclusive?: boolean;
  /** Whether it ends with no node enabled. If not, a run stops at its first legitimate state. Default: true. */
  readonly silent?: boolean;
  /** Whether `move` draws. Default: false. */
  readonly randomized?: boolean;
  /** Whether `move` calls `node.choose`. Default: whether its text, or that of its module, shows such a call. */
  readonly chooses?: boolean;
  /** The built-in policy that it runs under unless told otherwise. Default: "fifo". */
  readonly policy?: string;
  /** What it needs of the daemon, which `verify` then assumes. Default: "none". */
  readonly fairness?: "none" | "weak" | "strong";
}

/** A checked definition, as hosts see it: defaults filled in. The author's types serve only for use as a `base`. */
export interface Protocol<
  State = unknown,
  Params = unknown,
  OnNode extends string = string,
  OnEdge extends string = string,
> extends Required<Omit<Traits, "refuse">>,
    Pick<Traits, "refuse">,
    Behavior<unknown, unknown, unknown, string> {
  readonly kind: "protocol";
  /** Never there at run time. */
  readonly types?: readonly [State, Params, OnNode, OnEdge];
  readonly params: ParamSpecs;
  readonly nodeConstants: Readonly<Record<string, ConstantSpec>>;
  readonly edgeConstants: Readonly<Record<string, ConstantSpec>>;
  readonly fields: Readonly<Record<string, FieldSpec>>;
  readonly rules: readonly string[];
  readonly pointers: Readonly<Record<string, (node: unknown) => number | null>>;
  readonly marks: Readonly<Record<string, (node: unknown) => boolean | number | null>>;
  readonly outputs: Readonly<Record<string, (system: System<unknown>) => OutputValue>>;
  readonly invariants: Readonly<Record<string, (system: System<unknown>) => boolean>>;
  readonly metrics: Readonly<Record<string, (system: System<unknown>) => number>>;
}
