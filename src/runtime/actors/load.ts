import type { DefinedActor } from "../../model/actor.js";
import { loadActor } from "../rules/definitions.js";
import type { ActorModule } from "./threads/plan.js";

export { loadActor };

export async function loadActorModule(module: ActorModule, config: unknown): Promise<DefinedActor> {
  return typeof module === "object" && "builtIn" in module
    ? (await import(module.builtIn)).createActor(config)
    : loadActor(module);
}
