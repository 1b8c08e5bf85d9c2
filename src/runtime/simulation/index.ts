import type { ActorTypes } from "../../model/actor.js";
import type { SimulationOptions, SimulationResult } from "./options.js";

export type { ActorSystem } from "../../model/actor.js";
export type { FaultPlan, ScriptedFault } from "./fault-schedule.js";
export type { Sample } from "./options.js";
export type { SimulationOptions, SimulationResult };

/** Runs an actor on each node of a graph in virtual time, until nothing is left to happen. The seed fixes the run. */
export async function simulateActors<State, Types extends ActorTypes>(
  options: SimulationOptions<State, Types>,
): Promise<SimulationResult> {
  return (await import("./simulate.js")).simulateActors(options);
}
