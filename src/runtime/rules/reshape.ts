// Works out what a fault does to the graph, and remembers what it takes away so that a later one can bring it back.

import { usage } from "../../errors.js";
import { degreeOf, type Graph, slotOf } from "../../graph/graph.js";
import { findNode, nodeName, quoted, quotedName } from "../../graph/names.js";
import { distancesFrom } from "../../graph/search.js";
import type { Fault } from "./fault-kinds.js";

export type Constants = Readonly<Record<string, number>>;

export interface NamedEdge {
  readonly ends: readonly [string, string];
  readonly constants: Constants;
  /** Whether it was removed itself, and not just along with an end or by a partition. */
  readonly isRemoved?: boolean;
}

/** What faults have taken out of the graph. */
export interface Missing {
  readonly nodes: ReadonlyMap<string, Constants>;
  readonly edges: readonly NamedEdge[];
  /** One side of each partition. */
  readonly sides: readonly ReadonlySet<string>[];
}

export const NOTHING_MISSING: Missing = { nodes: new Map(), edges: [], sides: [] };

/** Nodes are indices in the old graph, and edges are places in its `targets`, from their earlier end. */
export interface Change {
  readonly removed: ReadonlySet<number>;
  readonly cut: ReadonlySet<number>;
  readonly added: ReadonlyMap<string, Constants>;
  readonly joined: readonly NamedEdge[];
  readonly missing: Missing;
}

/** The graph before the fault. */
export interface Before {
  readonly graph: Graph;
  readonly missing: Missing;
  /** -1 for a name that it does not have. */
  indexOf(name: string): number;
  constantsOf(on: "node" | "edge", at: number): Constants;
}

type Name = string | number;
export type Edit = Exclude<Fault, { kind: "corrupt" }>;

const NO_CHANGE = { removed: new Set<number>(), cut: new Set<number>(), added: new Map(), joined: [] };

/** The edge's place, or -1. */
function edgeBetween(graph: Graph, one: number, other: number): number {
  return one < 0 || other < 0 ? -1 : slotOf(graph, Math.min(one, other), Math.max(one, other));
}

function treeChange(before: Before, edit: Extract<Edit, { node: Name } | { parent: Name }>): Change {
  const { graph, missing } = before;
  const { nodes, offsets, targets } = graph;
  if (edit.kind === "add-leaf") {
    const isTaken = (name: string): boolean => before.indexOf(name) >= 0 || missing.nodes.has(name);
    let number = nodes;
    while (isTaken(String(number))) number++;
    const { name = number, constants = {} } = edit;
    if (isTaken(String(name))) usage(`there is already a node ${quoted(String(name))}`);
    const ends = [String(name), nodeName(graph, findNode(before.indexOf, edit.parent))] as const;
    return { ...NO_CHANGE, added: new Map([[ends[0], constants]]), joined: [{ ends, constants }], missing };
  }
  const node = findNode(before.indexOf, edit.node);
  if (edit.kind === "remove-leaf") {
    if (degreeOf(graph, node) !== 1) usage(`node ${quotedName(graph, node)} is not a leaf`);
    const cut = new Set([edgeBetween(graph, node, targets[offsets[node]])]);
    const edges = missing.edges.filter(({ ends }) => !ends.includes(nodeName(graph, node)));
    return { ...NO_CHANGE, removed: new Set([node]), cut, missing: { ...missing, edges } };
  }
  const parent = findNode(before.indexOf, edit.parent);
  const distances = distancesFrom(graph, [parent]);
  const toward = targets.subarray(offsets[node], offsets[node + 1]).find((other) => distances[other] < distances[node]);
  if (toward === undefined || toward === parent) {
    const move = `node ${quotedName(graph, node)} cannot move to ${quotedName(graph, parent)}`;
    usage(`${move}: they must be joined by a path of two edges or more`);
  }
  const edge = edgeBetween(graph, node, toward);
  const ends = [nodeName(graph, node), nodeName(graph, parent)] as const;
  const edges = missing.edges.filter((away) => !ends.every((end) => away.ends.includes(end)));
  const joined = [{ ends, constants: before.constantsOf("edge", edge) }];
  return { ...NO_CHANGE, cut: new Set([edge]), joined, missing: { ...missing, edges } };
}

/** `fault` names its nodes, if it takes any. */
export function changeOf(before: Before, fault: Edit): Change {
  if (fault.kind === "add-leaf" || fault.kind === "remove-leaf" || fault.kind === "move-subtree")
    return treeChange(before, fault);
  const { graph, missing, indexOf } = before;
  const { kind } = fault;
  const names = kind === "heal" ? [] : (fault.nodes ?? []).map(String);
  for (const name of names) if (!missing.nodes.has(name)) findNode(before.indexOf, name);
  const nodes = new Map(missing.nodes);
  const edges = [...missing.edges];
  const sides = kind === "heal" ? [] : kind === "partition" ? [...missing.sides, new Set(names)] : missing.sides;
  const removed = new Set(kind === "leave" ? names.map((name) => findNode(before.indexOf, name)) : []);
  const added = new Map<string, Constants>();
  for (const node of removed) nodes.set(nodeName(graph, node), before.constantsOf("node", node));
  for (const name of kind === "join" ? new Set(names) : []) {
    added.set(name, nodes.get(name) ?? usage(`node ${quoted(name)} has not left`));
    nodes.delete(name);
  }

  const isEdge = kind === "add-edge" || kind === "remove-edge";
  const target = isEdge ? edgeBetween(graph, indexOf(names[0]), indexOf(names[1])) : -1;
  if (isEdge) {
    const at = edges.findIndex(({ ends }) => names.every((name) => ends.includes(name)));
    const isRemoved = kind === "remove-edge";
    if ((target >= 0 || (at >= 0 && !edges[at].isRemoved)) !== isRemoved)
      usage(`there is ${isRemoved ? "no" : "already an"} edge between ${names.map(quoted).join(" and ")}`);
    const constants = { ...edges[at]?.constants, ...fault.constants };
    if (target < 0) edges[at < 0 ? edges.length : at] = { ends: [names[0], names[1]], constants, isRemoved };
  }
  const isWhole = ({ ends: [one, other], isRemoved }: Omit<NamedEdge, "constants">): boolean =>
    !(isRemoved || nodes.has(one) || nodes.has(other) || sides.some((side) => side.has(one) !== side.has(other)));

  // Only an edge at a node that the fault names can go.
  const cut = new Set<number>();
  for (const node of names.map(indexOf).filter((index) => index >= 0)) {
    for (let at = graph.offsets[node]; at < graph.offsets[node + 1]; at++) {
      const other = graph.targets[at];
      const ends = [nodeName(graph, node), nodeName(graph, other)] as const;
      const edge = node < other ? at : edgeBetween(graph, node, other);
      const isRemoved = edge === target;
      if (cut.has(edge) || isWhole({ ends, isRemoved })) continue;
      cut.add(edge);
      edges.push({ ends, constants: before.constantsOf("edge", edge), isRemoved });
    }
  }
  const away = edges.filter((edge) => !isWhole(edge));
  return { removed, cut, added, joined: edges.filter(isWhole), missing: { nodes, edges: away, sides } };
}
