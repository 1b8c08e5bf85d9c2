import { CoppiceError } from "../../errors.js";
import { buildGraph } from "../../graph/build.js";
import { degreeOf, type Graph } from "../../graph/graph.js";
import { portTo } from "../../graph/layout.js";
import { NameIndex, nodeName, quoted, quotedName } from "../../graph/names.js";
import { distancesFrom } from "../../graph/search.js";
import { checkKnown } from "../../known-options.js";
import { firstCell } from "../../model/cells.js";
import { constantValues } from "../../model/constants.js";
import { cellOf, highOf, lengthOf, lowOf, NO_PORT, numberAt, putNumber } from "../../model/fields.js";
import type { ConstantSpec, Protocol } from "../../model/protocol.js";
import { zeroSlot } from "../../model/starts.js";
import { sharedCopy } from "../../shared-memory.js";
import type { Fault } from "./options.js";
import type { World } from "./world.js";

export type Edit = Exclude<Fault, { kind: "corrupt" }>;

export interface EditedGraph {
  readonly graph: Graph;
  /** Each old node's new index, or -1. */
  readonly moved: Int32Array;
  /** The nodes whose neighbours changed. */
  readonly hit: readonly number[];
}

/** An edit in the old graph's numbering, where a new leaf is one past the end. */
interface Change {
  readonly cut?: readonly [number, number];
  readonly joined?: readonly [number, number];
  readonly removed?: number;
  readonly added?: string;
}

function changeOf(
  graph: Graph,
  edit: Edit,
  find: (name: string | number) => number,
  taken: (name: string) => boolean,
): Change {
  const { nodes, offsets, targets } = graph;
  if (edit.kind === "add-leaf") {
    let number = nodes;
    while (taken(String(number))) number++;
    const added = String(edit.name ?? number);
    if (taken(added)) throw new CoppiceError("USAGE", `there is already a node ${quoted(added)}`);
    return { added, joined: [nodes, find(edit.parent)] };
  }
  const node = find(edit.node);
  if (edit.kind === "remove-leaf") {
    if (degreeOf(graph, node) === 1) return { removed: node, cut: [node, targets[offsets[node]]] };
    throw new CoppiceError("USAGE", `node ${quotedName(graph, node)} is not a leaf`);
  }
  const parent = find(edit.parent);
  const distances = distancesFrom(graph, [parent]);
  const toward = targets.subarray(offsets[node], offsets[node + 1]).find((other) => distances[other] < distances[node]);
  if (toward !== undefined && toward !== parent) return { cut: [node, toward], joined: [node, parent] };
  throw new CoppiceError(
    "USAGE",
    `node ${quotedName(graph, node)} cannot move to ${quotedName(graph, parent)}: they must be joined by a path of two edges or more`,
  );
}

/** The graph after the edit. Constants become attributes, so that every node and edge keeps its own. */
export function editGraph(
  protocol: Protocol,
  { setup: { graph, seed } }: World,
  edit: Edit,
  find: (name: string | number) => number,
): EditedGraph {
  const { nodes, offsets, targets } = graph;
  const oldNames = new NameIndex();
  for (let node = 0; node < nodes; node++) oldNames.intern(nodeName(graph, node));
  const { cut, joined, removed, added } = changeOf(graph, edit, find, (name) => oldNames.find(name) >= 0);

  const names = new NameIndex();
  const moved = new Int32Array(nodes + 1).fill(-1);
  for (let node = 0; node < nodes; node++) if (node !== removed) moved[node] = names.intern(nodeName(graph, node));
  if (added !== undefined) moved[nodes] = names.intern(added);

  // `origins` holds where each edge was in `targets`; a moved edge keeps its constants.
  const [from, to, origins]: number[][] = [[], [], []];
  const keep = (one: number, other: number, origin: number): void => {
    from.push(moved[one]);
    to.push(moved[other]);
    origins.push(origin);
  };
  let cutAt = -1;
  for (let node = 0; node < nodes; node++) {
    for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) {
      if (cut?.includes(node) && cut.includes(targets[edge])) cutAt = edge;
      else if (node < targets[edge]) keep(node, targets[edge], edge);
    }
  }
  if (joined) keep(...joined, cutAt);

  const table = names.table();
  const shape = {
    nodes: names.count,
    from,
    to,
    names: table && { bytes: sharedCopy(Uint8Array, table.bytes), offsets: sharedCopy(Uint32Array, table.offsets) },
  };
  const given = (edit.kind === "add-leaf" && edit.constants) || {};
  checkKnown("constants", given, Object.keys({ ...protocol.nodeConstants, ...protocol.edgeConstants }));
  const carried = (on: "node" | "edge", places: readonly number[]): Record<string, number[]> =>
    Object.fromEntries(
      Object.entries(protocol[`${on}Constants`]).map(([name, spec]) => {
        const values = constantValues(graph, on, name, spec, seed);
        return [name, places.map((place) => values[place] ?? given[name] ?? constantOfNew(name, spec, values))];
      }),
    );
  const survivors = Array.from(moved.keys()).filter((node) => moved[node] >= 0);
  return {
    graph: buildGraph({
      ...shape,
      nodeAttributes: carried("node", survivors),
      edgeAttributes: carried("edge", origins),
    }),
    moved,
    hit: [...new Set([...(cut ?? []), ...(joined ?? [])])].map((node) => moved[node]).filter((node) => node >= 0),
  };
}

function constantOfNew(name: string, spec: ConstantSpec, others: Float64Array): number {
  if (spec.unique) return others.reduce((most, value) => Math.max(most, value)) + 1;
  const value = spec.missing ?? spec.default;
  if (typeof value === "number") return value;
  throw new CoppiceError("USAGE", `the new leaf needs a value for ${name}: give it in constants`);
}

/** Keeps each state as far as the new domains allow. A pointer to a node that is no longer a neighbour becomes null. */
export function carryStates(before: World, after: World, moved: Int32Array): void {
  const { setup, state } = after;
  const { layout } = setup;
  const old = before.setup.layout;
  for (let slot = 0; slot < layout.nodes; slot++) zeroSlot(setup, state, slot);
  for (let was = 0; was < old.nodes; was++) {
    if (moved[old.order[was]] < 0) continue;
    const slot = layout.slots[moved[old.order[was]]];
    const [from, to, degree] = [firstCell(before.setup, was), firstCell(setup, slot), degreeOf(layout, slot)];
    const portNow = (port: number): number => {
      const target = port === NO_PORT ? -1 : moved[old.order[old.targets[old.offsets[was] + port]]];
      return target < 0 ? NO_PORT : portTo(layout, slot, layout.slots[target]);
    };
    if (after.moveCounts.length > 0) after.moveCounts[slot] = before.moveCounts[was];
    for (const [index, field] of setup.fields.entries()) {
      const earlier = before.setup.fields[index];
      let length = lengthOf(earlier, degreeOf(old, was), before.state, from);
      if (field.shape === "list") length = state[to + field.offset] = Math.min(length, field.maxLength);
      for (let nth = 0; nth < length; nth++) {
        const place = field.shape === "ports" ? portNow(nth) : nth;
        const had = numberAt(field, before.state, from + cellOf(before.setup, earlier, nth));
        const value = field.kind === "pointer" ? portNow(had) : had;
        const kept = Math.min(Math.max(value, lowOf(setup, field, degree)), highOf(setup, field, degree));
        if (place !== NO_PORT) putNumber(field, state, to + cellOf(setup, field, place), kept);
      }
    }
  }
}
