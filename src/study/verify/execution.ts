import type { Draft } from "../../draft.js";
import { Branches } from "../../model/branches.js";
import { cellCount, cellList } from "../../model/cells.js";
import { createMachine, type Machine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import type { Setup } from "../../model/setup.js";
import { nameState, slotName } from "../../model/states.js";
import { firstBroken, holds, MachineSystem } from "../../model/system.js";
import { judge } from "../../runtime/rules/verdict.js";
import type { RunInfo } from "../../runtime/trace/format.js";
import { type MoveRecord, TraceWriter } from "../../runtime/trace/writer.js";
import type { Witness, WitnessMove } from "./options.js";

/** A start and a schedule: all that it takes to run an execution again. */
export interface Execution {
  readonly start: Int32Array;
  /** The slot of each move. */
  readonly slots: ArrayLike<number>;
  /** The step of each move, from 1. Without it, each move is a step. */
  readonly steps?: ArrayLike<number>;
  /** The draws of each move. Without it, they come from the seed. */
  readonly draws?: readonly (readonly number[])[];
  /** The answers to each move's calls of `node.choose`, likewise. */
  readonly choices?: readonly (readonly number[])[];
  readonly cycleLength?: number;
}

/** A result has at most this many nodes and steps, so that it costs its caller nothing to receive. */
const WITNESS_LENGTH = 1000;

/** Carries out an execution on a machine in its start, and yields the moves of each step once it is made. */
export function* perform(machine: Machine, { slots, steps, draws, choices }: Execution): Iterable<MoveRecord[]> {
  const { pending, setup } = machine;
  const branches = new Branches();
  if (draws) machine.draws = branches;
  let moves: MoveRecord[] = [];
  for (let move = 0; move < slots.length; move++) {
    const slot = slots[move];
    branches.taken = draws ? [...draws[move]] : [];
    const rule = machine.choices.with(slot, choices?.[move], () => machine.evaluate(slot));
    const values = cellList(pending, 0, cellCount(setup, slot));
    const made = {
      slot,
      rule,
      values,
      at: 0,
      step: steps?.[move],
      draws: draws?.[move],
      choices: machine.choices.made,
    };
    moves.push({ ...made, worker: 0, start: 2 * move, end: 2 * move + 1 });
    if (steps && steps[move + 1] === steps[move]) continue;
    for (const { slot, values } of moves) {
      pending.set(values);
      machine.commit(slot);
    }
    yield moves;
    moves = [];
  }
}

/** The invariant that the machine's state breaks, if it is legitimate. */
function brokenIn(machine: Machine): string | undefined {
  const { protocol } = machine;
  if (Object.keys(protocol.invariants).length === 0) return undefined;
  const system = new MachineSystem(machine);
  return guarded(machine, () => (holds(protocol, "legitimate", system) ? firstBroken(protocol, system) : undefined));
}

export function describe(protocol: Protocol, setup: Setup, execution: Execution): Witness {
  const { start, cycleLength } = execution;
  const steps: WitnessMove[][] = [];
  const named = ({ slot, rule, values, draws, choices }: MoveRecord): WitnessMove => ({
    node: slotName(setup, slot),
    rule: protocol.rules[rule],
    state: nameState(setup, slot, values, 0),
    ...(draws && draws.length > 0 && { draws }),
    ...(choices && choices.length > 0 && { choices }),
  });
  const machine = createMachine(protocol, setup, start.slice());
  for (const moves of perform(machine, execution)) {
    if (steps.push(moves.map(named)) === WITNESS_LENGTH) break;
  }
  const states = Array.from(setup.layout.slots.subarray(0, WITNESS_LENGTH), (slot) => ({
    node: slotName(setup, slot),
    state: nameState(setup, slot, start),
  }));
  const broken = steps.length < WITNESS_LENGTH && brokenIn(machine);
  return { start: states, steps, ...(broken && { broken }), ...(cycleLength !== undefined && { cycleLength }) };
}

export function writeTrace(draft: Draft, protocol: Protocol, setup: Setup, execution: Execution, info: RunInfo): void {
  const machine = createMachine(protocol, setup, execution.start.slice());
  const writer = new TraceWriter(draft, protocol, machine, info);
  for (const moves of perform(machine, execution)) for (const move of moves) writer.move(move);
  const { cycleLength } = execution;
  writer.finish({ converged: judge(protocol, machine).converged, cycleLength });
}
