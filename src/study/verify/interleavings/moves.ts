// Two moves of different actors lead to the same state in either order, unless one touches what all share. Only the
// order with the lower slot first is followed: the other move sleeps (Godefroid's sleep sets). A breadth-first search
// reaches each state first by the least of its shortest paths, on which no move sleeps, so no state is lost.
import { BELIEFS, CRASHES, columnOf, DROPS, DUPLICATES, INBOX, MONITOR, SPAWNS } from "./columns.js";
import { LinkEnds } from "./link-ends.js";
import type { Assumed } from "./options.js";
import type { Outside } from "./outside.js";
import type { Reaction, Reactions } from "./reactions.js";
import { CLOSED, EMPTY } from "./sorted-lists.js";
import type { StateSet } from "./state-set.js";

// A state's note has a bit for each actor whose moves sleep, then one for each that has had mail from the last mover
// and must try only that, then the mover's slot, and then whether the move was a fault.
const SLEEPERS = 12;
const SLEEPER_BITS = (1 << SLEEPERS) - 1;
const MOVER_SHIFT = 2 * SLEEPERS;
const MOVER_BITS = 63;
export const BY_FAULT: number = 1 << 30;

const NO_FAULT = -1;
const ANYONE = -1;

export interface Move {
  readonly slot: number;
  readonly stimulus: number;
  /** The column that counts its fault. A duplicate is a message that arrives and yet stays in flight. */
  readonly fault: number;
  /** A drop has none. */
  readonly reaction: Reaction | undefined;
}

/** Drafts the successors of the state at hand. */
export class Moves {
  /** The first move whose handler threw. */
  failed: Move | undefined = undefined;
  /** If set, it gets the move of each draft. */
  log: Move[] | undefined = undefined;
  private readonly values: Int32Array;
  private readonly nodes: number;
  private readonly drops: number;
  private readonly duplicates: number;
  private readonly crashes: number;
  private readonly ends: LinkEnds | undefined;
  private readonly start: number;
  private readonly restart: number;
  private readonly resets: number[] = [];
  /** The actors whose moves will sleep after a plain move of the one at hand. */
  private sleepers = 0;

  constructor(
    private readonly reactions: Reactions,
    private readonly outside: Outside,
    private readonly set: StateSet,
    { links, drops, duplicates, crashes }: Assumed,
  ) {
    this.values = set.values;
    this.nodes = reactions.tables.length;
    this.drops = links === "datagram" ? drops : 0;
    this.duplicates = links === "datagram" ? duplicates : 0;
    this.crashes = crashes;
    this.ends = links === "reliable" && crashes > 0 ? new LinkEnds(reactions, set) : undefined;
    this.start = reactions.numberOf({ kind: "start" });
    this.restart = reactions.numberOf({ kind: "restart" });
  }

  /** Whether every node has started. They do so first, in node order. */
  get begun(): boolean {
    return this.values[columnOf(this.nodes - 1)] !== 0;
  }

  /** Whether nothing but a fault can happen. */
  get quiet(): boolean {
    const { tables } = this.reactions;
    for (let slot = 0; slot < tables.length; slot++) {
      if (this.values[columnOf(slot) + INBOX] > CLOSED) return false;
      const { status, alarms } = tables[slot].locals[this.values[columnOf(slot)]];
      if (status === "new" || alarms.length > 0 || this.ends?.owed(slot).length) return false;
    }
    return this.outside.offersOf(this.values[MONITOR]).length === 0;
  }

  /** Leaves out the moves that the state's note puts to sleep. */
  draftAll(note: number): void {
    const mover = (note >> MOVER_SHIFT) & MOVER_BITS;
    // An actor that is spawned by one of these moves is not in this state.
    const slots = this.reactions.tables.length;
    for (let slot = 0; slot < slots; slot++) {
      const bit = slot < SLEEPERS ? 1 << slot : 0;
      if (note & bit) continue;
      this.sleepers = (note | (bit - 1)) & SLEEPER_BITS;
      this.draftOf(slot, true, (note >> SLEEPERS) & bit ? mover : ANYONE);
    }
  }

  /** One actor's moves: all of them, or only those on the mail from one sender. */
  draftOf(slot: number, withFaults: boolean, sender: number = ANYONE): void {
    const { values, reactions } = this;
    const { status, alarms } = reactions.tables[slot].locals[values[columnOf(slot)]];
    const inbox = values[columnOf(slot) + INBOX];
    if (!this.begun) {
      this.sleepers = 0;
      const isNext = status === "new" && slot < this.nodes && (slot === 0 || values[columnOf(slot - 1)] !== 0);
      if (isNext) this.react(slot, this.start, inbox, NO_FAULT);
      return;
    }
    if (status === "new") this.react(slot, this.start, inbox, NO_FAULT);
    if (inbox > CLOSED) this.draftMail(slot, status === "up", withFaults, sender);
    if (status !== "up" || sender !== ANYONE) return;
    for (let nth = 0; nth < alarms.length; nth++) this.react(slot, alarms[nth], inbox, NO_FAULT);
    const offers = this.outside.offersOf(values[MONITOR]);
    for (let nth = 0; nth < offers.length; nth++) {
      if (offers[nth].to === slot) this.react(slot, offers[nth].stimulus, inbox, NO_FAULT);
    }
    if (this.ends) this.draftResets(this.ends, slot, inbox);
    if (withFaults && values[CRASHES] < this.crashes)
      this.react(slot, this.restart, this.ends ? EMPTY : inbox, CRASHES);
  }

  private draftMail(slot: number, isUp: boolean, withFaults: boolean, sender: number): void {
    const { values, set, ends } = this;
    const { tables, ranks, senders } = this.reactions;
    const { inboxes } = tables[slot];
    const inbox = values[columnOf(slot) + INBOX];
    let rank = -1;
    for (let on = inbox; on > CLOSED; on = inboxes.rest[on]) {
      const letter = inboxes.first[on];
      if (ranks[letter] === rank) continue;
      rank = ranks[letter];
      if ((sender !== ANYONE && senders[letter] !== sender) || (ends && !ends.admits(slot, letter))) continue;
      const others = inboxes.without(inbox, letter);
      if (isUp) this.react(slot, letter, others, NO_FAULT);
      if (!withFaults) continue;
      if (isUp && values[DUPLICATES] < this.duplicates) this.react(slot, letter, inbox, DUPLICATES);
      if (values[DROPS] === this.drops) continue;
      set.begin();
      set.set(columnOf(slot) + INBOX, others);
      set.set(DROPS, values[DROPS] + 1);
      set.commit(BY_FAULT | this.sleepers);
      this.log?.push({ slot, stimulus: letter, fault: DROPS, reaction: undefined });
    }
  }

  private draftResets(ends: LinkEnds, slot: number, inbox: number): void {
    for (const peer of ends.owed(slot)) {
      this.resets[peer] ??= this.reactions.numberOf({ kind: "reset", peer: this.reactions.tables[peer].id });
      this.react(slot, this.resets[peer], inbox, NO_FAULT);
    }
  }

  /** `inbox` is the actor's mail as its handler begins. */
  private react(slot: number, stimulus: number, inbox: number, fault: number): void {
    const { set, values, ends, sleepers } = this;
    const { tables } = this.reactions;
    const column = columnOf(slot);
    const first = this.reactions.to(tables[slot], values[column], stimulus, values[SPAWNS]);
    for (let reaction: Reaction | undefined = first; reaction; reaction = reaction.next) {
      const { sent, receivers, plain } = reaction;
      set.begin();
      set.set(column, reaction.local);
      set.set(column + INBOX, inbox);
      if (fault !== NO_FAULT) set.set(fault, values[fault] + 1);
      if (ends) this.touchEnds(ends, slot, stimulus);
      for (let at = 0; at < sent.length; at += 2) {
        if (ends && !ends.reaches(slot, sent[at])) continue;
        const target = columnOf(sent[at]) + INBOX;
        set.set(target, tables[sent[at]].inboxes.with(set.get(target), sent[at + 1]));
      }
      if (!plain) this.finish({ slot, stimulus, fault, reaction }, reaction);
      const sleep = (sleepers & ~receivers) | ((sleepers & receivers) << SLEEPERS) | (slot << MOVER_SHIFT);
      set.commit((plain && !ends ? sleep : 0) | (fault === NO_FAULT ? 0 : BY_FAULT));
      this.log?.push({ slot, stimulus, fault, reaction });
    }
  }

  private touchEnds(ends: LinkEnds, slot: number, stimulus: number): void {
    if (this.reactions.senders[stimulus] >= 0) ends.delivered(slot, stimulus);
    else if (stimulus === this.restart) this.set.set(columnOf(slot) + BELIEFS, EMPTY);
    else if (this.resets.includes(stimulus)) ends.reset(slot, this.resets.indexOf(stimulus));
  }

  /** What a reaction that is not plain does besides. */
  private finish(move: Move, reaction: Reaction): void {
    const { set } = this;
    const { spawned, spawns, stops, error } = reaction;
    if (error !== undefined) {
      this.failed ??= move;
      return;
    }
    set.set(MONITOR, this.outside.after(this.values[MONITOR], reaction, this.reactions.tables[move.slot].id));
    if (spawns >= 0) set.set(SPAWNS, spawns);
    for (let at = 0; at < spawned.length; at += 2) set.set(columnOf(spawned[at]), spawned[at + 1]);
    if (!stops) return;
    set.set(columnOf(move.slot) + INBOX, CLOSED);
    set.set(columnOf(move.slot) + BELIEFS, EMPTY);
  }
}
