import { CoppiceError } from "../../../errors.js";
import type { DefinedActor } from "../../../model/actor.js";
import { type ActorSetup, familyOf } from "../../../model/actors/setup.js";
import { copyOf, fingerprint } from "../../../model/plain-data.js";
import { PairMap } from "../pair-map.js";
import { Catalogue } from "./catalogue.js";
import type { Assumed, Stimulus } from "./options.js";
import { type Origin, type Outcome, Reactor } from "./reactor.js";
import { SortedLists } from "./sorted-lists.js";

export const MOST_ACTORS = 64;
/** Each takes about 500 bytes of the heap. */
const MOST_REACTIONS = 2_000_000;
/** A belief is a peer's slot, followed by this many bits for the incarnation that the actor is talking to. */
export const BELIEF_BITS = 8;
const NOTHING: readonly never[] = [];

/** All that belongs to one actor, but for its mail. */
export interface Local {
  readonly status: "unborn" | "new" | "up" | "stopped";
  readonly origin: number;
  readonly incarnation: number;
  /** Its number in the catalogue of states, or -1. */
  readonly state: number;
  /** The stimuli of the timers that are set. */
  readonly alarms: readonly number[];
}

/** What one run of a handler did, in numbers. */
export interface Reaction {
  readonly slot: number;
  readonly stimulus: number;
  /** The actor's `Local`, before and after. */
  readonly before: number;
  readonly local: number;
  /** Pairs: the receiver's slot, and the stimulus that the message is. */
  readonly sent: readonly number[];
  /** A bit for each receiver among the first 30 slots. */
  readonly receivers: number;
  /** Whether it does nothing but change its own `Local` and send to nodes. */
  readonly plain: boolean;
  readonly stops: boolean;
  /** Pairs: a slot, and its first `Local`. */
  readonly spawned: readonly number[];
  /** The spawn counts that it leaves, or -1 if it did not depend on them. */
  readonly spawns: number;
  readonly events: readonly unknown[];
  readonly draws: readonly number[];
  /** What it threw. */
  readonly error: string | undefined;
  /** The next way in which its draws can fall. */
  readonly next: Reaction | undefined;
}

/** All that one actor has been seen to be and to do. Its numbers are its own, so that they take few bits. */
export class ActorTable {
  readonly locals: Local[] = [];
  readonly inboxes: SortedLists;
  readonly beliefs = new SortedLists((belief) => belief >> BELIEF_BITS);
  /** By local and stimulus: twice the index of a reaction; or if that depends on the spawn counts, an odd number. */
  readonly known = new PairMap();
  /** By that odd number and the spawn counts. */
  readonly knownBySpawns = new PairMap();
  /** Locals differ mostly in their state. This numbers all the rest, and `numbers` is by both. */
  private readonly shapes = new Map<string, Pick<Local, "alarms"> & { readonly number: number }>();
  private readonly numbers = new PairMap();

  constructor(
    readonly id: number,
    status: Local["status"],
    ranks: readonly number[],
  ) {
    this.inboxes = new SortedLists((stimulus) => ranks[stimulus]);
    this.numberOf({ status, origin: 0, incarnation: 0, state: -1, alarms: [] });
  }

  numberOf(local: Local): number {
    const { status, origin, incarnation, state, alarms } = local;
    const key = `${status} ${origin} ${incarnation} ${alarms}`;
    const shape = this.shapes.get(key) ?? { alarms, number: this.shapes.size };
    this.shapes.set(key, shape);
    const known = this.numbers.get(shape.number, state + 1);
    if (known >= 0) return known;
    this.locals.push({ status, origin, incarnation, state, alarms: shape.alarms });
    return this.numbers.add(shape.number, state + 1, this.locals.length - 1);
  }
}

/** Runs each handler once for each distinct state and stimulus, and remembers what it did. */
export class Reactions {
  /** By slot. A node's slot is its id, and spawned actors take those that follow. */
  readonly tables: ActorTable[] = [];
  readonly states = new Catalogue<unknown>();
  readonly origins: Origin[];
  readonly reactor: Reactor;
  readonly stimuli: Stimulus[] = [];
  /** The first way of each. */
  readonly all: Reaction[] = [];
  /** By stimulus, for messages: the sender's slot and incarnation, and a rank. Of each rank, only the first can arrive. */
  readonly senders: number[] = [];
  readonly incarnations: number[] = [];
  readonly ranks: number[] = [];
  private readonly stimulusNumbers = new Map<string, number>();
  private readonly spawnCounts = new Catalogue<number[]>();
  private readonly nodes: number;
  private readonly reliable: boolean;

  /** `observed`: whether anything listens to events. */
  constructor(
    actor: DefinedActor,
    setup: ActorSetup,
    assumed: Assumed,
    private readonly observed: boolean,
  ) {
    this.nodes = setup.graph.nodes;
    this.reliable = actor.links === "reliable";
    this.reactor = new Reactor(setup, assumed);
    this.origins = [{ actor, config: setup.config }];
    this.spawnCounts.numberOf(new Array(this.nodes).fill(0));
    for (let id = 0; id < this.nodes; id++) this.tables.push(new ActorTable(id, "new", this.ranks));
  }

  /** The first of the ways in which an actor can react. */
  to(table: ActorTable, local: number, stimulus: number, spawns: number): Reaction {
    const known = table.known.get(local, stimulus);
    return (known & 1) === 0 ? this.all[known >> 1] : this.learn(table, local, stimulus, spawns);
  }

  /** For anything but a message. */
  numberOf(stimulus: Stimulus): number {
    const key = fingerprint(stimulus);
    return this.stimulusNumbers.get(key) ?? this.addStimulus(key, copyOf(stimulus, false), -1, 0);
  }

  private addStimulus(key: string, stimulus: Stimulus, sender: number, incarnation: number): number {
    const number = this.stimuli.push(stimulus) - 1;
    this.stimulusNumbers.set(key, number);
    this.senders.push(sender);
    this.incarnations.push(incarnation);
    this.ranks.push(this.reliable ? sender : number);
    return number;
  }

  private slotOf(id: number): number {
    const { tables } = this;
    const slot = id < this.nodes ? id : tables.findIndex((table) => table.id === id);
    if (slot >= 0) return slot;
    if (tables.length === MOST_ACTORS) {
      throw new CoppiceError("LIMIT", `spawning makes over ${MOST_ACTORS} actors, too many to explore`);
    }
    return tables.push(new ActorTable(id, "unborn", this.ranks)) - 1;
  }

  private learn(table: ActorTable, local: number, stimulus: number, spawns: number): Reaction {
    const { all, states, stimuli } = this;
    const mark = table.known.get(local, stimulus);
    const known = mark < 0 ? -1 : table.knownBySpawns.get(mark, spawns);
    if (known >= 0) return all[known];
    if (all.length === MOST_REACTIONS) {
      const most = MOST_REACTIONS.toLocaleString("en");
      throw new CoppiceError(
        "LIMIT",
        `the handlers run in over ${most} distinct ways, too many to explore: bound what an actor counts or keeps, or fuzz it`,
      );
    }
    const was = table.locals[local];
    const before =
      stimuli[stimulus].kind === "restart" ? { ...was, incarnation: was.incarnation + 1, alarms: [] } : was;
    const { actor, config } = this.origins[before.origin];
    const situation = {
      actor,
      config,
      id: table.id,
      incarnation: before.incarnation,
      timers: before.alarms.map((alarm) => (stimuli[alarm] as { timer: string }).timer),
      spawns: this.spawnCounts.show(spawns),
      state: (): unknown => (before.state < 0 ? undefined : states.copyOf(before.state)),
    };
    const outcomes = this.reactor.outcomes(situation, stimuli[stimulus]);
    let reaction: Reaction | undefined;
    for (const outcome of outcomes.toReversed())
      reaction = this.digest(table, local, before, stimulus, spawns, outcome, reaction);
    const index = all.push(reaction as Reaction) - 1;
    if (!outcomes.some(({ countsSpawns }) => countsSpawns)) table.known.add(local, stimulus, 2 * index);
    else table.knownBySpawns.add(mark < 0 ? table.known.add(local, stimulus, 2 * index + 1) : mark, spawns, index);
    return all[index];
  }

  private digest(
    table: ActorTable,
    before: number,
    { origin, incarnation }: Local,
    stimulus: number,
    spawns: number,
    outcome: Outcome,
    next?: Reaction,
  ): Reaction {
    const { stops, countsSpawns, events, draws, error } = outcome;
    const alarms = Array.from(stops ? [] : outcome.timers, (timer) => this.numberOf({ kind: "timer", timer }));
    const state = this.states.numberOf(outcome.state, outcome.text);
    const local = table.numberOf({
      status: stops ? "stopped" : "up",
      origin,
      incarnation,
      state,
      alarms: alarms.sort((one, other) => one - other),
    });
    const spawned = outcome.spawned.flatMap((child) => {
      const slot = this.slotOf(child.id);
      const born = { status: "new", origin: this.originOf(child), incarnation: 0, state: -1, alarms: [] } as const;
      return [slot, this.tables[slot].numberOf(born)];
    });
    const sent: number[] = [];
    let receivers = 0;
    for (const { to, message, text } of outcome.sent) {
      const slot = this.slotOf(to);
      // A datagram does not show which incarnation sent it.
      const stamp = this.reliable ? incarnation : 0;
      const key = `${table.id} ${stamp} ${text}`;
      const letter = { kind: "message", from: table.id, message } as const;
      sent.push(slot, this.stimulusNumbers.get(key) ?? this.addStimulus(key, letter, this.slotOf(table.id), stamp));
      if (slot < 30) receivers |= 1 << slot;
    }
    const heard = this.stimuli[stimulus].kind === "input" || (this.observed && events.length > 0);
    const kept = <Item>(list: readonly Item[]): readonly Item[] => (list.length > 0 ? list.slice() : NOTHING);
    return {
      slot: this.slotOf(table.id),
      stimulus,
      before,
      local,
      sent: kept(sent),
      receivers,
      plain: !(heard || stops || countsSpawns || error !== undefined),
      stops,
      spawned: kept(spawned),
      spawns: countsSpawns ? this.countsAfter(spawns, table.id, outcome.spawned.length) : -1,
      events: kept(events),
      draws: kept(draws),
      error,
      next,
    };
  }

  private countsAfter(spawns: number, parent: number, children: number): number {
    const counts = this.spawnCounts.copyOf(spawns);
    counts[familyOf(parent, this.nodes)] += children;
    return this.spawnCounts.numberOf(counts);
  }

  private originOf({ actor, config }: Origin): number {
    const text = fingerprint(config);
    // The first is the nodes', whose config need not be plain data.
    const known = this.origins.findIndex(
      (other, at) => at > 0 && other.actor === actor && fingerprint(other.config) === text,
    );
    return known >= 0 ? known : this.origins.push({ actor, config }) - 1;
  }
}
