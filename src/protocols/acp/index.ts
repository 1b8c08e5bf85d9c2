import { type Graph, type GraphSource, loadGraph } from "../../graph/index.js";
import type { DefinedActor } from "../../model/actor.js";
import type { AcpConfig, FixedTreeOptions } from "./config.js";
import type { AcpState, AcpTypes } from "./state.js";

export type { AcpEvent } from "./events.js";
export type { AcpInput } from "./inputs.js";
export type { QueuePolicy } from "./policies.js";
export type { FixedTreeOptions };

export interface FixedTreeAcp {
  /** The tree, for the host: a random one would differ if it were generated again. */
  readonly graph: Graph;
  readonly actor: DefinedActor<AcpState, AcpTypes>;
  readonly config: AcpConfig;
  /** A node's prefix label: the child indices on the way down from the first node. */
  labelOf(node: number): number[];
}

/** ACP floor control on a fixed tree, as an actor and its configuration. */
export async function acpOnTree(source: GraphSource, options: FixedTreeOptions = {}): Promise<FixedTreeAcp> {
  const [{ acp }, { fixedTreeConfig, fixedTreeOptionNames }, { labelOf }, { checkKnown }] = await Promise.all([
    import("./actor.js"),
    import("./config.js"),
    import("./labels.js"),
    import("../../known-options.js"),
  ]);
  checkKnown("acpOnTree", options, fixedTreeOptionNames);
  const graph = await loadGraph(source);
  const config = fixedTreeConfig(graph, options);
  return { graph, actor: acp, config, labelOf: (node: number): number[] => labelOf(config.tree, node) };
}
