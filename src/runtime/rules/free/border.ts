import { shardOf } from "../../../graph/partition.js";
import { copyCells, copySeen, firstCell, portCell } from "../../../model/cells.js";
import { DISABLED } from "../../../model/machine.js";
import {
  END,
  granted,
  holds,
  initialEnd,
  requested,
  SEND_PERMIT,
  SEND_REQUEST,
  used,
  want,
} from "../../../model/permits.js";
import type { LazyScheduler, Policy } from "../../../model/policy.js";
import type { Setup } from "../../../model/setup.js";
import type { Receiver, Router } from "../../router/router.js";
import type { RunSegment } from "../segment.js";
import type { ExactTracking } from "./exact.js";
import { BORDER, type Burst, burstFor, type Core, type CoreOwner, PARKED, WOKEN } from "./loop.js";

/** Beside the permit bits of a message: the sender has moved, so the receiver must look again. */
const MOVED = 1;
const HUNGRY = BORDER | PARKED;

/** Picks the one slot whose turn it is, and passes what wakes to the real scheduler. */
class Turn implements LazyScheduler {
  slot = 0;
  private readonly scheduler: LazyScheduler;

  constructor(scheduler: LazyScheduler) {
    this.scheduler = scheduler;
  }

  woke(slot: number): void {
    this.scheduler.woke(slot);
  }

  pick(): number {
    return this.slot;
  }
}

/**
 * A shard's nodes that have neighbours elsewhere, and its ends of their permits. A message is its bits, its cut edge
 * and what the receiver sees of the sender's state, which the shard keeps as its copy of that neighbour.
 */
export class Border implements Receiver {
  /** How many nodes are waiting for permits. */
  hungry = 0;
  /** How often a node has had to. */
  waits = 0;
  private readonly core: Core;
  private readonly turn: Turn;
  private readonly turnOwner: CoreOwner;
  private readonly burst: Burst;
  private readonly router: Router;
  private readonly exact: ExactTracking | undefined;
  private readonly excluding: boolean;
  private readonly setup: Setup;
  // By cut edge.
  private readonly here: Int32Array;
  private readonly there: Int32Array;
  private readonly peers: Uint16Array;
  private readonly ends: Uint8Array;
  /** Links each slot's cut edges, numbered from 1 so that 0 ends the list. */
  private readonly nextEdge: Int32Array;
  // By slot.
  private readonly firstEdge: Int32Array;
  private readonly missing: Int32Array;
  /** Hungry slots that have received their last permit. */
  private readonly fed: number[] = [];

  constructor(
    segment: RunSegment,
    shard: number,
    core: Core,
    policy: Policy,
    router: Router,
    exact: ExactTracking | undefined,
  ) {
    const { cut, bounds, setup, state } = segment.sharded;
    const { nodes, order } = setup.layout;
    const edges = cut.length / 2;
    this.core = core;
    this.turn = new Turn(core.scheduler);
    this.turnOwner = { core: { ...core, scheduler: this.turn } };
    this.burst = burstFor(this.turnOwner.core, policy, BORDER | WOKEN);
    this.router = router;
    this.exact = exact;
    this.excluding = !segment.allowAdjacent;
    this.setup = setup;
    this.here = new Int32Array(edges + 1);
    this.there = new Int32Array(edges + 1);
    this.peers = new Uint16Array(edges + 1);
    this.ends = new Uint8Array(edges + 1);
    this.nextEdge = new Int32Array(edges + 1);
    this.firstEdge = new Int32Array(nodes);
    this.missing = new Int32Array(nodes);
    for (let at = 0; at < cut.length; at++) {
      const slot = cut[at];
      if (slot < bounds[shard] || slot >= bounds[shard + 1]) continue;
      const other = cut[at ^ 1];
      const edge = (at >> 1) + 1;
      this.here[edge] = slot;
      this.there[edge] = other;
      this.peers[edge] = shardOf(bounds, other);
      this.ends[edge] = initialEnd(order[slot] < order[other]);
      this.nextEdge[edge] = this.firstEdge[slot];
      this.firstEdge[slot] = edge;
      if (!holds(this.ends[edge])) this.missing[slot]++;
      core.flags[slot] = BORDER | WOKEN;
      core.flags[other] = PARKED;
      copySeen(setup, other, slot, state, firstCell(setup, other), core.machine.state);
    }
  }

  /** The scheduler picked this border slot. */
  picked(slot: number): void {
    const { core, ends } = this;
    if (this.missing[slot] === 0 || !this.excluding) {
      this.complete(slot);
    } else if (core.machine.evaluate(slot) === DISABLED) {
      // No need to ask: if a copy is stale, the news is on its way and will wake the node again.
      core.flags[slot] = BORDER;
      this.exact?.refresh(slot);
    } else {
      core.flags[slot] = HUNGRY;
      this.hungry++;
      this.waits++;
      this.exact?.offers?.waiting(slot);
      for (let edge = this.firstEdge[slot]; edge !== 0; edge = this.nextEdge[edge]) this.apply(edge, want(ends[edge]));
    }
  }

  /** Completes the turns of up to `limit` nodes whose permits have come, and returns how many. */
  serve(limit: number): number {
    let served = 0;
    while (served < limit && this.fed.length > 0) {
      const slot = this.fed.pop() as number;
      // It may have lost a dirty permit since, or be listed twice.
      if (this.missing[slot] > 0 || this.core.flags[slot] !== HUNGRY) continue;
      this.core.flags[slot] = BORDER | WOKEN;
      this.hungry--;
      this.exact?.offers?.served(slot);
      this.complete(slot);
      served++;
    }
    return served;
  }

  receive(words: Int32Array, at: number): void {
    const { flags, machine, scheduler } = this.core;
    const bits = words[at];
    const edge = words[at + 1];
    const slot = this.here[edge];
    const { setup } = this;
    const { width, portWidth } = setup;
    const first = firstCell(setup, this.there[edge]);
    copyCells(words, at + 2, machine.state, first, width);
    if (portWidth > 0)
      copyCells(words, at + 2 + width, machine.state, first + portCell(setup, this.there[edge], slot), portWidth);
    if (bits & SEND_PERMIT) {
      this.apply(edge, granted(this.ends[edge]));
      if (this.missing[slot] === 0) this.fed.push(slot);
    }
    if (bits & SEND_REQUEST) this.apply(edge, requested(this.ends[edge], flags[slot] === HUNGRY));
    if ((bits & MOVED) === 0) return;
    if (flags[slot] === BORDER) {
      flags[slot] = BORDER | WOKEN;
      scheduler.woke(slot);
    }
    this.exact?.neighborMoved(slot);
  }

  private complete(slot: number): void {
    const { ends } = this;
    this.turn.slot = slot;
    this.burst(this.turnOwner, 1);
    // A node that moves is woken again.
    const moved = this.core.flags[slot] === (BORDER | WOKEN);
    if (!moved) this.exact?.refresh(slot);
    for (let edge = this.firstEdge[slot]; edge !== 0; edge = this.nextEdge[edge]) {
      this.apply(edge, this.excluding ? used(ends[edge]) : ends[edge], moved ? MOVED : 0);
    }
  }

  /** Stores a permit's transition, and sends what it calls for. */
  private apply(edge: number, transition: number, news: number = 0): void {
    const { setup } = this;
    const { width, portWidth } = setup;
    const slot = this.here[edge];
    this.missing[slot] += Number(holds(this.ends[edge])) - Number(holds(transition));
    this.ends[edge] = transition & END;
    const bits = (transition & ~END) | news;
    if (bits === 0) return;
    const link = this.router.to[this.peers[edge]];
    const at = link.record(2 + width + portWidth);
    link.words[at] = bits;
    link.words[at + 1] = edge;
    const { state } = this.core.machine;
    const first = firstCell(setup, slot);
    copyCells(state, first, link.words, at + 2, width);
    if (portWidth > 0)
      copyCells(state, first + portCell(setup, slot, this.there[edge]), link.words, at + 2 + width, portWidth);
  }
}
