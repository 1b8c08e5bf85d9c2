import type { Execution } from "../execution.js";
import type { Daemon } from "./daemon.js";
import { firstEscape } from "./survey.js";
import { ENDLESS, GOAL, type Table } from "./table.js";
import { trappingSteps } from "./traps.js";

/** The state that a step leads to, and the set of nodes that move in it. */
interface Step {
  readonly to: number;
  readonly movers: number;
}

interface Walk {
  readonly from: number;
  readonly steps: readonly Step[];
  readonly cycle?: boolean;
}

/** How many steps a search for a shorter cycle may look at. */
const SHORTENING_STEPS = 200_000;

function stepAt({ successors, movers }: Daemon, at: number): Step {
  return { to: successors[at], movers: movers[at] };
}

function longestWalk(daemon: Daemon, table: Table, from: number): Walk {
  const steps: Step[] = [];
  for (let state = from; table[state] > GOAL; state = steps[steps.length - 1].to) {
    const count = daemon.expand(state);
    const at = daemon.successors.subarray(0, count).findIndex((next) => table[next] === table[state] - 1);
    steps.push(stepAt(daemon, at));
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

function walkOf(daemon: Daemon, table: Table, kind: EvidenceKind, from: number): Walk {
  if (kind === "state") return { from, steps: [] };
  if (kind === "escape") return { from, steps: [stepAt(daemon, firstEscape(daemon, daemon.expand(from)))] };
  if (kind === "longest") return longestWalk(daemon, table, from);
  return shortCycle((state) => {
    const count = daemon.expand(state);
    const places = kind === "livelock" ? trappingSteps(daemon, count, table) : [...Array(count).keys()];
    return places.map((at) => stepAt(daemon, at)).filter(({ to }) => table[to] === ENDLESS);
  }, from);
}

/** The execution that shows what the table says of a state. */
export function evidence(daemon: Daemon, table: Table, kind: EvidenceKind, state: number): Execution {
  const { space } = daemon;
  const walk = walkOf(daemon, table, kind, state);
  const slots: number[] = [];
  const steps: number[] = [];
  const draws: number[][] | undefined = space.machine.protocol.randomized ? [] : undefined;
  space.load(walk.from);
  const start = space.machine.state.slice();
  for (const [index, { to, movers }] of walk.steps.entries()) {
    for (let slot = 0; slot < space.nodes; slot++) {
      if ((movers & (1 << slot)) === 0) continue;
      slots.push(slot);
      steps.push(index + 1);
      draws?.push(space.drawsToward(slot, to));
    }
    space.load(to);
  }
  const cycleLength = walk.cycle ? walk.steps.length : undefined;
  return { start, slots, steps: daemon.central ? undefined : steps, draws, cycleLength };
}
