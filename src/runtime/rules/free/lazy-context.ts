import { firstCell } from "../../../model/cells.js";
import type { Machine } from "../../../model/machine.js";
import type { ParamValues } from "../../../model/params.js";
import type { LazyContext } from "../../../model/policy.js";
import type { MachineContext } from "../policy-context.js";
import type { RunSegment } from "../segment.js";
import { Allowance } from "./allowance.js";

/** Reads that have an effect cannot be optimized away. */
const sink = new Int32Array(1);

/** Adds what lets a lazy policy spare the cache. `flags` are the loop's. */
export function lazyContext(
  context: MachineContext,
  { protocol, setup, state }: Machine,
  segment: RunSegment,
  flags: Uint8Array,
): LazyContext<ParamValues> {
  const { offsets, targets } = setup.layout;
  const isWatched = segment.recording !== undefined || segment.rounds === true || !protocol.silent || protocol.chooses;
  const allowance = new Allowance(segment.allowance);
  return Object.assign(context, {
    canReorder: (moves: number): boolean => !isWatched && allowance.covers(moves),

    // One turn's misses wait for each other, but in a loop that never branches on what it reads, they overlap.
    prefetch(slots: Int32Array): void {
      let sum = 0;
      for (let at = 0; at < slots.length; at++)
        sum ^= offsets[slots[at]] ^ state[firstCell(setup, slots[at])] ^ flags[slots[at]];
      for (let at = 0; at < slots.length; at++) sum ^= targets[offsets[slots[at]]];
      sink[0] = sum;
    },
  });
}
