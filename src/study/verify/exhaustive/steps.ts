import { CoppiceError } from "../../../errors.js";
import { grown } from "../../../graph/names.js";

const MAX_STEPS = 1 << 24;

/** Steps out of one state: where each leads, and the set of nodes that move in it, as bits. Each list is reused. */
export class Steps {
  count = 0;
  targets = new Int32Array(64);
  movers = new Int32Array(64);

  makeRoom(length: number): void {
    if (length <= this.targets.length) return;
    if (length > MAX_STEPS) {
      throw new CoppiceError("LIMIT", `one state has over ${MAX_STEPS.toLocaleString("en")} successors, the limit`);
    }
    this.targets = grown(this.targets, length);
    this.movers = grown(this.movers, length);
  }
}
