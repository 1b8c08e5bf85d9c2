import { slotOf } from "../../graph/graph.js";
import { nodeName } from "../../graph/names.js";
import { noSuchPort } from "../move-checks.js";
import type { ActorSetup } from "./setup.js";
import type { SystemFault } from "./steps.js";

/** A node has gained or lost a neighbour. */
export interface LinkChange {
  readonly node: number;
  readonly peer: number;
  readonly up: boolean;
}

type Constants = Readonly<Record<string, number>>;

type Neighbors = Int32Array | readonly number[];

const NONE = new Int32Array(0);
const HUB_DEGREE = 64;

function pairKey(one: number, other: number): string {
  return one < other ? `${one} ${other}` : `${other} ${one}`;
}

function missingConstant(on: string, name: string, known: object): never {
  throw new RangeError(`there is no ${on} constant ${name} (there are: ${Object.keys(known).join(", ") || "none"})`);
}

/** The graph as it is now: its edges come and go, and partitions split it. Spawned actors have no neighbours. */
export class Topology {
  /** By node, once the graph has changed: 0 if its neighbours are the graph's. */
  private changes: Int32Array | undefined = undefined;
  private readonly onChange: (() => void) | undefined;
  /** Each node's edges, where they differ from the graph's. */
  private readonly edges = new Map<number, Int32Array>();
  /** The present neighbours of hubs, and of the node that was last asked about. Others' are quick to find again. */
  private readonly ofHubs = new Map<number, Neighbors>();
  private last = { id: -1, neighbors: NONE as Neighbors };
  private readonly absent = new Set<number>();
  private readonly added = new Map<string, Constants>();
  private readonly removed = new Set<string>();
  private readonly sides = new Map<number, number>();
  private lastSide = 0;

  constructor(
    private readonly setup: ActorSetup,
    onChange?: () => void,
  ) {
    this.onChange = onChange;
  }

  nameOf(id: number): string {
    return id < this.setup.graph.nodes ? nodeName(this.setup.graph, id) : String(id);
  }

  isEdited(id: number): boolean {
    return this.changes !== undefined && this.changes[id] > 0;
  }

  /** In node order. */
  neighborsOf(id: number): Neighbors {
    if (!this.isEdited(id)) return this.edgesOf(id);
    if (this.last.id === id) return this.last.neighbors;
    const neighbors = this.ofHubs.get(id) ?? (this.absent.has(id) ? NONE : this.presentEnds(id));
    if (neighbors.length > HUB_DEGREE) this.ofHubs.set(id, neighbors);
    this.last = { id, neighbors };
    return neighbors;
  }

  neighbor(id: number, port: number): number {
    const neighbor: number | undefined = this.neighborsOf(id)[port];
    return typeof port === "number" && neighbor !== undefined ? neighbor : noSuchPort(port);
  }

  constant(name: string, id: number): number {
    const { nodeConstants } = this.setup;
    if (!Object.hasOwn(nodeConstants, name)) missingConstant("node", name, nodeConstants);
    if (id >= nodeConstants[name].length) throw new RangeError("a spawned actor has no node, and so no constants");
    return nodeConstants[name][id];
  }

  edgeConstant(name: string, id: number, peer: number): number {
    const { graph, edgeConstants } = this.setup;
    if (!Object.hasOwn(edgeConstants, name)) missingConstant("edge", name, edgeConstants);
    const given = this.added.size > 0 ? this.added.get(pairKey(id, peer))?.[name] : undefined;
    const value: number | undefined = given ?? edgeConstants[name][slotOf(graph, id, peer)];
    if (value === undefined) throw new RangeError(`the edge to ${this.nameOf(peer)} was added without a ${name}`);
    return value;
  }

  /** Whether mail can pass: no partition lies between the two, and no edge between them has been removed. */
  connects(from: number, to: number): boolean {
    if (this.sides.size > 0 && this.sides.get(from) !== this.sides.get(to)) return false;
    return this.removed.size === 0 || !this.removed.has(pairKey(from, to));
  }

  /** Carries out a fault's effect on the graph, and returns what it means for the nodes that were there throughout. */
  apply(fault: SystemFault): LinkChange[] {
    if (fault.kind === "add-edge") return this.setEdge(fault.node, fault.peer, fault.constants ?? {});
    if (fault.kind === "remove-edge") return this.setEdge(fault.node, fault.peer, undefined);
    if (fault.kind === "leave" || fault.kind === "join") return this.setPresent(fault.node, fault.kind === "join");
    if (fault.kind === "heal") this.sides.clear();
    if (fault.kind === "partition") {
      this.lastSide++;
      for (const id of fault.nodes) this.sides.set(id, this.lastSide);
    }
    return [];
  }

  private edgesOf(id: number): Int32Array {
    const { nodes, offsets, targets } = this.setup.graph;
    return this.edges.get(id) ?? (id < nodes ? targets.subarray(offsets[id], offsets[id + 1]) : NONE);
  }

  /** Without `constants`, it removes the edge. */
  private setEdge(one: number, other: number, constants: Constants | undefined): LinkChange[] {
    const key = pairKey(one, other);
    const up = constants !== undefined;
    if (this.edgesOf(one).includes(other) === up) return [];
    if (up) this.added.set(key, { ...this.added.get(key), ...constants });
    this.removed[up ? "delete" : "add"](key);
    const changes = [one, other].sort((a, b) => a - b).map((node) => ({ node, peer: one + other - node, up }));
    for (const { node, peer } of changes) {
      const before = this.edgesOf(node);
      this.edges.set(node, up ? Int32Array.from([...before, peer]).sort() : before.filter((end) => end !== peer));
      this.noteChange(node, 0);
    }
    return this.absent.has(one) || this.absent.has(other) ? [] : changes;
  }

  private setPresent(id: number, up: boolean): LinkChange[] {
    if (this.absent.has(id) !== up) return [];
    this.absent[up ? "delete" : "add"](id);
    for (const node of [id, ...this.edgesOf(id)]) this.noteChange(node, up ? -1 : 1);
    return this.presentEnds(id).map((node) => ({ node, peer: id, up }));
  }

  private presentEnds(id: number): number[] {
    const present: number[] = [];
    for (const end of this.edgesOf(id)) if (!this.absent.has(end)) present.push(end);
    return present;
  }

  /** It counts the absent among a node and its neighbours, unless the node's edges have changed. */
  private noteChange(id: number, change: number): void {
    this.changes ??= new Int32Array(this.setup.graph.nodes);
    this.changes[id] = this.edges.has(id) ? 1 : this.changes[id] + change;
    this.ofHubs.delete(id);
    this.last.id = -1;
    this.onChange?.();
  }
}
