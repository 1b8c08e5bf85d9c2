// What a worker thread does for a run of actors. A thread serves one run at a time.
import { CoppiceError } from "../../../errors.js";
import { type Actor, type DefinedActor, defineActor } from "../../../model/actor.js";
import type { ShardCounts, ShardPlan } from "./plan.js";
import { Shard } from "./shard.js";

const checked = new WeakMap<object, DefinedActor>();
let shard: Shard | undefined;

async function load({ module, config }: ShardPlan): Promise<DefinedActor> {
  if ("builtIn" in module) return (await import(module.builtIn)).createActor(config);
  const { importDefault } = await import("../../modules.js");
  const exported = await importDefault(module.path);
  if (typeof exported !== "object" || exported === null || !("init" in exported)) {
    throw new CoppiceError("BAD_DEFINITION", `${module.path} must have "export default defineActor({ ... })"`);
  }
  const actor = checked.get(exported) ?? defineActor(exported as Actor);
  checked.set(exported, actor);
  return actor;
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
