import { firstCell } from "../../../model/cells.js";
import type { Machine } from "../../../model/machine.js";
import type { ParamValues } from "../../../model/params.js";
import type { LazyContext } from "../../../model/policy.js";
import type { MachineContext } from "../policy-context.js";
import type { RunSegment } from "../segment.js";
import { Allowance } from "./allowance.js";

/** Reads that have an effect cannot be optimized away. */
const sink = new Int32Array(1);
let ends = new Int32Array(0);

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
      const { length } = slots;
      const { width, portWidth } = setup;
      if (ends.length < 2 * length) ends = new Int32Array(2 * length);
      const neighbors = ends;
      let sum = 0;
      for (let at = 0; at < length; at++) {
        const slot = slots[at];
        sum ^= offsets[slot] ^ flags[slot] ^ (portWidth === 0 ? state[slot * width] : 0);
      }
      // The first and last neighbours stand for all, since a loop over the ports would branch.
      for (let at = 0; at < length; at++) {
        const slot = slots[at];
        neighbors[at] = targets[offsets[slot]];
        neighbors[at + length] = targets[Math.max(0, offsets[slot + 1] - 1)];
        if (portWidth !== 0) sum ^= state[firstCell(setup, slot)];
      }
      for (let at = 0; portWidth === 0 && at < length; at++) {
        const first = neighbors[at];
        const last = neighbors[at + length];
        sum ^= state[first * width] ^ state[last * width] ^ flags[first] ^ flags[last];
      }
      sink[0] = sum;
    },
  });
}
