import type { Adjacency } from "../../../graph/graph.js";
import type { Numbering } from "./numbering.js";

/**
 * Gives each state of each node's neighbourhood a key, under which to remember the node's move. A key is a sum over
 * digits of the state's number, so two look-ups find it, one for each half of the number:
 * `low[(state % split) * rowLength + slot] + high[floor(state / split) * rowLength + slot]`.
 */
export interface Neighborhoods {
  readonly split: number;
  /** The number of nodes, or 0 if all states share one row. */
  readonly rowLength: number;
  readonly low: Int32Array;
  readonly high: Int32Array;
  /** How many keys there are. */
  readonly keys: number;
  /** The nodes with too many neighbourhoods to be worth remembering. Each has just one key, which is its slot. */
  readonly hubs: readonly number[];
}

const MAX_KEYS_A_NODE = 1 << 22;
/** A table with more entries than the states divided by this costs more than it saves, unless it is tiny. */
const MIN_REUSE = 16;
const TINY = 256;

export function neighborhoodsOf({ nodes, offsets, targets }: Adjacency, numbering: Numbering): Neighborhoods {
  const { states, sizes, strides } = numbering;
  const room = Math.max(TINY, states / MIN_REUSE);
  const rowsAt = (stride: number): number => stride + states / stride;
  const split = strides.reduce((best, stride) => (rowsAt(stride) < rowsAt(best) ? stride : best));
  const slots = Array.from(sizes.keys());
  if (rowsAt(split) > room) {
    return { split, rowLength: 0, low: Int32Array.from(slots), high: new Int32Array(nodes), keys: nodes, hubs: slots };
  }
  const low = new Int32Array(split * nodes);
  const high = new Int32Array((states / split) * nodes);
  const hubs: number[] = [];
  let keys = nodes;
  for (const slot of slots) {
    const around = [slot, ...targets.subarray(offsets[slot], offsets[slot + 1])].sort((one, other) => one - other);
    const cases = around.reduce((product, other) => product * sizes[other], 1);
    if (cases > Math.min(MAX_KEYS_A_NODE, room)) {
      hubs.push(slot);
      for (let row = 0; row < split; row++) low[row * nodes + slot] = slot;
      continue;
    }
    const keyOf = (state: number): number =>
      around.reduce((key, other) => key * sizes[other] + numbering.codeIn(state, other), 0);
    for (let row = 0; row < split; row++) low[row * nodes + slot] = keys + keyOf(row);
    for (let row = 0; row < states / split; row++) high[row * nodes + slot] = keyOf(row * split);
    keys += cases;
  }
  return { split, rowLength: nodes, low, high, keys, hubs };
}
