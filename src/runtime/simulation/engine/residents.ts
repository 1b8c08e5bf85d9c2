import type { DefinedActor } from "../../../model/actor.js";
import { familyOf } from "../../../model/actors/setup.js";
import { ENDED_STATE, hasEnded } from "../../../model/actors/simulated-exchanges.js";
import { SlotRows } from "./slot-rows.js";
import { StateTable } from "./state-table.js";

// What an actor is doing. From `DOWN` on, it takes no mail.
export const UP = 0;
export const PAUSED = 1;
/** Spawned, and yet to start. */
export const NEW = 2;
export const DOWN = 3;
export const GONE = 4;
export const STOPPED = 5;

/** No more nodes than this stay in the processor's cache. */
export const CACHED_NODES = 4096;

export interface Spawned {
  readonly slot: number;
  readonly actor: DefinedActor;
  config: unknown;
  started: boolean;
}

/** Each shard has one run of nodes, and all that they spawn. */
export function shardOfActor(id: number, nodes: number, shards: number): number {
  return (((familyOf(id, nodes) + 1) * shards - 1) / nodes) | 0;
}

/** A shard's actors. Its nodes have the first slots, in order, and spawned actors take turns at the rest. */
export class Residents {
  readonly nodes: number;
  /** The id in slot 0, and how many nodes are here. */
  readonly first: number;
  readonly count: number;
  readonly rows: SlotRows;
  readonly states: StateTable;
  /** For every node of the graph, since each shard follows every fault. */
  readonly statuses: Uint8Array;
  readonly incarnations: Int32Array;
  /** Those that have not stopped, by id. */
  readonly spawned = new Map<number, Spawned>();
  private readonly freeSlots: number[] = [];

  constructor(nodes: number, shard: number, shards: number) {
    this.nodes = nodes;
    this.first = ((shard * nodes) / shards) | 0;
    this.count = ((((shard + 1) * nodes) / shards) | 0) - this.first;
    this.rows = new SlotRows(this.count);
    this.states = new StateTable(this.rows);
    this.statuses = new Uint8Array(nodes);
    this.incarnations = new Int32Array(nodes);
  }

  isHere(id: number): boolean {
    return ((id < this.nodes ? id : id % this.nodes) - this.first) >>> 0 < this.count;
  }

  /** -1 for a spawned actor that has stopped. */
  slotOf(id: number): number {
    return id < this.nodes ? id - this.first : (this.spawned.get(id)?.slot ?? -1);
  }

  statusOf(id: number): number {
    if (id < this.nodes) return this.statuses[id];
    const spawned = this.spawned.get(id);
    return spawned ? (spawned.started ? UP : NEW) : STOPPED;
  }

  incarnationOf(id: number): number {
    return id < this.nodes ? this.incarnations[id] : 0;
  }

  /** Returns its slot. */
  admit(id: number, actor: DefinedActor, config: unknown): number {
    const slot = this.freeSlots.pop() ?? this.states.objects.push(undefined) - 1;
    this.spawned.set(id, { slot, actor, config, started: false });
    return slot;
  }

  /** Among actors that converse, one that has stopped keeps its slot, whose count numbers its last words. */
  shrinkIfEnded(id: number, slot: number): void {
    if (!hasEnded(this.states.get(slot))) return;
    this.states.set(slot, ENDED_STATE);
    (this.spawned.get(id) as Spawned).config = undefined;
  }

  retire(id: number): void {
    const slot = this.slotOf(id);
    if (id < this.nodes) this.statuses[id] = STOPPED;
    else {
      this.spawned.delete(id);
      this.states.set(slot, undefined);
      this.freeSlots.push(slot);
    }
  }
}
