import { type DefinedActor, defineActor } from "../../model/actor.js";
import type { ParamValues } from "../../model/params.js";
import { acp } from "../acp/actor.js";
import { type QueuePolicyName, queuePolicies } from "../acp/policies.js";
import type { FloorTypes } from "./algorithm.js";
import { central } from "./central.js";
import { type FloorActor, withClients } from "./client.js";
import { piggybackedRaymond, raymond } from "./raymond.js";

const tunableAcp = defineActor({
  ...(acp as unknown as DefinedActor<unknown, FloorTypes>),
  params: {
    queue: { default: "cursor", choices: Object.keys(queuePolicies) },
    entries: { default: 1, min: 1 },
    windowMs: { default: 0, min: 0, real: true },
  },
} as DefinedActor<unknown, FloorTypes>);

/** The built-in algorithms, each with its clients. */
export const floorActors = {
  acp: withClients(tunableAcp, ({ queue, entries, windowMs }: ParamValues) => ({
    policy: queue as QueuePolicyName,
    entriesPerVisit: entries as number,
    windowMs: windowMs as number,
  })),
  raymond: withClients(raymond),
  "raymond-piggybacked": withClients(piggybackedRaymond),
  central: withClients(central),
} satisfies Record<string, FloorActor>;
