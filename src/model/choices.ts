import { Branches } from "./branches.js";
import { type Draws, givenDraws } from "./draws.js";
import type { Protocol } from "./protocol.js";

/** One way in which the daemon can answer the calls of `node.choose` in a move: its answer to each, in order. */
export type Option = readonly number[];

/** Whether a protocol's moves depend on the seed, which is keyed by how often each node has moved. */
export function countsMoves({ randomized, chooses }: Protocol): boolean {
  return randomized || chooses;
}

/** Answers `node.choose` for one machine. A node is enabled if any option gives it a move, and it takes only those. */
export class Choices {
  /** The option of the last evaluation. */
  made: number[] = [];
  /** Answers for a node that has no pin. By default the seed does, and gives every option a chance. */
  source: Pick<Draws, "below">;
  /** By slot: the option that its next move must take. */
  readonly pins = new Map<number, Option>();
  private current: Pick<Draws, "below">;
  private readonly branches = new Branches();

  constructor(source: Draws) {
    this.source = source;
    this.current = source;
  }

  choose(slot: number, bound: number): number {
    const choice = this.current.below(slot, this.made.length, bound);
    this.made.push(choice);
    return choice;
  }

  /** Call before `move` is asked again, to give it the same answers. */
  rewind(): void {
    this.made = [];
  }

  /** Every option with which `ask`, which calls `move`, names a rule; or with `all`, every one. */
  options(ask: () => unknown, all: boolean = false): Option[] {
    const options: Option[] = [];
    this.branches.each(() => {
      if (this.attempt(this.branches, ask) !== undefined || all) options.push(this.made);
    });
    return options;
  }

  /** Calls `ask` until it has made the move that the slot is to take, if it has one. */
  settle<Rule>(slot: number, ask: () => Rule | undefined): Rule | undefined {
    const pin = this.pins.get(slot);
    const rule = this.attempt(pin ? givenDraws(pin) : this.source, ask);
    const calls = this.made.length;
    if (rule !== undefined || pin || calls === 0) return rule;
    const options = this.options(ask);
    if (options.length === 0) return undefined;
    return this.attempt(givenDraws(options[this.source.below(slot, calls, options.length)]), ask);
  }

  /** Runs `action` with a slot's option pinned, if one is given. */
  with<Result>(slot: number, option: Option | undefined, action: () => Result): Result {
    if (!option) return action();
    this.pins.set(slot, option);
    try {
      return action();
    } finally {
      this.pins.delete(slot);
    }
  }

  private attempt<Rule>(source: Choices["source"], ask: () => Rule): Rule {
    this.current = source;
    this.rewind();
    return ask();
  }
}
