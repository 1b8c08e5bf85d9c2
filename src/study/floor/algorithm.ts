import { CoppiceError } from "../../errors.js";
import type { DefinedActor } from "../../model/actor.js";
import type { QueuePolicy, QueuePolicyName } from "../../protocols/acp/policies.js";
import type { FloorTypes } from "../../protocols/floor/algorithm.js";
import { type ClientConfig, type FloorActor, withClients } from "../../protocols/floor/client.js";
import { loadActor } from "../../runtime/definitions.js";
import { importDefault, isModulePath, portable } from "../../runtime/modules.js";
import type { FloorOptions } from "./options.js";

/** With the paths of the modules that a thread has to load for itself. */
export interface ThreadConfig extends ClientConfig {
  readonly algorithm: string;
  readonly policy: string;
}

export async function loadAlgorithm(source: FloorOptions["algorithm"] = "acp"): Promise<FloorActor> {
  return withClients((await loadActor(source)) as DefinedActor<unknown, FloorTypes>);
}

export async function loadQueuePolicy(
  source: FloorOptions["policy"] = "cursor",
): Promise<QueuePolicyName | QueuePolicy> {
  const path = portable(source);
  const isModule = typeof path === "string" && isModulePath(path);
  return isModule ? checkQueuePolicy(await importDefault(path), path) : (path as QueuePolicyName | QueuePolicy);
}

export function checkQueuePolicy(exported: unknown, path: string): QueuePolicy {
  if (typeof exported === "function") return exported as QueuePolicy;
  const wanted = "a function that compares two waiters, as for Array.sort";
  throw new CoppiceError("BAD_DEFINITION", `the default export of ${path} is not a queue policy: it must be ${wanted}`);
}

/** What each thread of a run calls. */
export async function createActor(config: ThreadConfig): Promise<FloorActor> {
  // A function cannot be copied to a thread. Hidden like this, it is left behind, and that thread loads its own.
  Object.defineProperty(config.floor, "policy", { value: await loadQueuePolicy(config.policy), enumerable: false });
  return loadAlgorithm(config.algorithm);
}
