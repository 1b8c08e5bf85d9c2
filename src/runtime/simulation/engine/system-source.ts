import type { DefinedActor } from "../../../model/actor.js";
import type { SystemSource } from "../../../model/actors/system.js";
import type { Topology } from "../../../model/actors/topology.js";
import { ABSENCE_TOPIC, SPAWNED_TOPIC, STATE_TOPIC } from "./peers.js";
import { PAUSED } from "./residents.js";
import type { Shard } from "./shard.js";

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
  private readonly absent = new Set<number>();
  private readonly spawns = new Map<number, Spawn>();

  constructor(shard: Shard) {
    const { peers, residents } = shard;
    this.shard = shard;
    this.topology = shard.context.topology;
    if (!peers) return;
    peers.listeners[STATE_TOPIC] = (first: number, states: unknown[]): void => {
      const { copies } = this;
      const start = first - residents.count;
      while (copies.length < start + states.length) copies.push(undefined);
      for (let at = 0; at < states.length; at++) copies[start + at] = states[at];
    };
    peers.listeners[ABSENCE_TOPIC] = (id: number): unknown => this.absent.add(id);
    peers.listeners[SPAWNED_TOPIC] = (id: number, spawn: Spawn): unknown => this.spawns.set(id, spawn);
  }

  /** Every shard calls it between the same two windows. The first gets what `read` returns. */
  gather<Value>(read: () => Value): Value | undefined {
    const { peers, residents } = this.shard;
    const { first, count, states, statuses } = residents;
    if (peers && first > 0) {
      for (let slot = 0; slot < count; slot += STATES_A_NOTICE) {
        peers.notify(0, STATE_TOPIC, first + slot, states.slice(slot, Math.min(count, slot + STATES_A_NOTICE)));
        peers.poll();
      }
      for (let id = first; id < first + count; id++)
        if (statuses[id] > PAUSED) peers.notify(0, ABSENCE_TOPIC, id, undefined);
      for (const [id, spawn] of this.ownSpawns()) peers.notify(0, SPAWNED_TOPIC, id, spawn);
    }
    peers?.meet();
    const value = first === 0 ? read() : undefined;
    this.copies.fill(undefined);
    this.absent.clear();
    this.spawns.clear();
    // No shard may send its next states before these have been read.
    peers?.meet();
    return value;
  }

  stateOf(id: number): unknown {
    const { count, states } = this.shard.residents;
    return id < count ? states[id] : this.copies[id - count];
  }

  isUp(id: number): boolean {
    const { count, statuses } = this.shard.residents;
    return id < count ? statuses[id] <= PAUSED : this.absent.size === 0 || !this.absent.has(id);
  }

  spawnedStates(actor: DefinedActor): unknown[] {
    const own = [...this.ownSpawns(), ...this.spawns].filter(([, [name]]) => name === actor.name);
    return own.sort(([one], [other]) => one - other).map(([, [, state]]) => state);
  }

  private ownSpawns(): [number, Spawn][] {
    const { spawned, states } = this.shard.residents;
    const running = [...spawned].filter(([, { started }]) => started);
    return running.map(([id, { actor, slot }]) => [id, [actor.name, states[slot]]]);
  }
}
