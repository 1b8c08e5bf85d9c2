// What a rule protocol's code can see: one node and its neighbours, or the whole system.

declare const byPort: unique symbol;

/** A field with one value for each port. */
export type PerPort<Value> = Value[] & { readonly [byPort]?: true };

type Frozen<Value> = Value extends readonly (infer Each)[] ? readonly Each[] : Value;
type Seen<Value> = typeof byPort extends keyof Value ? (Value extends (infer Each)[] ? Each : never) : Frozen<Value>;

/**
 * A neighbour's state and constants, and those of the edge that leads to it. Of a field with a value for each port, it
 * shows the value of the port that leads back here.
 */
export type Neighbor<State, Constant extends string> = { readonly [Name in keyof State]: Seen<State[Name]> } & Readonly<
  Record<Constant, number>
> & {
    /** The neighbour's port that leads back here. */
    readonly back: number;
  };

export interface Surroundings<State, Params, Next> {
  readonly params: Params;
  /** The number of nodes in the graph. */
  readonly nodes: number;
  /** The upper bound of each of this node's fields. For a list, its greatest length. */
  readonly max: Readonly<Record<keyof State, number>>;
  /** Ports run from 0 to `degree - 1`, in the neighbours' node order. */
  readonly degree: number;
  /** On a ring, the port to the next node. */
  readonly successor: number;
  /** On a ring, the port to the previous node. */
  readonly predecessor: number;
  neighbor(port: number): Next;
  /** A draw from 0 to `bound - 1`. It may shape a move, but must not decide whether there is one. */
  random(bound: number): number;
  /** A draw that is true with this probability, under the same rule. */
  chance(probability: number): boolean;
  /** A number from 0 to `bound - 1` that the daemon picks, among those that give the node a move. */
  choose(bound: number): number;
}

/** All that one node can see. Write this type on helpers that live outside the definition. */
export type NodeView<
  State,
  Params = unknown,
  NodeConstant extends string = never,
  EdgeConstant extends string = never,
> = { readonly [Name in keyof State]: Frozen<State[Name]> } & Readonly<Record<NodeConstant, number>> &
  Surroundings<State, Params, Neighbor<State, NodeConstant | EdgeConstant>>;

/** The whole system, for legitimacy tests and outputs. Nodes are given by their index in node order. */
export interface System<Node, Params = unknown> {
  readonly params: Params;
  readonly nodes: number;
  /** How many nodes are enabled. A run that tests legitimacy after every move keeps this current. */
  readonly enabled: number;
  /** The sum of the protocol's `tally` over all nodes, kept current likewise. */
  readonly tally: number;
  node(index: number): Node;
  name(index: number): string;
  /** The index of the node at one of a node's ports. */
  neighbor(index: number, port: number): number;
  every(test: (node: Node, index: number) => boolean): boolean;
  count(test: (node: Node, index: number) => boolean): number;
  /** The names of the nodes that pass, in node order. */
  names(test: (node: Node, index: number) => boolean): string[];
}
