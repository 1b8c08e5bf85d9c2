// A state of the whole system is a row of numbers. These are its columns.
import { MOST_ACTORS } from "./reactions.js";

export const MONITOR = 0;
/** How many actors each family has spawned. */
export const SPAWNS = 1;
// How many faults of each kind have struck.
export const DROPS = 2;
export const DUPLICATES = 3;
export const CRASHES = 4;
/** Then, for each slot: its actor's `Local`, the mail on its way to it, and what it believes of its peers. */
export const ACTORS = 5;
export const INBOX = 1;
export const BELIEFS = 2;
const PER_ACTOR = 3;
export const COLUMNS: number = ACTORS + PER_ACTOR * MOST_ACTORS;

export function columnOf(slot: number): number {
  return ACTORS + PER_ACTOR * slot;
}
