import { portTo } from "../graph/layout.js";
import { compileMachine } from "./compile.js";
import { type Draws, KeyedDraws } from "./draws.js";
import { fieldCode } from "./field-code.js";
import { isolate } from "./isolate.js";
import type { Protocol } from "./protocol.js";
import type { Setup } from "./setup.js";

/** What `evaluate` returns for a node with no enabled rule. */
export const DISABLED = -1;

/** A protocol bound to a state array: the one place where its rules are evaluated, in every host. */
export interface Machine {
  readonly protocol: Protocol;
  readonly setup: Setup;
  readonly state: Int32Array;
  /** By slot, for a randomized protocol; otherwise empty. `commit` keeps it. */
  readonly moveCounts: Uint32Array;
  /** The fields that the last evaluated move would give its node. */
  readonly pending: Int32Array;
  /** The slot that the protocol's code last looked from, to name in an error. */
  readonly focus: number;
  /** Whether the last evaluation looked at a neighbour. If not, no neighbour's move can change its answer. */
  readonly listened: boolean;
  draws: Draws;
  /** Returns the index of the slot's enabled rule, or DISABLED. Pass what it throws to `protocolFault`. */
  evaluate(slot: number): number;
  /** `evaluate`, for a caller that has no use for the move itself. */
  isEnabled(slot: number): boolean;
  /** Evaluates the slot, and says whether the rule left `node` as it was. */
  leavesNodeAlone(slot: number): boolean;
  /** Carries out the move just evaluated. */
  commit(slot: number): void;
  /** `evaluate` in two halves, for the hot loop, which has the slot's edges at hand and no use for `pending`. */
  ask(slot: number, firstEdge: number, degree: number): string | undefined;
  /** Writes the fields of the move that `ask` named from `into[at]` on, and returns its rule's index. */
  answer(rule: string, into: Int32Array, at: number): number;
  /** The slot's share of the potential, for a protocol that has one. */
  potential(slot: number): number;
  /** What the protocol's functions take as `node`, as it is now. */
  view(slot: number): unknown;
}

export type MachineClass = new (setup: Setup, state: Int32Array, moveCounts: Uint32Array, draws: Draws) => Machine;

const classes = new WeakMap<Protocol, MachineClass>();

function compile(protocol: Protocol): MachineClass {
  const { load, plainlyFits, store } = fieldCode(protocol);
  const { move, fields, rules, randomized } = protocol;
  const width = Object.keys(fields).length;
  return isolate(compileMachine)(
    protocol,
    move,
    width,
    randomized,
    load,
    plainlyFits,
    store,
    fieldCode(protocol),
    portTo,
    rules[0],
    rules[1],
    rules[2],
  );
}

export function createMachine(
  protocol: Protocol,
  setup: Setup,
  state: Int32Array = new Int32Array(setup.layout.nodes * setup.width),
  moveCounts: Uint32Array = new Uint32Array(protocol.randomized ? setup.layout.nodes : 0),
): Machine {
  const Bound = classes.get(protocol) ?? compile(protocol);
  classes.set(protocol, Bound);
  return new Bound(setup, state, moveCounts, new KeyedDraws(setup, moveCounts));
}
