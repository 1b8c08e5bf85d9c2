import { type DefinedActor, defineActor } from "../../model/actor.js";
import { exportedActors, loadActor } from "../definitions.js";
import { importDefault } from "../modules.js";
import type { ActorModule } from "./threads/plan.js";

export { loadActor };

export async function loadActorModule(module: ActorModule, config: unknown): Promise<DefinedActor> {
  return typeof module === "object" && "builtIn" in module
    ? (await import(module.builtIn)).createActor(config)
    : loadActor(module);
}

/** A module's kinds of actor, with its default export first. */
export async function loadKinds(module: ActorModule, config: unknown): Promise<DefinedActor[]> {
  const first = await loadActorModule(module, config);
  if (typeof module === "string" || "builtIn" in module) return [first];
  return [...new Set([defineActor((await importDefault(module)) as DefinedActor), ...(await exportedActors(module))])];
}
