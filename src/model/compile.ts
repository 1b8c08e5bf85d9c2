import type { Choices, Option } from "./choices.js";
import type { Helpers } from "./compile-helpers.js";
import type { Draws } from "./draws.js";
import type { FieldCode } from "./field-code.js";
import type { Machine, MachineClass } from "./machine-types.js";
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
  /** 0 if it depends on the graph. */
  width: number,
  countsMoves: boolean,
  code: FieldCode,
  /** A second copy for rare uses, whose other shapes would slow the first. */
  rarely: FieldCode,
  helpers: Helpers,
): MachineClass {
  const { move, potential, randomized, chooses } = protocol;
  const { load } = code;
  const { portTo, slip, refuseOthers, strictCopy, noSuchPort, checkBound, checkProbability } = helpers;
  const { ruleIndex, checkDraws, firstCell, cellCount } = helpers;
  const names = Object.keys(protocol.fields);
  const nodeConstants = Object.keys(protocol.nodeConstants);
  const copied = helpers.copiesViews(protocol);

  const Neighbor = class {
    readonly $node: Node;
    readonly $edge: number;

    constructor(node: Node, edge: number) {
      this.$node = node;
      this.$edge = edge;
    }

    get back(): number {
      const node = this.$node;
      return portTo(node.$machine.setup.layout, node.$targets[this.$edge], node.$slot);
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
      this.params = machine.params;
      this.nodes = nodes;
      this.$slot = slot;
      this.$first = offsets[slot];
      this.degree = offsets[slot + 1] - offsets[slot];
      rarely.load(this, scratch, machine.state, machine.firstCell(slot));
      if (copied) helpers.expose(this, nodeConstants);
    }

    get max(): object {
      return new Maxima(this);
    }

    get successor(): number {
      const { successors } = this.$machine.setup;
      if (!successors) return slip("notARing");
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
      checkBound(bound);
      return this.$machine.draws.below(this.$slot, this.$nextDraw(), bound);
    }

    chance(probability: number): boolean {
      checkProbability(probability);
      return this.$machine.draws.chance(this.$slot, this.$nextDraw(), probability);
    }

    choose(bound: number): number {
      checkBound(bound, "choose");
      if (this !== this.$machine.node) slip("drawOutsideMove");
      if (!chooses) slip("undeclaredChoice");
      if (this.$drawn > 0) slip("lateChoice");
      return this.$machine.choices.choose(this.$slot, bound);
    }

    $nextDraw(): number {
      if (this !== this.$machine.node) slip("drawOutsideMove");
      if (!randomized) slip("undeclaredDraw");
      return this.$drawn++;
    }
  }

  class Next {}

  function getter<Self>(kind: { prototype: Self }, name: string, get: (this: Self) => unknown): void {
    Object.defineProperty(kind.prototype, name, { get });
  }

  names.forEach((name, index) => {
    function maximum(this: InstanceType<typeof Maxima>): number {
      const { setup } = this.$node.$machine;
      return helpers.maxOf(setup, setup.fields[index], this.$node.degree);
    }
    function tabulated(this: InstanceType<typeof Maxima>): number {
      return this.$node.$machine.setup.highs[this.$node.degree * width + index];
    }
    getter(Neighbor, name, code.ofNeighbor[name]);
    getter(Maxima, name, width === names.length ? tabulated : maximum);
  });
  nodeConstants.forEach((name, column) => {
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

  const ofNeighbor = [...names, ...nodeConstants, ...Object.keys(protocol.edgeConstants), "back"];
  helpers.showMembers(Node, [...names, ...nodeConstants, "degree"]);
  helpers.showMembers(Neighbor, ofNeighbor);
  helpers.showMembers(Maxima, names);
  if (copied) {
    const { neighbor } = Node.prototype;
    Node.prototype.neighbor = function (this: Node, port: number): object {
      return Object.freeze(strictCopy("a neighbour", helpers.membersOf(neighbor.call(this, port), ofNeighbor)));
    };
    getter(Node, "max", function (): object {
      return Object.freeze(strictCopy("node.max", helpers.membersOf(new Maxima(this), names)));
    });
  }
  const nodeMembers = "$machine $state $targets params nodes $slot $first $drawn $listened degree".split(" ");
  refuseOthers(Node, "a node", [...nodeMembers, ...names]);
  refuseOthers(Neighbor, "a neighbour", ["$node", "$edge"]);
  refuseOthers(Maxima, "node.max", ["$node"]);
  refuseOthers(Next, "next", names);

  class BoundMachine implements Machine {
    readonly protocol = protocol;
    readonly pending: Int32Array;
    readonly setup: Setup;
    readonly state: Int32Array;
    readonly moveCounts: Uint32Array;
    draws: Draws;
    readonly choices: Choices;
    private readonly offsets: Int32Array;
    readonly safeBounds: object;
    readonly params: object;
    private doubts = 0;
    /** How many more times a node may draw and stay disabled before that is looked into. */
    trust = 0;
    readonly next = new Next();
    private readonly scratch = new Next();
    readonly node: Node;
    declare ask: Machine["ask"];
    declare answer: Machine["answer"];

    constructor(setup: Setup, state: Int32Array, moveCounts: Uint32Array, draws: Draws, choices: Choices) {
      this.setup = setup;
      this.pending = new Int32Array(setup.mostCells);
      this.choices = choices;
      this.state = state;
      this.moveCounts = moveCounts;
      this.draws = draws;
      this.offsets = setup.layout.offsets;
      this.safeBounds = setup.safeBounds;
      this.params = strictCopy("params", setup.params);
      this.node = new Node(this, 0, this.next);
      rarely.load(this.node, this.scratch, state, 0);
      // A misspelt field is then an error, not a move that does nothing.
      Object.preventExtensions(this.next);
      Object.preventExtensions(this.scratch);
    }

    get focus(): number {
      return this.node.$slot;
    }

    get drew(): boolean {
      return this.node.$drawn > 0;
    }

    get listened(): boolean {
      return this.node.$listened === 1;
    }

    /** For `ask`: the rule changed what it should not have, or drew and then made no move. */
    doubt(): void {
      const { node, next, state } = this;
      const before = this.view(node.$slot);
      const changed = (now: object): boolean =>
        names.some((name) => !helpers.sameValue(Reflect.get(now, name), Reflect.get(before, name)));
      if (changed(node)) slip("assigned");
      if (changed(next)) slip("noRule");
      // To draw first and decide without the draw is no slip, and a rule that always does so must stay fast.
      this.trust = ++this.doubts < 16 ? 0 : 4096;
      checkDraws(this, false, () => {
        node.$drawn = 0;
        this.choices.rewind();
        rarely.load(node, next, state, this.firstCell(node.$slot));
        return move(node, next) !== undefined;
      });
    }

    firstCell(slot: number): number {
      return width > 0 ? slot * width : firstCell(this.setup, slot);
    }

    /** For the generated code, like the next four. */
    list(field: number, degree: number, at: number): unknown {
      return helpers.readField(this.setup, this.setup.fields[field], degree, this.state, at);
    }

    seen(field: number, viewer: number, edge: number): unknown {
      return helpers.seenField(this, this.setup.fields[field], this.setup.layout.targets[edge], viewer);
    }

    store(field: number, values: unknown, into: Int32Array, at: number): void {
      helpers.writeField(this.setup, this.setup.fields[field], this.node.degree, values, into, at);
    }

    checkDomains(): void {
      helpers.storeMove(this.setup, this.node.degree, this.next, this.pending);
    }

    laterRule(rule: string): number {
      return ruleIndex(protocol, rule);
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

    optionsOf(slot: number, all?: boolean): Option[] {
      const first = this.offsets[slot];
      return this.choices.options(() => code.ask.call(this, slot, first, this.offsets[slot + 1] - first), all);
    }

    commit(slot: number): void {
      const { pending, state } = this;
      const at = width > 0 ? slot * width : firstCell(this.setup, slot);
      const count = width > 0 ? width : cellCount(this.setup, slot);
      for (let cell = 0; cell < count; cell++) state[at + cell] = pending[cell];
      if (countsMoves) this.moveCounts[slot]++;
      if (chooses) this.choices.pins.delete(slot);
    }

    potential(slot: number): number {
      const { node, offsets } = this;
      node.$slot = slot;
      node.$first = offsets[slot];
      node.degree = offsets[slot + 1] - node.$first;
      load(node, this.scratch, node.$state, width > 0 ? slot * width : this.firstCell(slot));
      const share = potential !== undefined ? potential(node) : 0;
      return typeof share === "number" && !Number.isNaN(share) ? share : helpers.shareOf("potential", share);
    }

    view(slot: number): Node {
      this.node.$slot = slot;
      return new Node(this, slot, this.scratch);
    }
  }

  function askChoosing(this: BoundMachine, slot: number, firstEdge: number, degree: number): string | undefined {
    const rule = this.choices.settle(slot, () => code.ask.call(this, slot, firstEdge, degree));
    // Another option may have looked at a neighbour.
    if (this.choices.made.length > 0) this.node.$listened = 1;
    return rule;
  }

  Object.assign(BoundMachine.prototype, { ask: chooses ? askChoosing : code.ask, answer: code.answer });
  return BoundMachine;
}
