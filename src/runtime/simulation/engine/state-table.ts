import type { SlotRows } from "./slot-rows.js";
import { codeFor, isOpenObject, type Shape, type ShapeCode, shapeOf } from "./state-shapes.js";

/**
 * The states of a shard's actors, by slot. Flat ones can be packed into the slots' rows. An actor then costs one cache
 * miss, where an object and its boxed numbers add three.
 */
export class StateTable {
  /** While the nodes' states are packed, theirs are out of date until `refresh`. */
  readonly objects: unknown[] = [];
  /** Each handler of a node then gets a new object, which is written back. */
  packed: ShapeCode | undefined = undefined;
  private readonly rows: SlotRows;
  private readonly nodes: number;
  private shape: Shape | undefined = undefined;

  constructor(rows: SlotRows) {
    this.rows = rows;
    this.nodes = rows.slots;
    for (let slot = 0; slot < this.nodes; slot++) this.objects.push(undefined);
  }

  get(slot: number): unknown {
    const { packed } = this;
    return packed && slot < this.nodes ? packed.read(this.rows, slot) : this.objects[slot];
  }

  /** A state that does not fit the rows ends the packing. So does one that a spot check froze, which must stay frozen. */
  set(slot: number, state: unknown): void {
    const { packed } = this;
    if (packed && slot < this.nodes) {
      if (isOpenObject(state) && packed.write(this.rows, slot, state)) return;
      this.unpack();
    }
    this.objects[slot] = state;
  }

  /** Packs the nodes' states, if they are all flat and alike. */
  pack(): void {
    const { objects, rows, nodes } = this;
    // Each misfit may make another field real.
    for (let slot = 0, tries = 0; !this.packed && tries <= (this.shape?.length ?? 0); tries++) {
      this.shape = shapeOf(objects[slot], this.shape);
      if (!this.shape) return;
      const packed = codeFor(this.shape);
      rows.widen(packed.words);
      slot = 0;
      while (slot < nodes && isOpenObject(objects[slot]) && packed.write(rows, slot, objects[slot])) slot++;
      if (slot === nodes) this.packed = packed;
    }
  }

  refresh(): void {
    this.packed?.refresh(this.rows, this.nodes, this.objects, 0);
  }

  unpack(): void {
    this.refresh();
    this.packed = undefined;
  }
}
