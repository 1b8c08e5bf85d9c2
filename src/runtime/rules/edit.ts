import { CoppiceError } from "../../errors.js";
import { buildGraph } from "../../graph/build.js";
import { degreeOf, edgeCount, type Graph } from "../../graph/graph.js";
import { portTo } from "../../graph/layout.js";
import { NameIndex, nodeLookup, nodeName } from "../../graph/names.js";
import { checkKnown } from "../../known-options.js";
import { cellCount, copyCells, firstCell } from "../../model/cells.js";
import { constantValues } from "../../model/constants.js";
import { cellOf, type Domains, highOf, lengthOf, lowOf, NO_PORT, numberAt, putNumber } from "../../model/fields.js";
import type { ConstantSpec, Protocol } from "../../model/protocol.js";
import { needsFinishing, zeroSlot } from "../../model/starts.js";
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

  const { moved, names, find } = renumber(graph, removed, [...added.keys()], before.indexOf);
  const hit = new Set(Array.from(added.keys(), find));
  const edges = edgeCount(graph) - cut.size;
  const [from, to] = [new Int32Array(edges + joined.length), new Int32Array(edges + joined.length)];
  const kept = new Int32Array(edges);
  const isCut = new Uint8Array(targets.length);
  for (const edge of cut) isCut[edge] = 1;
  for (let node = 0, at = 0; node < nodes; node++) {
    for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) {
      if (isCut[edge]) hit.add(moved[node]).add(moved[targets[edge]]);
      else if (node < targets[edge]) {
        from[at] = moved[node];
        to[at] = moved[targets[edge]];
        kept[at++] = edge;
      }
    }
  }
  for (const [nth, { ends }] of joined.entries()) {
    const [one, other] = ends.map(find);
    from[edges + nth] = one;
    to[edges + nth] = other;
    hit.add(one).add(other);
  }
  hit.delete(-1);

  const carried = (on: "node" | "edge", old: () => Int32Array, fresh: readonly Constants[]): Record<string, number[]> =>
    Object.fromEntries(
      columns[on].map(([name, values]) => {
        const away = on === "node" ? Array.from(missing.nodes.values(), (constants) => constants[name]) : [];
        const spec = protocol[`${on}Constants`][name];
        const given = fresh.map((constants) => constants[name] ?? constantOfNew(on, name, spec, [...values, ...away]));
        return [name, Array.from(old(), (at) => values[at]).concat(given)];
      }),
    );
  const staying = (): Int32Array => moved.map((_, node) => node).filter((node) => moved[node] >= 0);
  const edgeConstants = joined.map(({ constants }) => constants);
  const edited = buildGraph({
    nodes: nodes - removed.size + added.size,
    from,
    to,
    names,
    nodeAttributes: carried("node", staying, [...added.values()]),
    edgeAttributes: carried("edge", () => kept, edgeConstants),
  });
  return { graph: edited, moved, hit: [...hit], missing };
}

/** The nodes that stay keep their order, and new ones follow. `find` gives a name's new index. */
function renumber(
  graph: Graph,
  removed: ReadonlySet<number>,
  added: readonly string[],
  indexOf: (name: string) => number,
): Pick<Graph, "names"> & { moved: Int32Array; find(name: string): number } {
  const moved = new Int32Array(graph.nodes);
  if (removed.size + added.length === 0)
    return { moved: moved.map((_, node) => node), names: graph.names, find: indexOf };
  const index = new NameIndex();
  for (let node = 0; node < graph.nodes; node++)
    moved[node] = removed.has(node) ? -1 : index.intern(nodeName(graph, node));
  for (const name of added) index.intern(name);
  return { moved, names: index.table(), find: (name) => index.find(name) };
}

/** Whether cells mean the same in both, at each degree that both have. */
function haveSameDomains(one: Domains, other: Domains): boolean {
  const agree = (bounds: Int32Array, others: Int32Array): boolean =>
    bounds.every((bound, at) => bound === (others[at] ?? bound));
  return !needsFinishing(one) && agree(one.lows, other.lows) && agree(one.highs, other.highs);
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
export function carryStates(before: ShardedSystem, after: ShardedSystem, { moved, hit }: EditedGraph): void {
  const { setup, state } = after;
  const { layout } = setup;
  const old = before.setup.layout;
  const isKept = new Uint8Array(layout.nodes).fill(haveSameDomains(before.setup, setup) ? 1 : 0);
  for (const node of hit) isKept[layout.slots[node]] = 0;
  for (let slot = 0; slot < layout.nodes; slot++) if (!isKept[slot]) zeroSlot(setup, state, slot);
  for (let was = 0; was < old.nodes; was++) {
    if (moved[old.order[was]] < 0) continue;
    const slot = layout.slots[moved[old.order[was]]];
    const from = firstCell(before.setup, was);
    const to = firstCell(setup, slot);
    if (after.moveCounts.length > 0) after.moveCounts[slot] = before.moveCounts[was];
    if (isKept[slot]) {
      copyCells(before.state, from, state, to, cellCount(setup, slot));
      continue;
    }
    const degree = degreeOf(layout, slot);
    const portNow = (port: number): number => {
      const target = port === NO_PORT ? -1 : moved[old.order[old.targets[old.offsets[was] + port]]];
      return target < 0 ? NO_PORT : portTo(layout, slot, layout.slots[target]);
    };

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
