import { checkDelay, type Delay, longDelay } from "../../model/actors/delay.js";
import type { Machine } from "../../model/machine.js";
import { guarded } from "../../model/protocol-fault.js";
import { type RuleTypes, ruleActor } from "../../model/rule-actor.js";
import { graphSite } from "../../model/rule-sites.js";
import { holds, MachineSystem } from "../../model/system.js";
import { Tracker } from "../rules/tracker.js";
import type { MoveRecord } from "../trace/writer.js";
import { VirtualNetwork } from "./network.js";
import { Pacer } from "./pacer.js";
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
function refresh(census: Tracker, machine: Machine, slots: Iterable<number>): void {
  guarded(machine, () => {
    for (const slot of slots) census.refresh(slot);
  });
}

/** Runs a rule protocol as message actors in virtual time, from the machine's state, and leaves the last state there. */
export async function runDelayed(machine: Machine, options: DelayedOptions): Promise<DelayedResult> {
  const { protocol, setup } = machine;
  const { delay, faults, maxMoves = Number.POSITIVE_INFINITY, onMove } = options;
  const census = protocol.silent ? undefined : new Tracker(machine);
  const { offsets, targets, slots } = setup.layout;
  if (census) refresh(census, machine, slots);
  const system = new MachineSystem(machine, census);
  const isLegitimate = (): boolean =>
    census !== undefined && guarded(machine, () => holds(protocol, "legitimate", system));
  const ruleMoves = protocol.rules.map(() => 0);
  let moves = 0;
  let timeMs = 0;
  let legitimate = isLegitimate();

  const onEvent = ({ rule, fields, choices }: RuleTypes["event"], id: number, time: number): void => {
    if (moves === maxMoves) {
      network.stop();
      return;
    }
    const slot = slots[id];
    for (let field = 0; field < fields.length; field++) machine.pending[field] = fields[field];
    machine.commit(slot);
    onMove?.({ slot, rule, values: fields, choices, at: 0, worker: 0, start: 2 * moves, end: 2 * moves + 1 }, time);
    moves++;
    ruleMoves[rule]++;
    timeMs = time;
    if (census) refresh(census, machine, [slot, ...targets.subarray(offsets[slot], offsets[slot + 1])]);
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
