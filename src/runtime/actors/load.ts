import { CoppiceError } from "../../errors.js";
import { type Actor, type DefinedActor, defineActor } from "../../model/actor.js";
import { importDefault, modulePath } from "../modules.js";

/** One definition for each export, so that a warm thread keeps its compiled loop. */
const checked = new WeakMap<object, DefinedActor>();

/** The actor that a user's module exports by default. */
export async function loadActor(source: string | URL): Promise<DefinedActor> {
  const exported = await importDefault(source);
  if (typeof exported !== "object" || exported === null || !("init" in exported)) {
    throw new CoppiceError("BAD_DEFINITION", `${modulePath(source)} must have "export default defineActor({ ... })"`);
  }
  const actor = checked.get(exported) ?? defineActor(exported as Actor);
  checked.set(exported, actor);
  return actor;
}
