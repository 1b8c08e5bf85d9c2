import type { portTo } from "../graph/layout.js";
import type { Draws } from "./draws.js";
import type { FieldCode } from "./field-code.js";
import type { Machine, MachineClass } from "./machine.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

/**
 * Builds a protocol's own classes; run it through `isolate`. The JIT compiler inlines their accessors into `move` and
 * elides the neighbours, so a move allocates nothing. It inlines only so much bytecode, hence the small methods, and
 * it folds parameters better than other constants, hence their number. Members that start with $ cannot clash with
 * a field.
 */
export function compileMachine(
  protocol: Protocol,
  move: Protocol["move"],
  width: number,
  randomized: boolean,
  load: FieldCode["load"],
  plainlyFits: FieldCode["plainlyFits"],
  store: FieldCode["store"],
  /** A second copy for rare uses, whose other shapes would slow the first. */
  rarely: FieldCode,
  findPort: typeof portTo,
  rule0: string,
  rule1: string | undefined,
  rule2: string | undefined,
): MachineClass {
  const { potential } = protocol;
  const fields = Object.entries(protocol.fields);

  const Neighbor = class {
    readonly $node: Node;
    readonly $edge: number;

    constructor(node: Node, edge: number) {
      this.$node = node;
      this.$edge = edge;
    }

    get back(): number {
      const node = this.$node;
      return findPort(node.$machine.setup.layout, node.$targets[this.$edge], node.$slot);
    }
  };

  const Maxima = class {
    readonly $node: Node;

    constructor(node: Node) {
      this.$node = node;
    }
  };

  class Node {
    readonly $machine: BoundMachine;
    readonly $state: Int32Array;
    readonly $targets: Int32Array;
    readonly params: unknown;
    readonly nodes: number;
    $slot = 0;
    $first = 0;
    $drawn = 0;
    $listened = 0;
    degree = 0;

    constructor(machine: BoundMachine, slot: number, scratch: object) {
      const { nodes, offsets, targets } = machine.setup.layout;
      this.$machine = machine;
      this.$state = machine.state;
      this.$targets = targets;
      this.params = machine.setup.params;
      this.nodes = nodes;
      this.$slot = slot;
      this.$first = offsets[slot];
      this.degree = offsets[slot + 1] - offsets[slot];
      rarely.load(this, scratch, machine.state, slot * width);
    }

    get max(): object {
      return new Maxima(this);
    }

    get successor(): number {
      const { successors } = this.$machine.setup;
      if (!successors) throw new TypeError('only a protocol with topology: "ring" has an orientation');
      return successors[this.$slot];
    }

    get predecessor(): number {
      return 1 - this.successor;
    }

    neighbor(port: number): object {
      if (port >>> 0 !== port || port >= this.degree) noSuchPort(port);
      this.$listened = 1;
      return new Neighbor(this, this.$first + port);
    }

    random(bound: number): number {
      if (!(Number.isInteger(bound) && bound > 0))
        throw new RangeError(`random needs a positive integer, not ${bound}`);
      return this.$machine.draws.below(this.$slot, this.$nextDraw(), bound);
    }

    chance(probability: number): boolean {
      return this.$machine.draws.chance(this.$slot, this.$nextDraw(), probability);
    }

    $nextDraw(): number {
      if (!randomized) throw new TypeError("a protocol that draws must declare randomized: true");
      return this.$drawn++;
    }
  }

  class Next {}

  function noSuchPort(port: unknown): never {
    throw new RangeError(`it has no port ${port}`);
  }

  function checkDomains({ next, node: { degree }, setup: { lows, highs } }: BoundMachine): void {
    for (const [field, [name, spec]] of fields.entries()) {
      const value = (next as Record<string, number | null>)[name];
      const low = spec === "pointer" ? 0 : lows[degree * width + field];
      const high = highs[degree * width + field];
      if (value === null ? spec === "pointer" : Number.isInteger(value) && value >= low && value <= high) continue;
      throw new RangeError(
        `${name} must be ${spec === "pointer" ? "null or a port" : "an integer"} from ${low} to ${high}, not ${value}`,
      );
    }
  }

  function laterRule(name: string): number {
    const { rules } = protocol;
    const index = rules.indexOf(name);
    if (index < 0) throw new TypeError(`move must return undefined or one of ${rules.join(", ")}, not ${name}`);
    return index;
  }

  function getter<Self>(kind: { prototype: Self }, name: string, get: (this: Self) => number | null): void {
    Object.defineProperty(kind.prototype, name, { get });
  }

  fields.forEach(([name, spec], field) => {
    function integer(this: InstanceType<typeof Neighbor>): number {
      const node = this.$node;
      return node.$state[node.$targets[this.$edge] * width + field];
    }
    function pointer(this: InstanceType<typeof Neighbor>): number | null {
      const node = this.$node;
      const port = node.$state[node.$targets[this.$edge] * width + field];
      return port < 0 ? null : port;
    }
    getter(Neighbor, name, spec === "pointer" ? pointer : integer);
    getter(Maxima, name, function (): number {
      return this.$node.$machine.setup.highs[this.$node.degree * width + field];
    });
  });
  Object.keys(protocol.nodeConstants).forEach((name, column) => {
    getter(Node, name, function (): number {
      return this.$machine.setup.nodeConstants[column][this.$slot];
    });
    getter(Neighbor, name, function (): number {
      const node = this.$node;
      return node.$machine.setup.nodeConstants[column][node.$targets[this.$edge]];
    });
  });
  Object.keys(protocol.edgeConstants).forEach((name, column) => {
    getter(Neighbor, name, function (): number {
      return this.$node.$machine.setup.edgeConstants[column][this.$edge];
    });
  });

  /** Makes a misspelt read an error, not undefined. The trap is last in the chain, where no real member's lookup goes. */
  function refuseOthers(kind: { prototype: object }, what: string, ownMembers: readonly string[]): void {
    for (const name of ownMembers) Object.defineProperty(kind.prototype, name, { writable: true });
    const get = (target: object, name: string | symbol): unknown => {
      if (typeof name === "symbol" || name in target || name === "toJSON") return Reflect.get(target, name);
      throw new TypeError(`${what} has no ${name}`);
    };
    Object.setPrototypeOf(kind.prototype, new Proxy({}, { get }));
  }
  const nodeMembers = "$machine $state $targets params nodes $slot $first $drawn $listened degree".split(" ");
  refuseOthers(Node, "a node", [...nodeMembers, ...Object.keys(protocol.fields)]);
  refuseOthers(Neighbor, "a neighbour", ["$node", "$edge"]);
  refuseOthers(Maxima, "node.max", ["$node"]);

  class BoundMachine implements Machine {
    readonly protocol = protocol;
    readonly pending = new Int32Array(width);
    readonly setup: Setup;
    readonly state: Int32Array;
    readonly moveCounts: Uint32Array;
    draws: Draws;
    private readonly offsets: Int32Array;
    readonly safeBounds: object;
    readonly next = new Next();
    private readonly scratch = new Next();
    readonly node: Node;

    constructor(setup: Setup, state: Int32Array, moveCounts: Uint32Array, draws: Draws) {
      this.setup = setup;
      this.state = state;
      this.moveCounts = moveCounts;
      this.draws = draws;
      this.offsets = setup.layout.offsets;
      this.safeBounds = setup.safeBounds;
      this.node = new Node(this, 0, this.next);
      rarely.load(this.node, this.scratch, state, 0);
      // A misspelt field is then an error, not a move that does nothing.
      Object.preventExtensions(this.next);
      Object.preventExtensions(this.scratch);
    }

    get focus(): number {
      return this.node.$slot;
    }

    get listened(): boolean {
      return this.node.$listened === 1;
    }

    ask(slot: number, firstEdge: number, degree: number): string | undefined {
      const { node, next } = this;
      node.$slot = slot;
      node.$first = firstEdge;
      node.degree = degree;
      node.$listened = 0;
      if (randomized) node.$drawn = 0;
      load(node, next, node.$state, slot * width);
      return move(node, next);
    }

    answer(rule: string, into: Int32Array, at: number): number {
      const { next } = this;
      if (!plainlyFits(next, this)) checkDomains(this);
      const index = rule === rule0 ? 0 : rule === rule1 ? 1 : rule === rule2 ? 2 : laterRule(rule);
      store(next, into, at);
      return index;
    }

    evaluate(slot: number): number {
      const first = this.offsets[slot];
      const rule = this.ask(slot, first, this.offsets[slot + 1] - first);
      return rule === undefined ? -1 : this.answer(rule, this.pending, 0);
    }

    isEnabled(slot: number): boolean {
      const first = this.offsets[slot];
      return this.ask(slot, first, this.offsets[slot + 1] - first) !== undefined;
    }

    leavesNodeAlone(slot: number): boolean {
      this.evaluate(slot);
      rarely.store(this.node, this.pending, 0);
      return this.pending.every((value, field) => value === this.state[slot * width + field]);
    }

    commit(slot: number): void {
      const { pending, state } = this;
      for (let field = 0; field < width; field++) state[slot * width + field] = pending[field];
      if (randomized) this.moveCounts[slot]++;
    }

    potential(slot: number): number {
      const { node, offsets } = this;
      node.$slot = slot;
      node.$first = offsets[slot];
      node.degree = offsets[slot + 1] - node.$first;
      load(node, this.scratch, node.$state, slot * width);
      return potential ? potential(node) : 0;
    }

    view(slot: number): Node {
      this.node.$slot = slot;
      return new Node(this, slot, this.scratch);
    }
  }

  return BoundMachine;
}
