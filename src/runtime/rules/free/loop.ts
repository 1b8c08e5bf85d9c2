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

/** All that the hot loop touches. */
export interface Core {
  readonly machine: Machine;
  /** The machine's own, in a place where the compiler cannot see which function it is. */
  readonly ask: Machine["ask"];
  readonly scheduler: LazyScheduler;
  readonly observer: Required<Observer> | undefined;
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

/**
 * One flat function, so that the JIT compiler's inlining budget is left for the protocol and the policy. Rare paths
 * stay out of it: each would deoptimize the loop when first taken. It serves the slots whose flags are `ready`.
 */
function compileBurst(
  width: number,
  plain: boolean,
  choosing: boolean,
  crowded: boolean,
  ready: number,
  woken: number,
  parked: number,
  busy: number,
  only: Core | undefined,
): Burst {
  return function burst(owner: CoreOwner, picks: number): number {
    // The compiler drops a read that has never run, where it would keep a choice between two values.
    const core = only ?? owner.core;
    const { machine, scheduler, observer, flags, offsets, targets, ruleCounts } = core;
    const { state } = machine;
    for (let left = picks | 0; left > 0; left--) {
      const slot = scheduler.pick();
      if (slot < 0 || flags[slot] !== ready) return slot;
      const first = offsets[slot];
      const end = offsets[slot + 1];
      // Beside much other code the budget would run out halfway through the rules, so they are then called apart.
      const name: string | undefined = crowded
        ? Reflect.apply(core.ask, machine, [slot, first, end - first])
        : machine.ask(slot, first, end - first);
      if (name === undefined) {
        flags[slot] = machine.listened ? ready ^ woken : parked;
        continue;
      }
      let rule = machine.answer(name, plain ? state : machine.pending, plain ? slot * width : 0);
      if (!plain) {
        observer?.before(slot);
        if (choosing) rule = machine.evaluate(slot);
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

/** With `only`, a loop for that core alone, whose arrays and parameters the JIT compiler then treats as constants. */
export function newBurst({ machine, observer }: Core, ready: number, crowded: boolean, only?: Core): Burst {
  const { protocol } = machine;
  const width = fixedWidth(protocol);
  const plain = !observer && !countsMoves(protocol) && width > 0;
  return isolate(compileBurst)(
    width,
    plain,
    protocol.chooses && observer !== undefined,
    crowded,
    ready,
    WOKEN,
    PARKED,
    BUSY,
    only,
  );
}

const bursts = new WeakMap<Protocol, WeakMap<Policy, Map<string, Burst>>>();

/**
 * Each protocol, policy and set of features has loops of its own, into which the JIT compiler inlines them: one for
 * interior nodes, and one for border nodes that hold all their permits.
 */
export function burstFor(core: Core, policy: Policy, ready: number, crowded: boolean): Burst {
  const {
    machine: { protocol },
    observer,
    scheduler,
  } = core;
  const byPolicy = bursts.get(protocol) ?? new WeakMap<Policy, Map<string, Burst>>();
  const byKind = byPolicy.get(policy) ?? new Map<string, Burst>();
  const kind = `${observer?.constructor.name} ${scheduler.constructor.name} ${ready} ${crowded}`;
  const burst = byKind.get(kind) ?? newBurst(core, ready, crowded);
  bursts.set(protocol, byPolicy.set(policy, byKind.set(kind, burst)));
  return burst;
}
