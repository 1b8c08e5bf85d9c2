import { DISABLED, type Machine } from "../../model/machine.js";
import { guarded } from "../../model/protocol-fault.js";
import { type Census, tallyAt } from "../../model/system.js";

/**
 * Knows exactly which of a shard's nodes are enabled, and so when a round ends: once every node that was enabled at
 * its start has moved or been disabled. Its host must refresh each node whose neighbourhood changes.
 */
export class Tracker implements Census {
  enabled = 0;
  tally = 0;
  /** The rounds that have begun. */
  rounds = 0;
  /** The nodes that the current round still waits for. */
  pending = 0;
  /** By slot. */
  readonly isEnabled: Uint8Array;
  private readonly machine: Machine;
  /** The round in which each slot was last enabled afresh. */
  private readonly since: Int32Array;
  private readonly tallies: Float64Array | undefined;

  constructor(machine: Machine, isEnabled: Uint8Array = new Uint8Array(machine.setup.layout.nodes)) {
    const { silent, tally } = machine.protocol;
    this.machine = machine;
    this.isEnabled = isEnabled;
    this.since = new Int32Array(isEnabled.length);
    this.tallies = tally && !silent ? new Float64Array(isEnabled.length) : undefined;
  }

  /** Returns the slot's enabled rule, whose move the machine then holds. */
  refresh(slot: number): number {
    if (this.tallies) this.recount(this.tallies, slot);
    const rule = this.machine.evaluate(slot);
    if (rule === DISABLED) this.retire(slot);
    else this.enlist(slot);
    return rule;
  }

  /** The slot is enabled. */
  enlist(slot: number): void {
    if (this.isEnabled[slot] === 1) return;
    this.isEnabled[slot] = 1;
    this.since[slot] = this.rounds;
    this.enabled++;
  }

  /** The slot has moved or is disabled. */
  retire(slot: number): void {
    if (this.isEnabled[slot] === 0) return;
    this.isEnabled[slot] = 0;
    this.enabled--;
    if (this.since[slot] !== this.rounds) this.pending--;
  }

  isPending(slot: number): boolean {
    return this.isEnabled[slot] === 1 && this.since[slot] !== this.rounds;
  }

  /** Call before a step, when no shard has a node pending. */
  beginRound(): void {
    this.rounds++;
    this.pending = this.enabled;
  }

  private recount(tallies: Float64Array, slot: number): void {
    const share = guarded(this.machine, () => tallyAt(this.machine, slot));
    this.tally += share - tallies[slot];
    tallies[slot] = share;
  }
}
