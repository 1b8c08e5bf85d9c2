import { codeFor, isOpenObject, type Rows, type Shape, type ShapeCode, shapeOf } from "./state-shapes.js";

/** Flat states as rows of one array. An actor then costs one cache miss, where an object and its boxed numbers cost three. */
export class PackedStates implements Rows {
  readonly shape: Shape;
  readonly code: ShapeCode;
  readonly words: Int32Array;
  readonly doubles: Float64Array;

  constructor(shape: Shape, count: number) {
    this.shape = shape;
    this.code = codeFor(shape);
    this.words = new Int32Array(count * this.code.rowWords);
    this.doubles = new Float64Array(this.words.buffer);
  }
}

/** The states of a shard's actors, by slot. */
export class StateTable {
  /** While the nodes' states are packed, theirs are out of date until `refresh`. */
  readonly objects: unknown[] = [];
  /** Each handler of a node then gets a new object, which is written back. */
  packed: PackedStates | undefined = undefined;
  private readonly nodes: number;
  private shape: Shape | undefined = undefined;

  constructor(nodes: number) {
    this.nodes = nodes;
    for (let slot = 0; slot < nodes; slot++) this.objects.push(undefined);
  }

  get(slot: number): unknown {
    const { packed } = this;
    return packed && slot < this.nodes ? packed.code.read(packed, slot) : this.objects[slot];
  }

  /** A state that does not fit the rows ends the packing. So does one that a spot check froze, which must stay frozen. */
  set(slot: number, state: unknown): void {
    const { packed } = this;
    if (packed && slot < this.nodes) {
      if (isOpenObject(state) && packed.code.write(packed, slot, state)) return;
      this.unpack();
    }
    this.objects[slot] = state;
  }

  /** Packs the nodes' states, if they are all flat and alike. */
  pack(): void {
    const { objects, nodes } = this;
    // Each misfit may make another field real.
    for (let slot = 0, tries = 0; !this.packed && tries <= (this.shape?.length ?? 0); tries++) {
      this.shape = shapeOf(objects[slot], this.shape);
      if (!this.shape) return;
      const packed = new PackedStates(this.shape, nodes);
      slot = 0;
      while (slot < nodes && isOpenObject(objects[slot]) && packed.code.write(packed, slot, objects[slot])) slot++;
      if (slot === nodes) this.packed = packed;
    }
  }

  refresh(): void {
    this.packed?.code.refresh(this.packed, this.objects, 0);
  }

  unpack(): void {
    this.refresh();
    this.packed = undefined;
  }
}
