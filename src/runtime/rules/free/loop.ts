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

/** All that the hot loop touches. */
export interface Core {
  readonly machine: Machine;
  readonly scheduler: LazyScheduler;
  readonly observer: Required<Observer> | undefined;
  readonly flags: Uint8Array;
  readonly offsets: Int32Array;
  readonly targets: Int32Array;
  /** The moves of the current burst, by rule. */
  readonly ruleCounts: Int32Array;
  /** Set once the observer has ended the leg. */
  finished: boolean;
}

/** What a burst returns when it has used all of its picks, or the leg has ended. */
export const BUSY = -2;
export const NO_SLOT = -1;

/**
 * Gives turns to the scheduler's picks: each is evaluated, and moves if it is enabled. Returns the first pick that is
 * not a woken interior node, or BUSY. Given `border`, a slot that holds all its permits, the first turn is that one's.
 */
export type Burst = (core: Core, picks: number, border: number) => number;

/**
 * One flat function, so that the JIT compiler's inlining budget is left for the protocol and the policy. Rare paths
 * stay out of it: each would deoptimize the loop when first taken.
 */
function compileBurst(width: number, plain: boolean, woken: number, parked: number, busy: number): Burst {
  return function burst(core: Core, picks: number, border: number): number {
    const { machine, scheduler, observer, flags, offsets, targets, ruleCounts } = core;
    const { state } = machine;
    let slot = border | 0;
    for (let left = picks | 0; left > 0; left--, slot = -1) {
      if (slot < 0) {
        slot = scheduler.pick();
        if (slot < 0 || flags[slot] !== woken) return slot;
      }
      const first = offsets[slot];
      const end = offsets[slot + 1];
      const name = machine.ask(slot, first, end - first);
      if (name === undefined) {
        flags[slot] = machine.listened ? flags[slot] ^ woken : parked;
        continue;
      }
      const rule = machine.answer(name, plain ? state : machine.pending, plain ? slot * width : 0);
      if (!plain) {
        observer?.before(slot);
        machine.commit(slot);
      }
      ruleCounts[rule]++;
      for (let edge = first; edge < end; edge++) {
        const neighbor = targets[edge];
        const flag = flags[neighbor];
        if ((flag & woken) !== 0) continue;
        flags[neighbor] = flag | woken;
        scheduler.woke(neighbor);
      }
      scheduler.woke(slot);
      if (!plain && observer?.after(slot, rule)) {
        core.finished = true;
        break;
      }
    }
    return busy;
  };
}

/** Inlined into its caller, the loop would use up the budget that it needs for the protocol. */
function neverInlined(burst: Burst): Burst {
  return new Proxy(burst, {});
}

const bursts = new WeakMap<Protocol, WeakMap<Policy, Map<string, Burst>>>();

/** Each protocol, policy and set of features has a loop of its own, into which the JIT compiler inlines them. */
export function burstFor(
  { machine: { protocol, setup }, observer }: Core,
  policy: Policy,
  countsRounds: boolean,
): Burst {
  const byPolicy = bursts.get(protocol) ?? new WeakMap<Policy, Map<string, Burst>>();
  const byKind = byPolicy.get(policy) ?? new Map<string, Burst>();
  const kind = `${observer?.constructor.name} ${countsRounds}`;
  const burst =
    byKind.get(kind) ??
    neverInlined(isolate(compileBurst)(setup.width, !observer && !protocol.randomized, WOKEN, PARKED, BUSY));
  bursts.set(protocol, byPolicy.set(policy, byKind.set(kind, burst)));
  return burst;
}
