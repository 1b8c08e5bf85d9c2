import { DISABLED, type Machine } from "../../../model/machine.js";
import type { LazyScheduler } from "../../../model/policy.js";
import { guarded } from "../../../model/protocol-fault.js";
import { endsSegment, MachineSystem } from "../../../model/system.js";
import type { Observer } from "../observers.js";
import type { Offers } from "../offers.js";
import type { RunSegment } from "../segment.js";
import { Tracker } from "../tracker.js";

/**
 * Looks at a node's whole neighbourhood after each move, for what laziness cannot give: a policy's exact candidates,
 * and the first legitimate state of a protocol that never falls silent. With offers, it is the scheduler too.
 */
export class ExactTracking implements Observer, LazyScheduler {
  /** Only where rounds or a census need it. */
  readonly tracker: Tracker | undefined;
  readonly offers: Offers | undefined;
  private readonly machine: Machine;
  private readonly system: MachineSystem | undefined;
  private readonly offsets: Int32Array;
  private readonly targets: Int32Array;
  private readonly first: number;
  private readonly end: number;
  /** By slot: whether it is this shard's, and a neighbour's move could matter to it. */
  private readonly heeds: Uint8Array;
  private readonly beyond: boolean;
  private moves = 0;

  constructor(
    machine: Machine,
    offers: Offers | undefined,
    first: number,
    end: number,
    { rounds, stepsBeyond }: RunSegment,
  ) {
    this.beyond = stepsBeyond !== undefined;
    this.machine = machine;
    this.offers = offers;
    this.tracker = rounds || !machine.protocol.silent ? new Tracker(machine) : undefined;
    this.system = machine.protocol.silent ? undefined : new MachineSystem(machine, this.tracker);
    this.offsets = machine.setup.layout.offsets;
    this.targets = machine.setup.layout.targets;
    this.heeds = new Uint8Array(machine.setup.layout.nodes).fill(1, first, end);
    this.first = first;
    this.end = end;
  }

  /** Returns whether the segment is over before its first move. */
  begin(): boolean {
    const { tracker = new Tracker(this.machine), offers, first, end } = this;
    for (let slot = first; slot < end; slot++) tracker.refresh(slot);
    if (offers)
      for (const slot of this.machine.setup.layout.slots) if (tracker.isEnabled[slot]) offers.update(slot, true);
    return this.isOver();
  }

  before(): void {
    if (this.tracker?.pending === 0) this.tracker.beginRound();
  }

  after(slot: number): boolean {
    const { offsets, targets, heeds } = this;
    this.moves++;
    this.tracker?.retire(slot);
    this.offers?.moved(slot);
    for (let edge = offsets[slot], end = offsets[slot + 1]; edge <= end; edge++) {
      const affected = edge < end ? targets[edge] : slot;
      if (edge === end || heeds[affected] === 1) this.refresh(affected);
    }
    return this.system !== undefined && this.isOver();
  }

  refresh(slot: number): void {
    const { tracker, machine } = this;
    let is: boolean;
    if (tracker !== undefined && this.system !== undefined) is = tracker.refresh(slot) !== DISABLED;
    else {
      is = machine.isEnabled(slot);
      this.heeds[slot] = machine.listened ? 1 : 0;
      if (is) tracker?.enlist(slot);
      else tracker?.retire(slot);
    }
    this.offers?.update(slot, is);
  }

  /** A neighbour in another shard moved. Offering the slot anew lets a policy revise what it thought of it. */
  neighborMoved(slot: number): void {
    this.tracker?.retire(slot);
    this.offers?.update(slot, false);
    this.refresh(slot);
  }

  woke(): void {}

  pick(): number {
    const offers = this.offers as Offers;
    return offers.count === 0 ? -1 : offers.pickOne(this.moves + 1);
  }

  private isOver(): boolean {
    const { machine, system } = this;
    return system !== undefined && guarded(machine, () => endsSegment(machine.protocol, system, this.beyond));
  }
}
