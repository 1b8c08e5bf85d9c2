import type { Graph } from "../../graph/graph.js";
import { adjacentShards, cutEdges, type Partition } from "../../graph/partition.js";
import { stateLength } from "../../model/cells.js";
import { countsMoves } from "../../model/choices.js";
import type { Protocol } from "../../model/protocol.js";
import { createSetup, type Setup, type SetupOptions } from "../../model/setup.js";
import { sharedPart } from "../../shared-memory.js";
import type { Missing } from "./reshape.js";

/** A system between runs: plain data, with everything large in shared memory. */
export interface ShardedSystem {
  readonly setup: Setup;
  readonly state: Int32Array;
  readonly moveCounts: Uint32Array;
  /** Shard `s` holds the slots from `bounds[s]` up to `bounds[s + 1]`. */
  readonly bounds: Int32Array;
  /** The edges between shards, as pairs of slots. */
  readonly cut: Int32Array;
  readonly adjacentShards: readonly (readonly [number, number])[];
  /** What faults have taken out of the graph, if anything. */
  readonly missing?: Missing;
}

/** A system whose state is still to be filled. */
export function createShardedSystem(
  protocol: Protocol,
  graph: Graph,
  partition: Partition,
  options: SetupOptions,
): ShardedSystem {
  const { layout, bounds } = partition;
  const setup = createSetup(protocol, graph, { params: options.params, seed: options.seed, layout });
  const cut = cutEdges(partition);
  return {
    setup,
    state: sharedPart(Int32Array, stateLength(setup)),
    moveCounts: countsMoves(protocol) ? sharedPart(Uint32Array, graph.nodes) : new Uint32Array(0),
    bounds,
    cut,
    adjacentShards: adjacentShards(bounds, cut),
  };
}
