import { type Draft, writeDraft } from "../../draft.js";
import type { Graph } from "../../graph/graph.js";
import { nodeName } from "../../graph/names.js";
import { constantValues } from "../../model/constants.js";
import { createMachine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import type { Setup } from "../../model/setup.js";
import { type NamedState, type NamedValue, nameState, portName, valueText } from "../../model/states.js";
import { outputsOf } from "../../model/system.js";
import { loadProtocol } from "../definitions.js";
import type { Pinned } from "./options.js";
import type { ShardedSystem } from "./sharded-system.js";

/** The seed's draws become attributes, so that the saved graph gives the same system under any seed. */
function withDrawnConstants(protocol: Protocol, { graph, seed, constantSources }: Setup): Graph {
  const attributes = (on: "node" | "edge"): Graph["nodeAttributes"] => {
    const drawn = Object.entries(protocol[`${on}Constants`]).filter(([name]) => constantSources[name] === "seed");
    const columns = drawn.map(([name, spec]) => [name, constantValues(graph, on, name, spec, seed)]);
    return { ...graph[`${on}Attributes`], ...Object.fromEntries(columns) };
  };
  return { ...graph, nodeAttributes: attributes("node"), edgeAttributes: attributes("edge") };
}

function cellOf(value: NamedValue): string | number {
  return typeof value === "number" ? value : valueText(value);
}

/** Writes the final state: as DOT if the file's name says so, and otherwise as CSV. */
export async function writeState(
  draft: Draft,
  source: Pinned,
  { setup, state }: Pick<ShardedSystem, "setup" | "state">,
): Promise<void> {
  const protocol = await loadProtocol(source);
  const machine = createMachine(protocol, setup, state);
  const { graph, layout } = setup;
  const pointers = Object.entries(protocol.pointers);
  const columnsOf = (node: number): NamedState => {
    const slot = layout.slots[node];
    const columns = nameState(setup, slot, state);
    for (const [name, read] of pointers) columns[name] = portName(setup, slot, read(machine.view(slot)));
    return columns;
  };

  if (!/\.(dot|gv)$/i.test(draft.path)) {
    const { nodeTableText } = await import("../../graph/node-table.js");
    const header = [...Object.keys(protocol.fields), ...Object.keys(protocol.pointers)];
    const rowOf = (node: number): (string | number)[] => Object.values(columnsOf(node)).map(cellOf);
    return guarded(machine, () => writeDraft(draft, nodeTableText(graph, header, rowOf)));
  }

  const { dotText } = await import("../../graph/dot-text.js");
  const outputs = Object.entries(guarded(machine, () => outputsOf(machine)));
  const attributesOf = (node: number): Record<string, string | number> => {
    const name = nodeName(graph, node);
    const attributes: Record<string, string | number> = {};
    let label = name;
    for (const [column, value] of Object.entries(columnsOf(node))) {
      if (value === null) continue;
      attributes[column] = cellOf(value);
      if (column in protocol.fields) label += `\n${column} ${attributes[column]}`;
    }
    // A node that an output names, such as the leader, is marked with that output.
    const roles = outputs.filter(([, value]) => value === name).map(([role]) => role);
    attributes.label = [label, ...roles].join("\n");
    for (const role of roles) attributes[role] = "true";
    return roles.length > 0 ? { ...attributes, style: "filled", fillcolor: "gold" } : attributes;
  };
  guarded(machine, () => writeDraft(draft, dotText(withDrawnConstants(protocol, setup), attributesOf)));
}
