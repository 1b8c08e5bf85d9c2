/**
 * The permit state machine: Chandy and Misra's forks, one for each edge between hosts. A node moves only while it
 * holds all of its permits. Using a permit makes it dirty; a dirty permit is handed over on request and arrives clean;
 * a clean one is kept until it has been used. So the longer wait wins: no deadlock, and nobody starves.
 *
 * Each end of an edge is one small integer. Each transition returns the new end, plus SEND_PERMIT or SEND_REQUEST if
 * the host must send those, in that order, over a FIFO link. A permit must carry its sender's current state.
 */

const HELD = 1;
const DIRTY = 2;
/** This end has asked for the permit and is waiting for it. */
const ASKED = 4;
/** The other end has asked, and gets the permit once it has been used. */
const OWED = 8;

export const SEND_PERMIT = 16;
export const SEND_REQUEST = 32;
/** Masks a transition's result down to the end to store. */
export const END = 15;

/** Permits start dirty at the end that is earlier in node order, which makes precedence acyclic. */
export function initialEnd(earlier: boolean): number {
  return earlier ? HELD | DIRTY : 0;
}

export function holds(end: number): boolean {
  return (end & HELD) !== 0;
}

/** The node wants to move. From now on it is hungry, and must evaluate once it holds every permit, move or no move. */
export function want(end: number): number {
  return end & (HELD | ASKED) ? end : end | ASKED | SEND_REQUEST;
}

/** The other end asks for the permit. A hungry node that gives it up asks for it back at once. */
export function requested(end: number, hungry: boolean): number {
  if ((end & DIRTY) === 0) return end | OWED;
  return hungry ? ASKED | SEND_PERMIT | SEND_REQUEST : SEND_PERMIT;
}

/** The permit arrives. */
export function granted(end: number): number {
  return (end & OWED) | HELD;
}

/** The node has evaluated while holding every permit, and is no longer hungry. */
export function used(end: number): number {
  return end & OWED ? SEND_PERMIT : HELD | DIRTY;
}
