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

/** What `burst` returns when it has used all of its picks, or the leg has ended. */
export const BUSY = -2;

export interface Loop {
  /** Evaluates a slot that holds all its permits, and moves it if it is enabled. Returns whether it was. */
  turn(core: Core, slot: number): boolean;
  /** Gives turns to the scheduler's picks. Returns the first pick that is not a woken interior node, or BUSY. */
  burst(core: Core, picks: number): number;
}

/** Rare paths stay out of here: each would deoptimize the loop when first taken. */
function compileLoop(woken: number, parked: number, busy: number): Loop {
  function turn(core: Core, slot: number): boolean {
    const { machine, flags } = core;
    const rule = machine.evaluate(slot);
    if (rule < 0) {
      flags[slot] = machine.listened ? flags[slot] ^ woken : parked;
      return false;
    }
    const { scheduler, observer, offsets, targets } = core;
    observer?.before(slot);
    machine.commit(slot);
    core.ruleCounts[rule]++;
    for (let edge = offsets[slot], end = offsets[slot + 1]; edge < end; edge++) {
      const neighbor = targets[edge];
      const flag = flags[neighbor];
      if ((flag & woken) !== 0) continue;
      flags[neighbor] = flag | woken;
      scheduler.woke(neighbor);
    }
    scheduler.woke(slot);
    if (observer?.after(slot, rule)) core.finished = true;
    return true;
  }

  function burst(core: Core, picks: number): number {
    const { scheduler, flags } = core;
    for (let left = picks; left > 0 && !core.finished; left--) {
      const slot = scheduler.pick();
      if (slot < 0 || flags[slot] !== woken) return slot;
      turn(core, slot);
    }
    return busy;
  }

  return { turn, burst };
}

const loops = new WeakMap<Protocol, WeakMap<Policy, Map<string, Loop>>>();

/** Each protocol, policy and set of features has a loop of its own, into which the JIT compiler inlines them. */
export function loopFor(protocol: Protocol, policy: Policy, features: string): Loop {
  const byPolicy = loops.get(protocol) ?? new WeakMap<Policy, Map<string, Loop>>();
  const byFeatures = byPolicy.get(policy) ?? new Map<string, Loop>();
  const loop = byFeatures.get(features) ?? isolate(compileLoop)(WOKEN, PARKED, BUSY);
  loops.set(protocol, byPolicy.set(policy, byFeatures.set(features, loop)));
  return loop;
}
