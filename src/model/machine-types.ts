import type { Choices, Option } from "./choices.js";
import type { Draws } from "./draws.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

/** A protocol bound to a state array. The reference machine is one, and so is the compiled `Machine`. */
export interface Evaluator {
  readonly protocol: Protocol;
  readonly setup: Setup;
  /** The parameters as the protocol's code sees them. */
  readonly params: object;
  readonly state: Int32Array;
  /** By slot, for a protocol that draws or chooses; otherwise empty. `commit` keeps it. */
  readonly moveCounts: Uint32Array;
  /** The cells that the last evaluated move would give its node, and room for those of any other node. */
  readonly pending: Int32Array;
  /** The slot that the protocol's code last looked from, to name in an error. */
  readonly focus: number;
  draws: Draws;
  readonly choices: Choices;
  /** Returns the index of the slot's enabled rule, or DISABLED. Pass what it throws to `protocolFault`. */
  evaluate(slot: number): number;
  /** `evaluate`, for a caller that has no use for the move itself. */
  isEnabled(slot: number): boolean;
  /** The ways in which the daemon can have the slot move: none if it is disabled, and one if it does not choose. */
  optionsOf(slot: number): Option[];
  /** Carries out the move just evaluated. */
  commit(slot: number): void;
  /** What the protocol's functions take as `node`, as it is now. */
  view(slot: number): unknown;
}

/** What the engines run on. It refuses the slips that cost next to nothing to see. */
export interface Machine extends Evaluator {
  /** Whether the last evaluation looked at a neighbour. If not, no neighbour's move can change its answer. */
  readonly listened: boolean;
  /** Whether the last evaluation drew. */
  readonly drew: boolean;
  /** `evaluate` in two halves, for the hot loop, which has the slot's edges at hand and no use for `pending`. */
  ask(slot: number, firstEdge: number, degree: number): string | undefined;
  /** Writes the fields of the move that `ask` named from `into[at]` on, and returns its rule's index. */
  answer(rule: string, into: Int32Array, at: number): number;
  /** With `all`, also the ways to choose that give no move. */
  optionsOf(slot: number, all?: boolean): Option[];
  /** The slot's share of the potential, for a protocol that has one. */
  potential(slot: number): number;
}

export type MachineClass = new (
  setup: Setup,
  state: Int32Array,
  moveCounts: Uint32Array,
  draws: Draws,
  choices: Choices,
) => Machine;
