// For a protocol with `mayStart`: a check covers the starts that it allows, and the states that they lead to.
import { CoppiceError } from "../../../errors.js";
import { guarded } from "../../../model/protocol-fault.js";
import { pacer } from "../../../runtime/threads/job-slice.js";
import type { StateSpace } from "./space.js";
import { ENDLESS, GOAL, type Table, UNKNOWN, WORK_AT_ONCE } from "./table.js";

/** Marks the states that no start leads to as goals, which every later pass leaves alone. Returns what is left. */
export async function ruleOutUnreachable(space: StateSpace, table: Table): Promise<{ starts: number; states: number }> {
  const pace = pacer();
  const stack: number[] = [];
  let [starts, states, next] = [0, 0, 0];
  const reach = (state: number): void => {
    if (table[state] === UNKNOWN) return;
    table[state] = UNKNOWN;
    states++;
    stack.push(state);
  };
  const advance = (): void => {
    for (let work = 0; work < WORK_AT_ONCE && (stack.length > 0 || next < table.length); work++) {
      const state = stack.pop();
      if (state !== undefined) {
        const { targets, count } = space.stepsFrom(state);
        for (let at = 0; at < count; at++, work++) reach(targets[at]);
      } else if (space.isStart(next++)) {
        starts++;
        reach(next - 1);
      }
    }
  };
  for (table.fill(GOAL); stack.length > 0 || next < table.length; await pace()) guarded(space.machine, advance);
  if (starts > 0) return { starts, states };
  throw new CoppiceError(
    "BAD_DEFINITION",
    `protocol ${space.machine.protocol.name}: mayStart allows no state on this graph`,
  );
}

export function countEndlessStarts(space: StateSpace, table: Table): number {
  let count = 0;
  guarded(space.machine, () => {
    for (let state = 0; state < table.length; state++) if (table[state] === ENDLESS && space.isStart(state)) count++;
  });
  return count;
}
