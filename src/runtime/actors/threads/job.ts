// What a worker thread does for a run of actors. A thread serves one run at a time.
import { CoppiceError } from "../../../errors.js";
import type { DefinedActor } from "../../../model/actor.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { Shard } from "./shard.js";

let shard: Shard | undefined;

async function load({ module, config }: ShardPlan): Promise<DefinedActor> {
  if ("builtIn" in module) return (await import(module.builtIn)).createActor(config);
  return (await import("../load.js")).loadActor(module.path);
}

export async function open(plan: ShardPlan, index: number): Promise<void> {
  shard = new Shard(plan, index, await load(plan));
}

export function run(): { readonly idle: boolean; readonly counts: ShardCounts } {
  if (!shard) throw new CoppiceError("CLOSED", "the run of actors is closed");
  return { idle: shard.run(), counts: shard.counts };
}

/** The states at these places in the shard. */
export function states(start: number, end: number): unknown[] {
  return shard?.states.slice(start, end) ?? [];
}

export function close(): void {
  shard = undefined;
}
