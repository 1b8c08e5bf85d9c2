import { countsMoves } from "../../../model/choices.js";
import { fixedWidth } from "../../../model/field-code.js";
import { isolate } from "../../../model/isolate.js";
import type { Machine } from "../../../model/machine.js";
import type { LazyScheduler, Policy } from "../../../model/policy.js";
import type { Protocol } from "../../../model/protocol.js";
import type { Observer } from "../observers.js";

// A slot's flags. One without WOKEN is handed to the scheduler when a neighbour moves.
export const WOKEN = 1;
/** It has a neighbour in another shard, so it needs permits. */
export const BORDER = 2;
/** It is not with the scheduler and must not be woken: it is another shard's, hungry, or deaf to its neighbours. */
export const PARKED = WOKEN | 4;
/** Where rounds are counted, it tells the nodes that woke in this round from those that woke in the last. */
export const PARITY = 8;
/** There too: a move of this node clears the flag, and calls for a review. */
export const WATCHED = 16;

/** A slot that is with the scheduler and not on a border, or -1. */
export function firstWoken({ flags, counter }: Core): number {
  return counter ? flags.findIndex((flag) => (flag & PARKED) === WOKEN) : flags.indexOf(WOKEN);
}

/** What the loop writes down for the counting of rounds. */
export interface RoundLog {
  /** The flags that a node gets on waking. */
  readonly stamp: number;
  /** The first `wakeCount` are the slots that woke, in order. */
  readonly wakes: Int32Array;
  wakeCount: number;
  /** Up to `end`: for each move its slot, a word for the counter's own use, and the fields that it had. */
  readonly moves: Int32Array;
  end: number;
  /** A review comes before the next pick once `end + wakeCount` is past this. */
  reviewAt: number;
  readonly review: () => void;
}

/** All that the hot loop touches. */
export interface Core {
  readonly machine: Machine;
  /** The machine's own, in a place where the compiler cannot see which function it is. */
  readonly ask: Machine["ask"];
  readonly scheduler: LazyScheduler;
  readonly observer: Required<Observer> | undefined;
  readonly counter: RoundLog | undefined;
  /** Whether anything reads the wakings. A policy that is not lazy learns all from the observer, but a border does not. */
  readonly wakes: boolean;
  readonly flags: Uint8Array;
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
  /** The moves of the current burst, by rule. */
  readonly ruleCounts: Int32Array;
  /** Set once the observer has ended the segment. */
  finished: boolean;
}

/** What a burst returns when it has used all of its picks, or the segment has ended. */
export const BUSY = -2;
export const NO_SLOT = -1;

/**
 * Gives turns to the scheduler's picks: each is evaluated, and moves if it is enabled. Returns the first pick that
 * this loop is not for, or BUSY.
 */
export type Burst = (owner: CoreOwner, picks: number) => number;

export interface CoreOwner {
  readonly core: Core;
}

/** What a loop is compiled for. */
interface Features {
  /** The cells of each node, without those of its ports. */
  readonly width: number;
  /** A move can go straight into the state. */
  readonly plain: boolean;
  readonly choosing: boolean;
  /** Beside much other code the inlining budget would run out halfway through the rules, so they are called apart. */
  readonly crowded: boolean;
  readonly wakes: boolean;
  readonly sifts: boolean;
  readonly counts: boolean;
  /** The mover is woken as one more neighbour. Otherwise it keeps its flags. */
  readonly clears: boolean;
  /** It serves the slots with these flags. */
  readonly ready: number;
}

/** A neighbour this many slots away, with no more ports than this, is at hand in the cache after a move. */
const NEAR_SLOTS = 2;
const FEW_PORTS = 8;

/** Stands for the features, and this module's constants, in the loop's text. */
declare const FIXED: Features & typeof CONSTANTS;
const CONSTANTS = { WOKEN, PARKED, PARITY, WATCHED, BUSY, NEAR_SLOTS, FEW_PORTS };

/**
 * One flat function, so that the JIT compiler's inlining budget is left for the protocol and the policy. Rare paths
 * stay out of it: each would deoptimize the loop when first taken.
 */
function compileBurst(only: Core | undefined): Burst {
  return function burst(owner: CoreOwner, picks: number): number {
    // The compiler drops a read that has never run, where it would keep a choice between two values.
    const core = only ?? owner.core;
    const { machine, scheduler, observer, flags, offsets, targets, ruleCounts } = core;
    const log = core.counter as RoundLog;
    const { state } = machine;
    for (let left = picks | 0; left > 0; left--) {
      if (FIXED.counts && log.end + log.wakeCount > log.reviewAt) Reflect.apply(log.review, undefined, []);
      const slot = scheduler.pick();
      if (slot < 0) return slot;
      const marks = FIXED.counts ? flags[slot] & (FIXED.PARITY | FIXED.WATCHED) : 0;
      if (flags[slot] !== (FIXED.ready | marks)) return slot;
      const first = offsets[slot];
      const end = offsets[slot + 1];
      const name: string | undefined = FIXED.crowded
        ? Reflect.apply(core.ask, machine, [slot, first, end - first])
        : machine.ask(slot, first, end - first);
      if (name === undefined) {
        flags[slot] = machine.listened ? (FIXED.ready ^ FIXED.WOKEN) | (marks & FIXED.WATCHED) : FIXED.PARKED;
        continue;
      }
      if (FIXED.counts) {
        const { moves, end: place } = log;
        if ((marks & FIXED.WATCHED) !== 0) log.reviewAt = 0;
        log.end = place + 2 + FIXED.width;
        moves[place] = slot;
        for (let cell = 0; cell < FIXED.width; cell++) moves[place + 2 + cell] = state[slot * FIXED.width + cell];
      }
      let rule = machine.answer(name, FIXED.plain ? state : machine.pending, FIXED.plain ? slot * FIXED.width : 0);
      if (!FIXED.plain) {
        observer?.before(slot);
        if (FIXED.choosing) rule = machine.evaluate(slot);
        machine.commit(slot);
      }
      ruleCounts[rule]++;
      // The machine holds the move only until the next evaluation.
      const isLast = !FIXED.plain && observer?.after(slot, rule);
      if (FIXED.clears) flags[slot] = FIXED.ready ^ FIXED.WOKEN;
      for (let edge = first; FIXED.wakes && (FIXED.clears ? edge <= end : edge < end); edge++) {
        const other = FIXED.clears && edge === end ? slot : targets[edge];
        const flag = flags[other];
        if ((flag & FIXED.WOKEN) !== 0) continue;
        if (FIXED.sifts && (flag & ~FIXED.WATCHED) === 0 && Math.abs(other - slot) <= FIXED.NEAR_SLOTS) {
          const from = offsets[other];
          const degree = offsets[other + 1] - from;
          if (degree <= FIXED.FEW_PORTS && machine.ask(other, from, degree) === undefined) {
            if (!machine.listened) flags[other] = FIXED.PARKED;
            continue;
          }
        }
        flags[other] = flag | (FIXED.counts ? log.stamp : FIXED.WOKEN);
        if (FIXED.counts) log.wakes[log.wakeCount++] = other;
        scheduler.woke(other);
      }
      if (!FIXED.clears) scheduler.woke(slot);
      if (!FIXED.plain && isLast) {
        core.finished = true;
        break;
      }
    }
    return FIXED.BUSY;
  };
}

function featuresOf({ machine, scheduler, observer, counter, wakes }: Core, ready: number): Features {
  const { protocol, setup } = machine;
  const sifts = scheduler.sifted === true;
  return {
    width: setup.width,
    plain: !observer && !countsMoves(protocol) && fixedWidth(protocol) > 0,
    choosing: protocol.chooses && observer !== undefined,
    crowded: observer !== undefined || sifts || ready !== WOKEN,
    wakes,
    sifts,
    counts: counter !== undefined,
    clears: sifts || counter !== undefined,
    ready,
  };
}

/** With `only`, a loop for that core alone, whose arrays and parameters the JIT compiler then treats as constants. */
export function newBurst(core: Core, ready: number, only?: Core): Burst {
  return isolate(compileBurst, { ...featuresOf(core, ready), ...CONSTANTS })(only);
}

const bursts = new WeakMap<Protocol, WeakMap<Policy, Map<string, Burst>>>();

/**
 * Each protocol, policy and set of features has loops of its own, into which the JIT compiler inlines them: one for
 * interior nodes, and one for border nodes that hold all their permits.
 */
export function burstFor(core: Core, policy: Policy, ready: number): Burst {
  const { machine, observer, scheduler, counter } = core;
  const byPolicy = bursts.get(machine.protocol) ?? new WeakMap<Policy, Map<string, Burst>>();
  const byKind = byPolicy.get(policy) ?? new Map<string, Burst>();
  const kind = `${observer?.constructor.name} ${scheduler.constructor.name} ${scheduler.sifted} ${!counter} ${ready} ${machine.setup.width}`;
  const burst = byKind.get(kind) ?? newBurst(core, ready);
  bursts.set(machine.protocol, byPolicy.set(policy, byKind.set(kind, burst)));
  return burst;
}
