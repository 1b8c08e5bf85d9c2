import { DISABLED, type Machine } from "../../model/machine.js";
import { guarded } from "../../model/protocol-fault.js";
import { type RuleTypes, ruleActor } from "../../model/rule-actor.js";
import { graphSite } from "../../model/rule-sites.js";
import { type Census, MachineSystem, tallyAt } from "../../model/system.js";
import type { MoveRecord } from "../trace/writer.js";
import { VirtualNetwork } from "./network.js";
import { Pacer } from "./pacer.js";
import { checkDelay, type Delay, longDelay } from "./virtual/delay.js";
import type { NetworkFaults, Traffic } from "./virtual/options.js";

export interface DelayedOptions {
  readonly delay: Delay;
  readonly faults?: NetworkFaults;
  readonly maxMoves?: number;
  readonly signal?: AbortSignal;
  /** Gets each move in order, after it has been applied to the machine. */
  onMove?(move: MoveRecord, timeMs: number): void;
  onProgress?(moves: number): void;
}

export interface DelayedResult {
  /** Whether it fell silent or, if it never does, reached a legitimate state. */
  readonly converged: boolean;
  readonly moves: number;
  /** By rule index. */
  readonly ruleMoves: readonly number[];
  /** The virtual time of the last move. */
  readonly timeMs: number;
  readonly traffic: Traffic;
}

/** Keeps a legitimacy test cheap enough to run after every move. */
class RunningCensus implements Census {
  enabled = 0;
  tally = 0;
  private readonly machine: Machine;
  private readonly flags: Uint8Array;
  private readonly shares: Float64Array;

  constructor(machine: Machine) {
    this.machine = machine;
    this.flags = new Uint8Array(machine.setup.layout.nodes);
    this.shares = new Float64Array(this.flags.length);
    for (let slot = 0; slot < this.flags.length; slot++) this.recount(slot);
  }

  moved(slot: number): void {
    const { offsets, targets } = this.machine.setup.layout;
    this.recount(slot);
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) this.recount(targets[edge]);
  }

  private recount(slot: number): void {
    const flag = Number(this.machine.evaluate(slot) !== DISABLED);
    const share = tallyAt(this.machine, slot);
    this.enabled += flag - this.flags[slot];
    this.tally += share - this.shares[slot];
    this.flags[slot] = flag;
    this.shares[slot] = share;
  }
}

/** Runs a rule protocol as message actors in virtual time, from the machine's state, and leaves the last state there. */
export async function runDelayed(machine: Machine, options: DelayedOptions): Promise<DelayedResult> {
  const { protocol, setup } = machine;
  const { delay, faults, maxMoves = Number.POSITIVE_INFINITY, onMove } = options;
  const census = protocol.silent ? undefined : guarded(machine, () => new RunningCensus(machine));
  const system = new MachineSystem(machine, census);
  const isLegitimate = (): boolean => census !== undefined && guarded(machine, () => protocol.legitimate(system));
  const ruleMoves = protocol.rules.map(() => 0);
  let moves = 0;
  let timeMs = 0;
  let legitimate = isLegitimate();

  const onEvent = ({ rule, fields }: RuleTypes["event"], id: number, time: number): void => {
    if (moves === maxMoves) {
      network.stop();
      return;
    }
    const slot = setup.layout.slots[id];
    for (let field = 0; field < fields.length; field++) machine.pending[field] = fields[field];
    machine.commit(slot);
    onMove?.({ slot, rule, values: fields, at: 0, worker: 0, start: 2 * moves, end: 2 * moves + 1 }, time);
    moves++;
    ruleMoves[rule]++;
    timeMs = time;
    if (census) guarded(machine, () => census.moved(slot));
    legitimate = isLegitimate();
    if (legitimate) network.stop();
  };
  // A node that is always enabled must let time pass, or its neighbours' requests would never arrive.
  const restMs = protocol.silent ? 0 : longDelay(checkDelay(delay)) || 1;
  const actor = ruleActor(protocol.name, graphSite(protocol, setup, machine.state, restMs));
  const network = new VirtualNetwork(actor, { graph: setup.graph, seed: setup.seed, delay, faults, onEvent });
  const end = legitimate ? "stopped" : await new Pacer(options.signal, () => options.onProgress?.(moves)).run(network);
  const converged = protocol.silent ? end === "idle" : legitimate;
  return { converged, moves, ruleMoves, timeMs, traffic: network.traffic };
}
