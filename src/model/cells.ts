// A state is an array of 32-bit cells, which engines copy and compare without knowing what they hold. A node has
// `width` cells, and after those `portWidth` more for each of its ports.
import { degreeOf } from "../graph/graph.js";
import { type Layout, portTo } from "../graph/layout.js";

export interface CellLayout {
  readonly layout: Layout;
  readonly width: number;
  readonly portWidth: number;
}

/** Where a slot's cells begin, and so where those of the slot before it end. */
export function firstCell({ layout, width, portWidth }: CellLayout, slot: number): number {
  return portWidth === 0 ? slot * width : slot * width + layout.offsets[slot] * portWidth;
}

export function cellCount({ layout, width, portWidth }: CellLayout, slot: number): number {
  return portWidth === 0 ? width : width + degreeOf(layout, slot) * portWidth;
}

export function stateLength(cells: CellLayout): number {
  return firstCell(cells, cells.layout.nodes);
}

/** Where, among a slot's cells, those of its port to `other` begin. They and the first `width` are all that one sees. */
export function portCell({ layout, width, portWidth }: CellLayout, slot: number, other: number): number {
  return portWidth === 0 ? width : width + portTo(layout, slot, other) * portWidth;
}

/** For a few cells, where a loop beats `set`. Hot loops inline it, so it is never given a plain array. */
export function copyCells(from: Int32Array, at: number, into: Int32Array, to: number, count: number): void {
  for (let cell = 0; cell < count; cell++) into[to + cell] = from[at + cell];
}

/** Copies what `viewer` sees of a slot, whose cells begin at `from[at]`, to its place in a state. */
export function copySeen(
  cells: CellLayout,
  slot: number,
  viewer: number,
  from: ArrayLike<number>,
  at: number,
  state: Int32Array,
): void {
  const first = firstCell(cells, slot);
  const port = portCell(cells, slot, viewer);
  for (let cell = 0; cell < cells.width; cell++) state[first + cell] = from[at + cell];
  for (let cell = port; cell < port + cells.portWidth; cell++) state[first + cell] = from[at + cell];
}

/** The first `count` cells from `at`, as a plain list. */
export function cellList(from: ArrayLike<number>, at: number, count: number): number[] {
  const list: number[] = [];
  for (let cell = 0; cell < count; cell++) list.push(from[at + cell]);
  return list;
}
