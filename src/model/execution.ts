import type { OutputValue } from "./protocol.js";

/** A step that the execution could not have taken. */
export class IllegalStep extends Error {}

/** A condition that fails: its kind, such as `always` or `property`, and its name. */
export interface BrokenCondition {
  readonly kind: string;
  readonly name: string;
}

/**
 * A protocol under way on a reference machine. It is all that replay, reports and the stepper know of a protocol,
 * whether that is written as rules or as an actor. Steps are plain data, and nodes are indices in node order.
 */
export interface Execution<Step = unknown> {
  /** What may happen next. Faults and inputs, which come from outside, are not listed. */
  possible(): Step[];
  /** Takes a step: a possible one, a fault or an input. Any other throws `IllegalStep`, and changes nothing. */
  apply(step: Step): void;
  /** Takes the last step back, and returns whether there was one. Without it, a stepper starts over. */
  undo?(): boolean;
  /** A step in words, before it is taken. */
  describe(step: Step): string;
  /** A copy of a node's state. */
  state(node: number): unknown;
  outputs(): Record<string, OutputValue>;
  /** The first of the protocol's conditions that fails in this state. */
  broken(): BrokenCondition | undefined;
}
