// What a worker thread does for a run of actors. A thread serves one run at a time.
import { CoppiceError } from "../../../errors.js";
import { loadActorModule } from "../load.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { Shard } from "./shard.js";

let shard: Shard | undefined;

export async function open(plan: ShardPlan, index: number): Promise<void> {
  shard = new Shard(plan, index, await loadActorModule(plan.module, plan.setup.config));
}

export async function run(): Promise<{ readonly idle: boolean; readonly counts: ShardCounts }> {
  if (!shard) throw new CoppiceError("CLOSED", "the run of actors is closed");
  const running = shard;
  return { idle: await running.run(), counts: running.counts };
}

/** The states at these places in the shard. */
export function states(start: number, end: number): unknown[] {
  return shard?.states.slice(start, end) ?? [];
}

export function close(): void {
  shard = undefined;
}
