import type { DefinedActor } from "../../../model/actor.js";
import type { SystemSource } from "../../../model/actors/system.js";
import type { Topology } from "../../../model/actors/topology.js";
import { fingerprint } from "../../../model/plain-data.js";
import { ABSENCE_TOPIC, type Peers, ROWS_TOPIC, SPAWNED_TOPIC, STATE_TOPIC } from "./peers.js";
import { PAUSED } from "./residents.js";
import type { Shard } from "./shard.js";
import type { Rows } from "./slot-rows.js";
import { codeFor, type Shape } from "./state-shapes.js";

type Spawn = readonly [name: string, state: unknown];

const STATES_A_NOTICE = 256;

/** The whole system as the first shard sees it: its own actors as they are, and copies of the others. */
export class GatheredSystem implements SystemSource {
  /** On several shards these two are as of the last meeting. */
  now = 0;
  messages = 0;
  readonly topology: Topology;
  private readonly shard: Shard;
  /** Those of the nodes after this shard's. */
  private readonly copies: unknown[] = [];
  /** Copies of packed states are kept, to be refreshed. Any others are dropped after each reading. */
  private hasUnpacked = false;
  private readonly absent = new Set<number>();
  private readonly spawns = new Map<number, Spawn>();

  constructor(shard: Shard) {
    const { peers, residents } = shard;
    this.shard = shard;
    this.topology = shard.context.topology;
    if (!peers) return;
    peers.listeners[STATE_TOPIC] = (first: number, states: unknown[]): void => {
      const copies = this.roomForCopies();
      this.hasUnpacked = true;
      for (let at = 0; at < states.length; at++) copies[first - residents.count + at] = states[at];
    };
    peers.listeners[ROWS_TOPIC] = (first: number, [shape, { doubles, shift }]: [Shape, Rows]): void => {
      const words = new Int32Array(doubles.buffer, doubles.byteOffset, 2 * doubles.length);
      codeFor(shape).refresh(
        { words, doubles, shift },
        words.length >> shift,
        this.roomForCopies(),
        first - residents.count,
      );
    };
    peers.listeners[ABSENCE_TOPIC] = (id: number): unknown => this.absent.add(id);
    peers.listeners[SPAWNED_TOPIC] = (id: number, spawn: Spawn): unknown => this.spawns.set(id, spawn);
  }

  /** Every shard calls it between the same two windows. The first gets what `read` returns. */
  gather<Value>(read: () => Value): Value | undefined {
    const { peers, residents } = this.shard;
    const { first, count, rows, states, statuses } = residents;
    if (peers) this.shard.pack();
    const { objects, packed } = states;
    if (!peers || first === 0) states.refresh();
    else {
      if (packed) peers.notify(0, ROWS_TOPIC, first, [packed.shape, rows.ends(count, packed.words)]);
      for (let slot = 0; !packed && slot < count; slot += STATES_A_NOTICE) {
        this.sendStates(peers, first + slot, objects.slice(slot, Math.min(count, slot + STATES_A_NOTICE)));
        peers.poll();
      }
      for (let id = first; id < first + count; id++)
        if (statuses[id] > PAUSED) peers.notify(0, ABSENCE_TOPIC, id, undefined);
      for (const [id, spawn] of this.ownSpawns()) peers.notify(0, SPAWNED_TOPIC, id, spawn);
    }
    peers?.meet();
    const value = first === 0 ? read() : undefined;
    if (this.hasUnpacked) this.copies.fill(undefined);
    this.hasUnpacked = false;
    this.absent.clear();
    this.spawns.clear();
    // No shard may send its next states before these have been read.
    peers?.meet();
    return value;
  }

  stateOf(id: number): unknown {
    const { count, states } = this.shard.residents;
    return id < count ? states.objects[id] : this.copies[id - count];
  }

  isUp(id: number): boolean {
    const { count, statuses } = this.shard.residents;
    return id < count ? statuses[id] <= PAUSED : this.absent.size === 0 || !this.absent.has(id);
  }

  spawnedStates(actor: DefinedActor): unknown[] {
    const own = [...this.ownSpawns(), ...this.spawns].filter(([, [name]]) => name === actor.name);
    return own.sort(([one], [other]) => one - other).map(([, [, state]]) => state);
  }

  private sendStates(peers: Peers, first: number, states: readonly unknown[]): void {
    try {
      peers.notify(0, STATE_TOPIC, first, states);
    } catch (error) {
      for (const [at, state] of states.entries()) {
        try {
          fingerprint(state);
        } catch (cause) {
          throw this.shard.dispatcher.failureAt(first + at, cause);
        }
      }
      throw error;
    }
  }

  private roomForCopies(): unknown[] {
    const { nodes, count } = this.shard.residents;
    while (this.copies.length < nodes - count) this.copies.push(undefined);
    return this.copies;
  }

  private ownSpawns(): [number, Spawn][] {
    const { spawned, states } = this.shard.residents;
    const running = [...spawned].filter(([, { started }]) => started);
    return running.map(([id, { actor, slot }]) => [id, [actor.name, states.get(slot)]]);
  }
}
