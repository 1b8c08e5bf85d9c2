import type { portTo } from "../graph/layout.js";
import type { Draws } from "./draws.js";
import type { Machine, MachineClass } from "./machine.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

/**
 * Builds a protocol's own classes; run it through `isolate`. Fields are accessors over the state array. The JIT
 * compiler inlines them into `move` and elides the views, so a move allocates nothing. Members that start with $
 * cannot clash with a field.
 */
export function compileMachine(protocol: Protocol, findPort: typeof portTo): MachineClass {
  const { move, potential, rules, randomized } = protocol;
  const width = Object.keys(protocol.fields).length;
  const [rule0, rule1, rule2, rule3] = rules;

  class Neighbor {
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
  }

  class Maxima {
    readonly $node: Node;

    constructor(node: Node) {
      this.$node = node;
    }
  }

  class Node {
    readonly $machine: BoundMachine;
    readonly $state: Int32Array;
    readonly $targets: Int32Array;
    readonly params: unknown;
    readonly nodes: number;
    $slot = 0;
    $first = 0;
    $drawn = 0;
    $listened = false;
    degree = 0;

    constructor(machine: BoundMachine) {
      this.$machine = machine;
      this.$state = machine.state;
      this.$targets = machine.setup.layout.targets;
      this.params = machine.setup.params;
      this.nodes = machine.setup.layout.nodes;
    }

    get max(): Maxima {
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

    neighbor(port: number): Neighbor {
      if ((port | 0) !== port || port < 0 || port >= this.degree) noSuchPort(port);
      this.$listened = true;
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

  class Next {
    readonly $node: Node;
    readonly $pending: Int32Array;
    readonly $lows: Int32Array;
    readonly $highs: Int32Array;

    constructor(node: Node, pending: Int32Array, { lows, highs }: Setup) {
      this.$node = node;
      this.$pending = pending;
      this.$lows = lows;
      this.$highs = highs;
      // A misspelt field is then an error, not a move that does nothing.
      Object.preventExtensions(this);
    }
  }

  function noSuchPort(port: unknown): never {
    throw new RangeError(`it has no port ${port}`);
  }

  function outsideDomain(next: Next, name: string, at: number, value: unknown): never {
    throw new RangeError(`${name} must be an integer from ${next.$lows[at]} to ${next.$highs[at]}, not ${value}`);
  }

  function laterRule(name: string): number {
    const index = rules.indexOf(name);
    if (index < 0) throw new TypeError(`move must return undefined or one of ${rules.join(", ")}, not ${name}`);
    return index;
  }

  function accessor<Self>(kind: { prototype: Self }, name: string, members: PropertyDescriptor & ThisType<Self>): void {
    Object.defineProperty(kind.prototype, name, members);
  }

  function addInteger(name: string, field: number): void {
    accessor(Node, name, {
      get(): number {
        return this.$state[this.$slot * width + field];
      },
    });
    accessor(Neighbor, name, {
      get(): number {
        const node = this.$node;
        return node.$state[node.$targets[this.$edge] * width + field];
      },
    });
    accessor(Next, name, {
      get(): number {
        return this.$pending[field];
      },
      set(value: number): void {
        const at = this.$node.degree * width + field;
        if ((value | 0) !== value || value < this.$lows[at] || value > this.$highs[at])
          outsideDomain(this, name, at, value);
        this.$pending[field] = value;
      },
    });
  }

  function addPointer(name: string, field: number): void {
    const pointer = (stored: number): number | null => (stored < 0 ? null : stored);
    accessor(Node, name, {
      get(): number | null {
        return pointer(this.$state[this.$slot * width + field]);
      },
    });
    accessor(Neighbor, name, {
      get(): number | null {
        const node = this.$node;
        return pointer(node.$state[node.$targets[this.$edge] * width + field]);
      },
    });
    accessor(Next, name, {
      get(): number | null {
        return pointer(this.$pending[field]);
      },
      set(port: number | null): void {
        if (port !== null && ((port | 0) !== port || port < 0 || port >= this.$node.degree)) noSuchPort(port);
        this.$pending[field] = port ?? -1;
      },
    });
  }

  for (const [field, [name, spec]] of Object.entries(protocol.fields).entries()) {
    (spec === "pointer" ? addPointer : addInteger)(name, field);
    accessor(Maxima, name, {
      get(): number {
        return this.$node.$machine.setup.highs[this.$node.degree * width + field];
      },
    });
  }
  for (const [column, name] of Object.keys(protocol.nodeConstants).entries()) {
    accessor(Node, name, {
      get(): number {
        return this.$machine.setup.nodeConstants[column][this.$slot];
      },
    });
    accessor(Neighbor, name, {
      get(): number {
        const node = this.$node;
        return node.$machine.setup.nodeConstants[column][node.$targets[this.$edge]];
      },
    });
  }
  for (const [column, name] of Object.keys(protocol.edgeConstants).entries()) {
    accessor(Neighbor, name, {
      get(): number {
        return this.$node.$machine.setup.edgeConstants[column][this.$edge];
      },
    });
  }

  class BoundMachine implements Machine {
    readonly protocol = protocol;
    readonly pending = new Int32Array(width);
    readonly setup: Setup;
    readonly state: Int32Array;
    readonly moveCounts: Uint32Array;
    draws: Draws;
    private readonly offsets: Int32Array;
    private readonly node: Node;
    private readonly next: Next;

    constructor(setup: Setup, state: Int32Array, moveCounts: Uint32Array, draws: Draws) {
      this.setup = setup;
      this.state = state;
      this.moveCounts = moveCounts;
      this.draws = draws;
      this.offsets = setup.layout.offsets;
      this.node = new Node(this);
      this.next = new Next(this.node, this.pending, setup);
    }

    get focus(): number {
      return this.node.$slot;
    }

    get listened(): boolean {
      return this.node.$listened;
    }

    evaluate(slot: number): number {
      const { node, offsets, pending, state } = this;
      const first = offsets[slot];
      node.$slot = slot;
      node.$first = first;
      node.degree = offsets[slot + 1] - first;
      node.$listened = false;
      if (randomized) node.$drawn = 0;
      pending[0] = state[slot * width];
      for (let field = 1; field < width; field++) pending[field] = state[slot * width + field];
      const name = move(node, this.next);
      if (name === undefined) return -1;
      return name === rule0 ? 0 : name === rule1 ? 1 : name === rule2 ? 2 : name === rule3 ? 3 : laterRule(name);
    }

    commit(slot: number): void {
      const { pending, state } = this;
      state[slot * width] = pending[0];
      for (let field = 1; field < width; field++) state[slot * width + field] = pending[field];
      if (randomized) this.moveCounts[slot]++;
    }

    potential(slot: number): number {
      return potential ? potential(this.view(slot)) : 0;
    }

    view(slot: number): Node {
      const node = new Node(this);
      this.node.$slot = slot;
      node.$slot = slot;
      node.$first = this.offsets[slot];
      node.degree = this.offsets[slot + 1] - node.$first;
      return node;
    }
  }

  return BoundMachine;
}
