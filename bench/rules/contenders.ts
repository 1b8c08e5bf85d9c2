import { type RunOptions, run } from "coppice";
import type { Contender } from "../support/compare.js";

/** Moves and `seconds.run` of a library run, from a new start each time. */
export function running(options: Partial<RunOptions> & Pick<RunOptions, "graph">): Contender {
  let seed = 0;
  return async () => {
    const { seconds, moves } = await run({ protocol: "election", workers: 1, seed: seed++, ...options });
    return { seconds: seconds.run, work: moves };
  };
}
