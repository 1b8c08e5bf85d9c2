// Looks for slips in states of its own choosing. The sample is fixed, so no seed decides whether one is found.

import { CoppiceError } from "../errors.js";
import { degreeOf } from "../graph/graph.js";
import { mix } from "../random.js";
import { checkDraws } from "./branches.js";
import { cellCount, cellList, copyCells, firstCell } from "./cells.js";
import { comparesNeighbors, importsPackage, indexesNeighborPort, moduleTextsOf } from "./copies.js";
import { KeyedDraws } from "./draws.js";
import { domainAt } from "./fields.js";
import { createMachine, DISABLED, type Evaluator } from "./machine.js";
import type { Protocol } from "./protocol.js";
import { guarded } from "./protocol-fault.js";
import { ReferenceMachine } from "./reference.js";
import type { Setup } from "./setup.js";
import { Slip, slip } from "./slip.js";
import { fillStart, finishSlot, randomizeSlot } from "./starts.js";
import { holds, MachineSystem } from "./system.js";

/** How many nodes and neighbours a sample may read: before a run, which must start at once, and before a check. */
export const SAMPLE_WORK = { run: 384, check: 4096 } as const;
const WHOLE_STATES = 4;
/** Reading the text takes as long as a small run. */
const comparisonsRead = new WeakSet<Protocol>();

/** Yields slots whose neighbourhoods add up to this much work, each once `prepare` has had its whole neighbourhood. */
function* visit(setup: Setup, work: number, prepare: (slot: number, round: number) => void): Iterable<number> {
  const { layout } = setup;
  const { nodes, offsets, targets, slots } = layout;
  for (let round = 0, left = work; left > 0; round++, left--) {
    // The first and last nodes are the likeliest to have a role of their own.
    const slot = slots[round % 2 === 0 ? (round >> 1) % nodes : nodes - 1 - ((round >> 1) % nodes)];
    if (degreeOf(layout, slot) > work) continue;
    left -= degreeOf(layout, slot);
    prepare(slot, round);
    for (let edge = offsets[slot]; edge < offsets[slot + 1]; edge++) {
      // A hub with a value for each port costs as much as many nodes.
      left -= cellCount(setup, targets[edge]) >> 6;
      prepare(targets[edge], round);
    }
    yield slot;
  }
}

/** Gives random states to one neighbourhood after another, and yields the slot at the centre of each. */
function sample({ setup, state }: Evaluator, work: number): Iterable<number> {
  return visit(setup, work, (slot, round) => randomizeSlot(setup, state, slot, mix(round, 1)));
}

function unseeded<Kind extends Evaluator>(machine: Kind): Kind {
  const setup = { ...machine.setup, seed: 0 };
  machine.draws = new KeyedDraws(setup, machine.moveCounts);
  machine.choices.source = new KeyedDraws(setup, machine.moveCounts, "choices");
  return machine;
}

/** What else a rule throws in a sampled state is for a run to report, if it gets there. */
function unlessThrown<Result>(action: () => Result): Result | undefined {
  try {
    return action();
  } catch (error) {
    if (error instanceof Slip || error instanceof CoppiceError) throw error;
    return undefined;
  }
}

function pendingOf({ pending, setup }: Evaluator, slot: number): number[] {
  return cellList(pending, 0, cellCount(setup, slot));
}

function outcomeOf(machine: Evaluator, slot: number): string | undefined {
  return unlessThrown(() => {
    const rule = machine.evaluate(slot);
    return rule === DISABLED ? "" : `${rule} ${pendingOf(machine, slot)}`;
  });
}

/** Two evaluations would seldom show a small chance, so the call itself is refused. */
function withoutMathRandom(machine: Evaluator, action: () => void): void {
  const { random } = Math;
  Math.random = (): never => slip("mathRandom");
  try {
    guarded(machine, () => withoutIndexedPorts(machine.setup, action));
  } finally {
    Math.random = random;
  }
}

const TRAPPED_PORTS = 64;

/** Indexing a number or a flag gives undefined, unless its prototype has something to say. */
function withoutIndexedPorts({ fields }: Setup, action: () => void): void {
  const ports = fields.some(({ shape }) => shape === "ports") ? [...Array(TRAPPED_PORTS).keys()] : [];
  const places = [Number.prototype, Boolean.prototype].flatMap((kind) => ports.map((port) => [kind, port] as const));
  for (const [kind, port] of places)
    Object.defineProperty(kind, port, { get: () => slip("indexedPort"), configurable: true });
  try {
    action();
  } finally {
    for (const [kind, port] of places) Reflect.deleteProperty(kind, port);
  }
}

function probeConditions(machine: Evaluator, work: number): void {
  const { protocol, setup, state } = machine;
  if (WHOLE_STATES * (setup.layout.nodes + setup.layout.targets.length) > work) return;
  for (let seed = 0; seed < WHOLE_STATES; seed++) {
    fillStart({ ...setup, seed }, state, "random");
    for (const condition of ["legitimate", "property"] as const) {
      const ask = (): boolean | undefined => unlessThrown(() => holds(protocol, condition, new MachineSystem(machine)));
      const answer = ask();
      if (ask() !== answer) slip("impureCondition");
      // The property need make sense only in a legitimate state.
      if (!answer) break;
    }
  }
}

/** Whether the slot's move changes when its neighbours take its own fields, or the least ones. */
function heeds(machine: Evaluator, slot: number, outcome: string | undefined): boolean {
  const { state, setup } = machine;
  const { layout, lows, highs, width } = setup;
  return [false, true].some((least) => {
    for (const other of layout.targets.subarray(layout.offsets[slot], layout.offsets[slot + 1])) {
      for (let cell = 0; cell < cellCount(setup, other); cell++) {
        const domain = domainAt(setup, degreeOf(layout, other), cell);
        const value = least || cell >= width ? lows[domain] : state[firstCell(setup, slot) + cell];
        state[firstCell(setup, other) + cell] = Math.max(lows[domain], Math.min(highs[domain], value));
      }
      finishSlot(setup, state, other);
    }
    return outcomeOf(machine, slot) !== outcome;
  });
}

/**
 * Makes the reference machine's checks on a compiled one. The reference machine is called in only for a rule that may
 * copy neighbours unseen, since it imports a package or learns nothing from them: once `move` has met a second kind of view, the JIT
 * compiler runs it at half the speed.
 */
export function probe(protocol: Protocol, setup: Setup, work: number): void {
  const machine = unseeded(createMachine(protocol, setup));
  let looked = false;
  let learned = false;
  withoutMathRandom(machine, () => {
    if (setup.fields.some(({ name, shape }) => shape === "ports" && indexesNeighborPort(protocol, name)))
      slip("indexedPort");
    if (!comparisonsRead.has(protocol) && comparesNeighbors(protocol)) slip("comparedNeighbors");
    comparisonsRead.add(protocol);
    for (const slot of sample(machine, work)) {
      const outcome = outcomeOf(machine, slot);
      looked ||= machine.listened;
      if (outcomeOf(machine, slot) !== outcome) slip("impure");
      if (machine.drew && outcome !== undefined) checkDraws(machine, outcome !== "", () => machine.isEnabled(slot));
      learned ||= heeds(machine, slot, outcome);
    }
    probeConditions(machine, work);
    if (JSON.stringify(machine.params) !== JSON.stringify(setup.params)) slip("assignedParams");
  });
  if (!looked || (learned && !importsPackage(moduleTextsOf(protocol)))) return;
  const reference = unseeded(new ReferenceMachine(protocol, setup, machine.state));
  guarded(reference, () => {
    for (const slot of sample(reference, work))
      if (outcomeOf(reference, slot) !== outcomeOf(machine, slot)) slip("emptyCopy");
  });
}

const WATCH_WORK = 128;
const WATCHED_STATES = 8;
/** A watch holds on to its graph, so only a small one's is kept for the protocol's later runs. */
const KEPT_EDGES = 1 << 14;
const watches = new WeakMap<Protocol, () => void>();

/**
 * A rule that depends on a counter or the clock can agree with itself for a while. So note its answers in a few states
 * now, and call the result when the work is done: it asks again. A run gives its `start`, whose states it visits anyway.
 */
export function watchPurity(protocol: Protocol, setup: Setup, start?: Int32Array): () => void {
  const kept = watches.get(protocol);
  if (kept) return kept;
  const machine = unseeded(createMachine(protocol, setup));
  const { state } = machine;
  const { offsets, targets } = setup.layout;
  const answer = (slot: number): number => {
    try {
      const rule = machine.evaluate(slot);
      return rule === DISABLED ? rule : pendingOf(machine, slot).reduce(mix, rule) >>> 0;
    } catch {
      return DISABLED - 1;
    }
  };
  const copy = (slot: number): void => {
    if (start) copyCells(start, firstCell(setup, slot), state, firstCell(setup, slot), cellCount(setup, slot));
  };
  const seen = Array.from(start ? visit(setup, WATCH_WORK, copy) : sample(machine, WATCH_WORK), (slot) => {
    const slots = [slot, ...targets.subarray(offsets[slot], offsets[slot + 1])];
    const cells = slots.flatMap((each) =>
      Array.from({ length: cellCount(setup, each) }, (_, cell) => firstCell(setup, each) + cell),
    );
    return { slot, cells, values: cells.map((cell) => state[cell]), due: answer(slot) };
  });
  const some = (enabled: boolean): typeof seen =>
    seen.filter(({ due }) => due >= 0 === enabled).slice(0, WATCHED_STATES / 2);
  const watched = [...some(true), ...some(false)];
  const watch = (): void =>
    guarded(machine, () => {
      for (const { slot, cells, values, due } of watched) {
        for (let at = 0; at < cells.length; at++) state[cells[at]] = values[at];
        if (answer(slot) !== due) slip("impure");
      }
    });
  if (targets.length + setup.layout.nodes <= KEPT_EDGES) watches.set(protocol, watch);
  return watch;
}
