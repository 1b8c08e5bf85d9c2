import { buildGraph } from "../../graph/build.js";
import { Malformed } from "../../graph/malformed.js";
import { NameIndex, quoted } from "../../graph/names.js";
import type { Protocol } from "../../model/protocol.js";
import { ReferenceMachine } from "../../model/reference.js";
import { checkGraph, createSetup } from "../../model/setup.js";
import { storeState } from "../../model/states.js";
import type { Snapshot } from "./format.js";

/** A system rebuilt from a trace. Each node is in the slot of its own index. */
export interface Restored {
  readonly machine: ReferenceMachine;
  readonly indexOf: (name: string) => number;
}

export function restore(protocol: Protocol, seed: number, snapshot: Snapshot): Restored {
  const { nodes, edges, arrows, nodeConstants, edgeConstants } = snapshot.graph;
  const names = new NameIndex();
  for (const [index, name] of nodes.entries()) {
    if (names.intern(name) !== index) throw new Malformed(`its graph names ${quoted(name)} twice`);
  }
  if (edges.some(([one, other]) => Math.max(one, other) >= nodes.length))
    throw new Malformed("an edge ends at no node");
  const sized = (columns: Readonly<Record<string, readonly unknown[]>>, length: number): boolean =>
    Object.values(columns).every((column) => column.length === length);
  if (
    !sized(nodeConstants, nodes.length) ||
    !sized(edgeConstants, edges.length) ||
    (snapshot.moveCounts ?? nodes).length !== nodes.length
  ) {
    throw new Malformed("its constants or move counts do not fit its graph");
  }
  const undirected = buildGraph({
    nodes: nodes.length,
    from: edges.map(([one]) => one),
    to: edges.map(([, other]) => other),
    names: names.table(),
    nodeAttributes: nodeConstants,
    edgeAttributes: edgeConstants,
  });
  const graph = { ...undirected, arrows };
  checkGraph(protocol, graph);
  const machine = new ReferenceMachine(protocol, createSetup(protocol, graph, { params: snapshot.params, seed }));
  if (protocol.randomized) machine.moveCounts.set(snapshot.moveCounts ?? []);
  const restored = { machine, indexOf: (name: string): number => names.find(name) };
  const named: Record<string, unknown> = {};
  for (const [node, name] of nodes.entries()) {
    for (const field in protocol.fields) named[field] = snapshot.state[field]?.[node];
    setState(restored, name, named);
  }
  return restored;
}

export function nodeOf({ indexOf }: Restored, name: string): number {
  const node = indexOf(name);
  if (node < 0) throw new Malformed(`the graph has no node ${quoted(name)}`);
  return node;
}

export function setState(restored: Restored, name: string, named: Readonly<Record<string, unknown>>): void {
  const { protocol, setup, state } = restored.machine;
  const problem = storeState(protocol, setup, restored.indexOf, nodeOf(restored, name), named, state);
  if (problem) throw new Malformed(`node ${quoted(name)}: ${problem}`);
}
