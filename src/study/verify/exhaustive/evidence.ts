import { countsMoves } from "../../../model/choices.js";
import type { Execution } from "../execution.js";
import type { StateSpace } from "./space.js";
import type { Steps } from "./steps.js";
import { firstEscape } from "./survey.js";
import { ENDLESS, GOAL, type Table } from "./table.js";
import { type TrappingStep as Step, trappingSteps } from "./traps.js";

export interface Walk {
  readonly from: number;
  readonly steps: readonly Step[];
  readonly cycle?: boolean;
}

/** How many steps a search for a shorter cycle may look at. */
const SHORTENING_STEPS = 200_000;

function stepAt({ targets, movers }: Steps, at: number): Step {
  return { to: targets[at], movers: movers[at] };
}

function longestWalk(space: StateSpace, table: Table, from: number): Walk {
  const steps: Step[] = [];
  for (let state = from; table[state] > GOAL; state = steps[steps.length - 1].to) {
    const choices = space.stepsFrom(state);
    const at = choices.targets.findIndex((next) => table[next] === table[state] - 1);
    steps.push(stepAt(choices, at));
  }
  return { from, steps };
}

/** The cycle that the first steps lead into, by Brent's algorithm. */
function anyCycle(stepsFrom: (state: number) => Step[], start: number): Walk {
  for (let from = start, patience = 1; ; patience *= 2) {
    const steps: Step[] = [];
    let state = from;
    while (steps.length < patience) {
      const [step] = stepsFrom(state);
      steps.push(step);
      state = step.to;
      if (state === from) return { from, steps, cycle: true };
    }
    from = state;
  }
}

/** Every state is a start, so a livelock needs no lead-in. Breadth-first searches from its states then shorten it. */
function shortCycle(stepsFrom: (state: number) => Step[], start: number): Walk {
  const first = anyCycle(stepsFrom, start);
  let best = first;
  let allowance = SHORTENING_STEPS;
  for (const { to: from } of first.steps) {
    const arrivals = new Map<number, { readonly step: Step; readonly before: number; readonly length: number }>();
    const queue = [from];
    for (const before of queue) {
      const length = (arrivals.get(before)?.length ?? 0) + 1;
      if (allowance < 0) return best;
      if (arrivals.has(from) || length >= best.steps.length) break;
      for (const step of stepsFrom(before)) {
        allowance--;
        if (arrivals.has(step.to)) continue;
        arrivals.set(step.to, { step, before, length });
        queue.push(step.to);
      }
    }
    const steps: Step[] = [];
    for (let arrival = arrivals.get(from); arrival; ) {
      steps.push(arrival.step);
      arrival = arrival.length > 1 ? arrivals.get(arrival.before) : undefined;
    }
    if (steps.length > 0) best = { from, steps: steps.reverse(), cycle: true };
  }
  return best;
}

/** `unlucky` is a cycle that may need the draws' help; in a `livelock` the daemon can go on however they fall. */
export type EvidenceKind = "state" | "escape" | "longest" | "livelock" | "unlucky";

function walkOf(space: StateSpace, table: Table, kind: EvidenceKind, from: number): Walk {
  if (kind === "state") return { from, steps: [] };
  if (kind === "escape") {
    const at = firstEscape(space, from);
    return { from, steps: [stepAt(space.stepsFrom(from), at)] };
  }
  if (kind === "longest") {
    // Where every start is a goal, the first goal may be a state that was ruled out.
    const start = table[from] === GOAL ? table.findIndex((_, state) => space.isStart(state)) : from;
    return longestWalk(space, table, start);
  }
  return shortCycle((state) => {
    const steps = space.stepsFrom(state);
    if (kind === "livelock") return trappingSteps(space, state, steps, table);
    return Array.from({ length: steps.count }, (_, at) => stepAt(steps, at)).filter(({ to }) => table[to] === ENDLESS);
  }, from);
}

/** The execution that shows what the table says of a state. */
export function evidence(space: StateSpace, table: Table, kind: EvidenceKind, state: number): Execution {
  return executionOf(space, walkOf(space, table, kind, state));
}

export function executionOf(space: StateSpace, walk: Walk): Execution {
  const { numbering, moves } = space;
  const slots: number[] = [];
  const steps: number[] = [];
  const { protocol } = space.machine;
  const ways: ReturnType<typeof moves.wayToward>[] = [];
  numbering.load(walk.from);
  const start = numbering.values.slice();
  for (const [index, { to, movers, options }] of walk.steps.entries()) {
    for (let slot = 0, nth = 0; slot < numbering.sizes.length; slot++) {
      if ((movers & (1 << slot)) === 0) continue;
      slots.push(slot);
      steps.push(index + 1);
      const from = walk.steps[index - 1]?.to ?? walk.from;
      if (countsMoves(protocol)) ways.push(moves.wayToward(from, slot, to, options?.[nth++]));
    }
  }
  const cycleLength = walk.cycle ? walk.steps.length : undefined;
  const draws = protocol.randomized ? ways.map((way) => way.draws) : undefined;
  const choices = protocol.chooses ? ways.map((way) => way.choices) : undefined;
  return { start, slots, steps: space.steps === moves ? undefined : steps, draws, choices, cycleLength };
}
