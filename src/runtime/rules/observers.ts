import type { Machine } from "../../model/machine.js";
import { type AskOption, pinOption } from "./choosing.js";

/** Takes part in each move of a shard, while the node holds its permits. A run that needs none pays for none. */
export interface Observer {
  before?(slot: number): void;
  /** Returns true to end the segment. */
  after?(slot: number, rule: number): boolean;
}

/** One observer for a shard: the given ones in their order, around those that the segment's options call for. */
export function observe(
  { moveCostUs, movers }: { readonly moveCostUs?: number; readonly movers?: Uint8Array },
  first: readonly (Observer | undefined)[],
  ...others: (Observer | undefined)[]
): Required<Observer> | undefined {
  const observers = [
    ...first,
    moveCostUs ? spending(moveCostUs / 1000) : undefined,
    movers && marking(movers),
    ...others,
  ].filter((observer) => observer !== undefined);
  if (observers.length === 0) return undefined;
  const [{ before, after }] = observers;
  if (observers.length === 1 && before && after) return observers[0] as Required<Observer>;
  return {
    before(slot: number): void {
      for (const observer of observers) observer.before?.(slot);
    },
    after(slot: number, rule: number): boolean {
      let done = false;
      for (const observer of observers) if (observer.after?.(slot, rule)) done = true;
      return done;
    },
  };
}

/** Lets the policy choose each move's option, once the node holds its permits. */
export function choosing(machine: Machine, ask: AskOption): Observer {
  let step = 0;
  return { before: (slot: number): void => pinOption(machine, slot, ask(slot, ++step)) };
}

function spending(milliseconds: number): Observer {
  return {
    before(): void {
      // Real work keeps its core, so this spins instead of sleeping.
      for (const until = performance.now() + milliseconds; performance.now() < until; );
    },
  };
}

function marking(movers: Uint8Array): Observer {
  return {
    before(slot: number): void {
      movers[slot] = 1;
    },
  };
}
