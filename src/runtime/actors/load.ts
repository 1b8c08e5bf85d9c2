import { CoppiceError } from "../../errors.js";
import { type DefinedActor, defineActor } from "../../model/actor.js";
import { importDefault, modulePath } from "../modules.js";
import type { ActorModule } from "./threads/plan.js";

/** The actor that a user's module exports by default. */
export async function loadActor(source: string | URL): Promise<DefinedActor> {
  const exported = await importDefault(source);
  if (typeof exported !== "object" || exported === null || !("init" in exported)) {
    throw new CoppiceError("BAD_DEFINITION", `${modulePath(source)} must have "export default defineActor({ ... })"`);
  }
  return defineActor(exported as DefinedActor);
}

export async function loadActorModule(module: ActorModule, config: unknown): Promise<DefinedActor> {
  return "builtIn" in module ? (await import(module.builtIn)).createActor(config) : loadActor(module.path);
}
