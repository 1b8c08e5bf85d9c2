import { CoppiceError } from "../../errors.js";
import { buildGraph } from "../../graph/build.js";
import { degreeOf, type Graph } from "../../graph/graph.js";
import { portTo } from "../../graph/layout.js";
import { NameIndex, nodeLookup, nodeName } from "../../graph/names.js";
import { checkKnown } from "../../known-options.js";
import { firstCell } from "../../model/cells.js";
import { constantValues } from "../../model/constants.js";
import { cellOf, highOf, lengthOf, lowOf, NO_PORT, numberAt, putNumber } from "../../model/fields.js";
import type { ConstantSpec, Protocol } from "../../model/protocol.js";
import { zeroSlot } from "../../model/starts.js";
import { sharedCopy } from "../../shared-memory.js";
import { type Constants, changeOf, type Edit, type Missing, NOTHING_MISSING } from "./reshape.js";
import type { ShardedSystem } from "./sharded-system.js";

export interface EditedGraph {
  readonly graph: Graph;
  /** Each old node's new index, or -1. */
  readonly moved: Int32Array;
  /** The nodes whose neighbours changed. */
  readonly hit: readonly number[];
  readonly missing: Missing;
}

/** The graph after the edit. Constants become attributes, so that every node and edge keeps its own. */
export function editGraph(protocol: Protocol, sharded: ShardedSystem, edit: Edit): EditedGraph {
  const { graph, seed } = sharded.setup;
  const { nodes, offsets, targets } = graph;
  const columnsOn = (on: "node" | "edge"): (readonly [string, Float64Array])[] =>
    Object.entries(protocol[`${on}Constants`]).map(([name, spec]) => [
      name,
      constantValues(graph, on, name, spec, seed),
    ]);
  const columns = { node: columnsOn("node"), edge: columnsOn("edge") };
  const constantsOf = (on: "node" | "edge", at: number): Constants =>
    Object.fromEntries(columns[on].map(([name, values]) => [name, values[at]]));
  const known = [...(edit.kind === "add-leaf" ? columns.node : []), ...columns.edge].map(([name]) => name);
  checkKnown("constants", ("constants" in edit && edit.constants) || {}, known);
  const before = { graph, missing: sharded.missing ?? NOTHING_MISSING, indexOf: nodeLookup(graph), constantsOf };
  const { removed, cut, added, joined, missing } = changeOf(before, edit);
  if (removed.size === nodes) throw new CoppiceError("USAGE", "that would leave no node");

  const names = new NameIndex();
  const moved = new Int32Array(nodes).map((_, node) => (removed.has(node) ? -1 : names.intern(nodeName(graph, node))));
  const hit = new Set(Array.from(added.keys(), (name) => names.intern(name)));
  const [from, to, kept]: number[][] = [[], [], []];
  for (let node = 0; node < nodes; node++) {
    for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) {
      if (cut.has(edge)) hit.add(moved[node]).add(moved[targets[edge]]);
      else if (node < targets[edge]) {
        from.push(moved[node]);
        to.push(moved[targets[edge]]);
        kept.push(edge);
      }
    }
  }
  for (const { ends } of joined) {
    const [one, other] = ends.map((name) => names.find(name));
    from.push(one);
    to.push(other);
    hit.add(one).add(other);
  }
  hit.delete(-1);

  const carried = (
    on: "node" | "edge",
    old: readonly number[],
    fresh: readonly Constants[],
  ): Record<string, number[]> =>
    Object.fromEntries(
      columns[on].map(([name, values]) => {
        const away = on === "node" ? Array.from(missing.nodes.values(), (constants) => constants[name]) : [];
        const spec = protocol[`${on}Constants`][name];
        const given = fresh.map((constants) => constants[name] ?? constantOfNew(on, name, spec, [...values, ...away]));
        return [name, old.map((at) => values[at]).concat(given)];
      }),
    );
  const table = names.table();
  const edited = buildGraph({
    nodes: names.count,
    from,
    to,
    names: table && { bytes: sharedCopy(Uint8Array, table.bytes), offsets: sharedCopy(Uint32Array, table.offsets) },
    nodeAttributes: carried(
      "node",
      [...moved.keys()].filter((node) => moved[node] >= 0),
      [...added.values()],
    ),
    edgeAttributes: carried(
      "edge",
      kept,
      joined.map(({ constants }) => constants),
    ),
  });
  return { graph: edited, moved, hit: [...hit], missing };
}

function constantOfNew(on: "node" | "edge", name: string, spec: ConstantSpec, others: readonly number[]): number {
  if (spec.unique) return others.reduce((most, value) => Math.max(most, value)) + 1;
  const value = spec.missing ?? spec.default;
  if (typeof value === "number") return value;
  throw new CoppiceError(
    "USAGE",
    `the new ${on === "node" ? "leaf" : on} needs a value for ${name}: give it in constants`,
  );
}

/** Keeps each state as far as the new domains allow. A pointer to a node that is no longer a neighbour becomes null. */
export function carryStates(before: ShardedSystem, after: ShardedSystem, moved: Int32Array): void {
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
