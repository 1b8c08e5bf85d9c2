// What a worker thread does for a simulation. A thread serves one at a time.
import { CoppiceError } from "../../../errors.js";
import { packError } from "../../../packed-error.js";
import { loadActorModule } from "../../actors/load.js";
import type { ActorModule } from "../../actors/threads/plan.js";
import type { SimulationPlan } from "./plan.js";
import { isLast, ShardRun, type TurnReport } from "./shard-run.js";

let run: ShardRun | undefined;

export async function open(module: ActorModule, plan: SimulationPlan, index: number): Promise<void> {
  run = new ShardRun(await loadActorModule(module, plan.setup.config), plan, index);
}

export async function turn(ms: number): Promise<TurnReport> {
  if (!run) throw new CoppiceError("CLOSED", "the simulation is over");
  const running = run;
  // A run that ends or fails must not stay in a warm thread's memory.
  run = undefined;
  const report = running.turn(ms);
  await running.shard.context.settle();
  if (!isLast(report)) run = running;
  const { failure } = report;
  return failure?.error ? { ...report, failure: { ...failure, error: packError(failure.error) } } : report;
}
