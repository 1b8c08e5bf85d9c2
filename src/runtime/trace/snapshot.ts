import { Malformed } from "../../graph/malformed.js";
import { type NameIndex, quotedName } from "../../graph/names.js";
import { createMachine, type Machine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import { ReferenceMachine } from "../../model/reference.js";
import { checkGraph, createSetup } from "../../model/setup.js";
import { storeState } from "../../model/states.js";
import type { Snapshot } from "./format.js";
import { restoreGraph } from "./graph-reader.js";

/** A system rebuilt from a trace. Each node is in the slot of its own index. */
export interface Restored {
  readonly machine: ReferenceMachine;
  /** A fast machine on the same state. */
  readonly compiled: Machine;
  readonly names: NameIndex;
  readonly indexOf: (name: string) => number;
}

export function restore(protocol: Protocol, seed: number, snapshot: Snapshot): Restored {
  const { nodes } = snapshot.graph;
  const { graph, names } = restoreGraph(snapshot.graph);
  if ((snapshot.moveCounts ?? nodes).length !== nodes.length)
    throw new Malformed("its move counts do not fit its graph");
  checkGraph(protocol, graph);
  if ((snapshot.faulty ?? nodes).length !== nodes.length) throw new Malformed("its faulty nodes do not fit its graph");
  const faulty = snapshot.faulty && Uint8Array.from(snapshot.faulty);
  const machine = new ReferenceMachine(protocol, {
    ...createSetup(protocol, graph, { params: snapshot.params, seed }),
    faulty,
  });
  if (machine.moveCounts.length > 0) machine.moveCounts.set(snapshot.moveCounts ?? []);
  const restored = {
    machine,
    compiled: createMachine(protocol, machine.setup, machine.state, machine.moveCounts),
    names,
    indexOf: (name: string): number => names.find(name),
  };
  const named: Record<string, unknown> = {};
  for (let node = 0; node < nodes.length; node++) {
    for (const field in protocol.fields) named[field] = snapshot.state[field]?.[node];
    setState(restored, node, named);
  }
  return restored;
}

export function setState(restored: Restored, node: number, named: Readonly<Record<string, unknown>>): void {
  const { setup, state } = restored.machine;
  const problem = storeState(setup, restored.indexOf, node, named, state);
  if (problem) throw new Malformed(`node ${quotedName(setup.graph, node)}: ${problem}`);
}
