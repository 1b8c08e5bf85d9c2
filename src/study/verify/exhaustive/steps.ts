/** Steps out of one state: where each leads, and the set of nodes that move in it, as bits. */
export interface Steps {
  readonly count: number;
  readonly targets: Int32Array;
  readonly movers: Int32Array;
}

/** Lists the steps of one state after another, always in the same two arrays. */
export interface Lister extends Omit<Steps, "count"> {
  /** Returns how many steps there are. */
  readonly list: (state: number) => number;
}

/** V8 keeps a shorter array among its movable objects, where compiled code cannot count on its address. */
const MIN_ROOM = 32;

export function roomForSteps(count: number): Omit<Steps, "count"> {
  const room = Math.max(count, MIN_ROOM);
  return { targets: new Int32Array(room), movers: new Int32Array(room) };
}
