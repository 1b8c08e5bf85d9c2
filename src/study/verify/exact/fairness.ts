// A fair daemon can prevent convergence exactly if there is a fair end component: a set of states and actions in which
// it can stay however the draws fall, and take every action again and again, without neglecting a node.
import type { Walk } from "../exhaustive/evidence.js";
import { components, type Pause, shortestPath } from "./digraph.js";
import type { Fairness } from "./measures.js";
import { type DecisionProcess, walkAlong } from "./process.js";

export interface FairFinding {
  /** The starts from which the daemon can lead to such a component, or to a deadlock. */
  readonly divergentStarts: number;
  /** A fair cycle, if there is one. */
  readonly cycle?: Walk;
}

/** Closes edges until those that are left open form the fair end components. */
class EndComponents {
  readonly closed: Uint8Array;
  componentOf: Int32Array = new Int32Array(0);
  /** By component, as bits: the nodes that move in it. */
  moving: Int32Array = new Int32Array(0);

  constructor(private readonly process: DecisionProcess) {
    this.closed = new Uint8Array(process.targets.length);
  }

  async settle(fairness: Fairness, pause: Pause): Promise<void> {
    do {
      this.componentOf = (await components(this.process, pause, this.closed)).componentOf;
    } while (this.closeLeaks() || this.closeUnfair(fairness));
  }

  isInside(vertex: number): boolean {
    const { offsets } = this.process;
    for (let edge = offsets[vertex]; edge < offsets[vertex + 1]; edge++) if (!this.closed[edge]) return true;
    return false;
  }

  /** The daemon can avoid an action that leaves its component. It cannot avoid an outcome, so then the vertex goes. */
  private closeLeaks(): boolean {
    const { closed, componentOf } = this;
    const { states, offsets, targets } = this.process;
    let changed = false;
    for (let vertex = 0; vertex < componentOf.length; vertex++) {
      for (let edge = offsets[vertex]; edge < offsets[vertex + 1]; edge++) {
        if (closed[edge] || componentOf[targets[edge]] === componentOf[vertex]) continue;
        if (vertex < states) closed[edge] = 1;
        else changed = this.remove(vertex);
      }
    }
    return changed;
  }

  /** Weak fairness is owed to a node that is always enabled, and strong fairness to one that is enabled again and again. */
  private closeUnfair(fairness: Fairness): boolean {
    const { closed, componentOf } = this;
    const { states, offsets, enabled, movers } = this.process;
    const moving = new Int32Array(componentOf.length);
    const alwaysEnabled = new Int32Array(componentOf.length).fill(-1);
    for (let state = 0; state < states; state++) {
      alwaysEnabled[componentOf[state]] &= enabled[state];
      for (let edge = offsets[state]; edge < offsets[state + 1]; edge++) {
        if (!closed[edge]) moving[componentOf[state]] |= movers[edge];
      }
    }
    this.moving = moving;
    let changed = false;
    for (let state = 0; state < states; state++) {
      const owed = fairness === "weak" ? alwaysEnabled[componentOf[state]] : enabled[state];
      if ((owed & ~moving[componentOf[state]]) !== 0 && this.isInside(state)) changed = this.remove(state);
    }
    return changed;
  }

  private remove(vertex: number): true {
    const { offsets } = this.process;
    this.closed.fill(1, offsets[vertex], offsets[vertex + 1]);
    return true;
  }
}

/** A cycle in which each node moves if it can do so inside the component, and is disabled at some point if not. */
function fairCycle(process: DecisionProcess, ends: EndComponents, from: number): Walk {
  const { states, targets, movers, enabled } = process;
  const moving = ends.moving[ends.componentOf[from]];
  const edges: number[] = [];
  let here = from;
  const goOnTo = (wanted: (edge: number) => boolean): void => {
    if (edges.some(wanted)) return;
    for (const edge of shortestPath(process, here, (edge) => !ends.closed[edge], wanted)) edges.push(edge);
    here = targets[edges[edges.length - 1]];
  };
  for (let node = 1; node > 0; node <<= 1) {
    if (moving & node) goOnTo((edge) => edge < movers.length && (movers[edge] & node) !== 0);
    else if (enabled[from] & node) goOnTo((edge) => targets[edge] < states && (enabled[targets[edge]] & node) === 0);
  }
  const home =
    here === from
      ? []
      : shortestPath(
          process,
          here,
          (edge) => !ends.closed[edge],
          (edge) => targets[edge] === from,
        );
  return { ...walkAlong(process, from, [...edges, ...home]), cycle: true };
}

export async function checkFairly(
  process: DecisionProcess,
  fairness: Fairness,
  { isDeadlock, isStart }: Readonly<Record<"isDeadlock" | "isStart", (state: number) => boolean>>,
  pause: Pause,
): Promise<FairFinding> {
  const { states, offsets, targets } = process;
  const ends = new EndComponents(process);
  await ends.settle(fairness, pause);
  const { componentOf, order } = await components(process, pause);
  const diverges = new Uint8Array(order.length);
  let trapped = states;
  for (const vertex of order) {
    const inside = vertex < states && ends.isInside(vertex);
    if (inside) trapped = Math.min(trapped, vertex);
    if (inside || (vertex < states && isDeadlock(vertex))) diverges[componentOf[vertex]] = 1;
    for (let edge = offsets[vertex]; edge < offsets[vertex + 1]; edge++) {
      diverges[componentOf[vertex]] |= diverges[componentOf[targets[edge]]];
    }
  }
  let divergentStarts = 0;
  for (let state = 0; state < states; state++) if (diverges[componentOf[state]] && isStart(state)) divergentStarts++;
  return { divergentStarts, ...(trapped < states && { cycle: fairCycle(process, ends, trapped) }) };
}
