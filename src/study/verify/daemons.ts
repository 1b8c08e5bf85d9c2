import { checkOneOf, usage } from "../../errors.js";
import { resolveParams } from "../../model/params.js";
import type { Protocol } from "../../model/protocol.js";
import { loadPolicy } from "../../runtime/definitions.js";
import type { DaemonName, StudyOptions } from "./options.js";

const DAEMONS: readonly string[] = [
  "central",
  "independent",
  "maximal",
  "distributed",
  "synchronous",
] satisfies DaemonName[];

export interface Daemon {
  readonly policy: DaemonName;
  /** The protocol's own policy, where the daemon stands in for it and can do more. */
  readonly declaredPolicy?: string;
}

/** The daemon that can make every choice of the protocol's own policy. */
async function declaredDaemon({ policy, exclusive }: Protocol): Promise<Daemon> {
  if (policy === "fifo") return { policy: "central" };
  if (DAEMONS.includes(policy)) return { policy: policy as DaemonName };
  const { definition, params } = await loadPolicy(policy);
  if (definition.scope === "shard") return { policy: "central", declaredPolicy: policy };
  if (definition.scope === "graph")
    return { policy: exclusive ? "independent" : "distributed", declaredPolicy: policy };
  const size = { nodes: 1, edges: 0, maxDegree: 0 };
  const all = definition.probability(resolveParams(`policy ${definition.name}`, definition.params, params, size)) === 1;
  if (definition.yields === "never") return { policy: all ? "synchronous" : "distributed" };
  return { policy: all && definition.yields === "to-moving" ? "maximal" : "independent" };
}

/** The daemon that was asked for, or else the protocol's. */
export async function daemonFor(
  protocol: Protocol,
  given: Pick<StudyOptions, "policy" | "allowAdjacent">,
): Promise<Daemon> {
  const daemon = given.policy === undefined ? await declaredDaemon(protocol) : { policy: given.policy };
  const { policy } = daemon;
  checkOneOf("the policy of a check", DAEMONS, policy);
  if (protocol.exclusive && !given.allowAdjacent && (policy === "distributed" || policy === "synchronous")) {
    const advice = "Pass --allow-adjacent (allowAdjacent) to see what happens if they do";
    usage(`${protocol.name} forbids neighbours to move together, as under ${policy}. ${advice}`);
  }
  return daemon;
}
