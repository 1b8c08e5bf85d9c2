import { shared } from "../../../shared-memory.js";
import { requireMemory } from "./size.js";

/**
 * What is known of each state: nothing yet; that some execution from it never converges; or GOAL plus the steps of its
 * longest execution. Threads share it without locks, since whichever of them writes an entry writes the same.
 */
export type Table = Uint8Array | Uint16Array | Uint32Array;

export const UNKNOWN = 0;
export const ENDLESS = 1;
export const GOAL = 2;

/** In a finding, for a state that was not found. It is above every state, so the least of several findings wins. */
export const NO_STATE = 2 ** 31 - 1;

/** Shared memory does not prompt a garbage collection, so checks in a row would pile their tables up. */
let spare: WeakRef<ArrayBufferLike> | undefined;

/** It must be cleared before use. */
export function createTable(states: number): Table {
  const buffer = spare?.deref();
  spare = undefined;
  if (buffer && buffer.byteLength >= states && buffer.byteLength <= 4 * states)
    return new Uint8Array(buffer, 0, states);
  requireMemory(states, 1);
  return shared(Uint8Array, states);
}

export function clear(table: Table): void {
  // A shared array is filled one element at a time, so the elements had better be wide.
  const words = Math.floor(table.byteLength / 8);
  new Float64Array(table.buffer, 0, words).fill(UNKNOWN);
  table.fill(UNKNOWN, (words * 8) / table.BYTES_PER_ELEMENT);
}

/** For a table that no thread uses any more. */
export function recycle(table: Table): void {
  spare = new WeakRef(table.buffer);
}

/** A copy that can count longer executions. */
export function widened(table: Table): Table {
  requireMemory(table.length, table.BYTES_PER_ELEMENT * 3);
  const wide = table.BYTES_PER_ELEMENT === 1 ? shared(Uint16Array, table.length) : shared(Uint32Array, table.length);
  wide.set(table);
  return wide;
}

/** One thread's part in a scan of all states. */
export interface Pass<Finding> {
  readonly finding: Finding;
  /** How many states it has dealt with. */
  readonly done: number;
  /** Works on the states from `from` up to `to` for a moment, and returns the first that it has not finished. */
  advance(from: number, to: number): number;
}

/** How many states and successors a pass looks at in that moment. */
export const WORK_AT_ONCE = 1 << 14;
