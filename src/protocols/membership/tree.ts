// Edits of the parent map. Each returns a new list of seats that is a tree within the limits.
import type { Seat, TreeLimits } from "./records.js";

type Seats = readonly Seat[];

interface Index {
  readonly byId: Map<number, Seat>;
  /** Eldest first. */
  readonly children: Map<number | null, number[]>;
}

/** The members on a thread share each list, and every one of them looks up its place in it. */
const indexes = new WeakMap<Seats, Index>();

function indexOf(seats: Seats): Index {
  const known = indexes.get(seats);
  if (known) return known;
  const index: Index = { byId: new Map(), children: new Map() };
  for (const seat of seats) {
    index.byId.set(seat.id, seat);
    if (!index.children.get(seat.parent)?.push(seat.id)) index.children.set(seat.parent, [seat.id]);
  }
  indexes.set(seats, index);
  return index;
}

export function seatOf(seats: Seats, id: number): Seat | undefined {
  return indexOf(seats).byId.get(id);
}

export function childrenOf(seats: Seats, id: number): readonly number[] {
  return indexOf(seats).children.get(id) ?? [];
}

export function neighboursOf(seats: Seats, id: number): readonly number[] {
  const parent = seatOf(seats, id)?.parent ?? null;
  return parent === null ? childrenOf(seats, id) : [parent, ...childrenOf(seats, id)];
}

/** Seats a newcomer under `near` if that has room, or else as high as it fits. Undefined if the tree is full. */
export function bind(
  seats: Seats,
  limits: TreeLimits,
  newcomer: Omit<Seat, "parent">,
  near?: number,
): Seats | undefined {
  if (seats.length === 0) return [{ ...newcomer, parent: null }];
  if (seats.length >= limits.members) return undefined;
  const { children } = indexOf(seats);
  const open: number[] = [];
  let level = children.get(null) ?? [];
  for (let depth = 0; depth < limits.height && level.length > 0; depth++) {
    open.push(...level.filter((id) => (children.get(id)?.length ?? 0) < limits.degree));
    level = level.flatMap((id) => children.get(id) ?? []);
  }
  const parent = open.find((id) => id === near) ?? open.at(0);
  return parent === undefined ? undefined : [...seats, { ...newcomer, parent }];
}

/**
 * Removes a member. Its eldest child takes its place and adopts the others. An heir that would have too many children
 * first leaves its own place in the same way, so neither degree nor height ever grows.
 */
export function unbind(seats: Seats, limits: TreeLimits, id: number): Seats {
  const { children } = indexOf(seats);
  const moves = new Map<number, number | null>();
  let above = seatOf(seats, id)?.parent ?? null;
  for (let orphans = children.get(id); orphans; ) {
    const [heir, ...siblings] = orphans;
    moves.set(heir, above);
    for (const sibling of siblings) moves.set(sibling, heir);
    const own = children.get(heir);
    orphans = own && own.length + siblings.length > limits.degree ? own : undefined;
    above = heir;
  }
  return seats
    .filter((seat) => seat.id !== id)
    .map((seat) => (moves.has(seat.id) ? { ...seat, parent: moves.get(seat.id) ?? null } : seat));
}
