import { cellCount, copyCells, firstCell } from "../../../model/cells.js";
import { DISABLED, type Machine } from "../../../model/machine.js";
import { Tracker } from "../tracker.js";

const STALE = 1;
const LISTED = 2;

/** A shard's part of a lockstep run: its enabled nodes, each with its move worked out, and those to look at again. */
export class Frontier {
  readonly tracker: Tracker;
  /** The first `listed` are the enabled slots, and some that no longer are. */
  readonly list: Int32Array;
  listed = 0;
  /** The first `staleCount` must be refreshed. */
  readonly stale: Int32Array;
  staleCount = 0;
  /** By slot. */
  readonly rules: Int32Array;
  private readonly proposals: Int32Array;
  private readonly flags: Uint8Array;
  private readonly machine: Machine;
  /** The cells of each node, or 0 if that depends on its degree. */
  private readonly width: number;

  constructor(machine: Machine, enabled: Uint8Array, first: number, end: number) {
    this.machine = machine;
    this.width = machine.setup.portWidth === 0 ? machine.setup.width : 0;
    this.tracker = new Tracker(machine, enabled);
    this.list = new Int32Array(end - first);
    this.stale = new Int32Array(end - first);
    this.rules = new Int32Array(enabled.length);
    this.proposals = new Int32Array(machine.state.length);
    this.flags = new Uint8Array(enabled.length);
    for (let slot = first; slot < end; slot++) this.outdate(slot);
  }

  outdate(slot: number): void {
    if (this.flags[slot] & STALE) return;
    this.flags[slot] |= STALE;
    this.stale[this.staleCount++] = slot;
  }

  /** Reads the state, so no shard may be moving. */
  refresh(): void {
    const { tracker, flags, stale, list, rules, proposals, staleCount, width } = this;
    const { pending, setup } = this.machine;
    for (let at = 0; at < staleCount; at++) {
      const slot = stale[at];
      const rule = tracker.refresh(slot);
      if (rule === DISABLED) {
        flags[slot] &= LISTED;
        continue;
      }
      if (flags[slot] === STALE) list[this.listed++] = slot;
      flags[slot] = LISTED;
      rules[slot] = rule;
      if (width > 0) for (let cell = 0; cell < width; cell++) proposals[slot * width + cell] = pending[cell];
      else copyCells(pending, 0, proposals, firstCell(setup, slot), cellCount(setup, slot));
    }
    this.staleCount = 0;
  }

  /** Drops the disabled slots from the list. */
  prune(): void {
    const { list, listed, flags } = this;
    const { isEnabled } = this.tracker;
    let kept = 0;
    for (let at = 0; at < listed; at++) {
      if (isEnabled[list[at]]) list[kept++] = list[at];
      else flags[list[at]] = 0;
    }
    this.listed = kept;
  }

  /** Carries out a slot's move without reading the state, which other moves of the step may have changed. */
  commit(slot: number): void {
    const { pending, setup } = this.machine;
    const { width, proposals } = this;
    if (width > 0) for (let cell = 0; cell < width; cell++) pending[cell] = proposals[slot * width + cell];
    else copyCells(proposals, firstCell(setup, slot), pending, 0, cellCount(setup, slot));
    this.machine.commit(slot);
    this.outdate(slot);
  }
}
