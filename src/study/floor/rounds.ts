import { Random } from "../../random.js";
import type { Trial } from "./trial.js";

export type Round = readonly (readonly [node: number, resource: number])[];

/** Whether the load comes from outside, in rounds that each start when the network is quiet. */
export function comesInRounds({ load }: Trial): boolean {
  return load === "light" || load === "burst";
}

/** The requests of each round. A load that the nodes make themselves is one round with none. */
export function* roundsOf(trial: Trial): Iterable<Round> {
  const { load, config } = trial;
  const [{ resources }, { grants }] = [config, config.meter];
  const clients = trial.graph.nodes * resources.length;
  const random = new Random(trial.seed, "load");
  if (!comesInRounds(trial)) yield [];
  for (let left = comesInRounds(trial) ? grants : 0; left > 0; ) {
    const asking = load === "light" ? [random.below(clients)] : random.permutation(clients).subarray(0, left);
    left -= asking.length;
    yield Array.from(asking, (client) => [Math.floor(client / resources.length), client % resources.length]);
  }
}
