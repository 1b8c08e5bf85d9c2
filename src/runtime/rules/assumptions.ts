import { basename } from "node:path";
import { type Assumptions, assumedConstants, type ConstantSources, SHARED_STATE } from "../../model/assumptions.js";
import type { Protocol } from "../../model/protocol.js";
import type { Setup } from "../../model/setup.js";
import { isNamed, portable } from "../modules.js";
import type { RunOptions } from "./options.js";

type Given = Pick<RunOptions, "graph" | "spanningTree" | "network" | "allowAdjacent">;

/** A file goes by its name alone, since traces and pages are sent to others. */
export function graphName({ graph, spanningTree }: Given): string | undefined {
  if (!isNamed(graph)) return undefined;
  const name = basename(portable(graph));
  return spanningTree ? `a spanning tree of ${name}` : name;
}

function linkModel({ network }: Given): string {
  if (!network) return SHARED_STATE;
  const settings = Object.entries({ ...network, delay: network.delay ?? 1 }).flatMap(([name, value]) =>
    value === undefined ? [] : `${name}=${typeof value === "object" ? Object.values(value).join(",") : value}`,
  );
  return `messages:${settings.join(" ")}`;
}

export function assumptionsOf(protocol: Protocol, setup: Setup, given: Given, drawn?: ConstantSources): Assumptions {
  return {
    graph: graphName(given),
    constants: assumedConstants(protocol, setup, { ...setup.constantSources, ...drawn }),
    links: linkModel(given),
    allowAdjacent: given.allowAdjacent ?? false,
  };
}
