import { checkInteger, usage } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { partitionSubtrees, shardOf } from "../graph/partition.js";
import type { Border, BorderRequest } from "../runtime/actors/threads/border.js";
import { digestOf, moduleDigest } from "../runtime/digest.js";
import type { PinnedModule } from "../runtime/modules.js";
import { shared } from "../shared-memory.js";
import { connectNats, IMPATIENT } from "../transport/nats/connect.js";
import { claimDomain } from "../transport/nats/domains.js";
import { tokenOf } from "../transport/nats/packets.js";
import { manifestOf } from "./manifest.js";
import { NatsBorder } from "./nats-border.js";
import type { ClusterSettings } from "./options.js";

/** Processes that are given no seed must still draw the same graph. */
export function seedOf({ name }: ClusterSettings): number {
  return Number.parseInt(digestOf([name]).slice(0, 7), 16);
}

function ownersOf(graph: Graph, { count, place }: ClusterSettings): Int32Array {
  const owners = shared(Int32Array, graph.nodes);
  if (place) {
    for (let node = 0; node < graph.nodes; node++) {
      owners[node] = checkInteger(`cluster.place(${node})`, place(node), 0, count - 1);
    }
  } else if (count > graph.nodes) {
    const advice = `give a graph with a node for each, such as "empty:${count}"`;
    usage(`${count} processes cannot share ${graph.nodes} of the graph's nodes: ${advice}`);
  } else {
    const { layout, bounds } = partitionSubtrees(graph, count, true);
    for (let node = 0; node < graph.nodes; node++) owners[node] = shardOf(bounds, layout.slots[node]);
  }
  return owners;
}

export async function joinCluster(
  settings: ClusterSettings,
  module: PinnedModule,
  request: BorderRequest,
): Promise<Border> {
  const { actor, setup, mailBudgetMb, signal } = request;
  const { graph } = setup;
  const owners = ownersOf(graph, settings);
  const manifest = manifestOf(actor.name, moduleDigest(module), setup, owners, settings.count);
  const root = `coppice.actors.${tokenOf(settings.name)}`;
  // Processes that disagree never hear each other, even before one of them has found out.
  const prefix = `${root}.mail.${digestOf([JSON.stringify(manifest)]).slice(0, 12)}.`;
  const traits = { reliable: actor.links === "reliable", durable: actor.durable.length > 0 };
  const nats = await connectNats(settings.nats, IMPATIENT);
  const border = new NatsBorder(nats, { settings, manifest, prefix, graph, owners, mailBudgetMb, ...traits });
  const abort = (): void => void border.close();
  signal?.addEventListener("abort", abort);
  try {
    signal?.throwIfAborted();
    await claimDomain(nats, `${root}.domain`, (error) => border.onFailure(error));
    await border.open();
    return border;
  } catch (error) {
    await border.close();
    throw signal?.aborted ? signal.reason : error;
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}
