// What a worker thread does for a run of actors. A thread serves one run at a time.
import { faithfulBytes } from "../../../copying.js";
import { CoppiceError } from "../../../errors.js";
import { loadKinds } from "../load.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { Shard } from "./shard.js";

let shard: Shard | undefined;

export async function open(plan: ShardPlan, index: number): Promise<void> {
  shard = new Shard(plan, index, await loadKinds(plan.module, plan.setup.config));
}

export async function run(): Promise<{ readonly idle: boolean; readonly counts: ShardCounts }> {
  if (!shard) throw new CoppiceError("CLOSED", "the run of actors is closed");
  const running = shard;
  return { idle: await running.run(), counts: running.counts };
}

export function nodeStates(): Uint8Array {
  return faithfulBytes(shard?.nodeStates ?? []);
}

export function stateOf(id: number): Uint8Array {
  return faithfulBytes(shard?.stateOf(id) ?? []);
}

export function close(): void {
  shard = undefined;
}
