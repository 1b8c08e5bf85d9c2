import { CoppiceError } from "../../../errors.js";
import type { Adjacency } from "../../../graph/graph.js";
import type { DaemonName } from "../options.js";
import type { Moves } from "./moves.js";
import { specialize } from "./specialize.js";
import { type Lister, roomForSteps } from "./steps.js";

const MAX_STEPS = 1 << 24;

function refuse(): never {
  throw new CoppiceError("LIMIT", `one state has over ${MAX_STEPS.toLocaleString("en")} successors, the limit`);
}

/** `rivals` holds, for each node, those that it may not move with. */
function joiningLoop(
  moves: Lister,
  steps: Omit<Lister, "list">,
  rivals: Int32Array,
  synchronous: boolean,
  overflow: () => never,
): Lister["list"] {
  const { list, targets: singleTargets, movers: singleMovers } = moves;
  const { targets, movers } = steps;
  return (state: number): number => {
    const singles = list(state);
    let count = 0;
    // Each move joins each step of the earlier nodes, and makes a step of its own.
    for (let at = 0, earlier = 0; at < singles; at++) {
      const mover = singleMovers[at];
      const shift = (singleTargets[at] - state) | 0;
      const barred = rivals[31 - Math.clz32(mover)];
      const lastOutcome = at + 1 === singles || singleMovers[at + 1] !== mover;
      // A synchronous step leaves no enabled node out, so its last outcome replaces the steps that lack the node.
      const replace = synchronous && lastOutcome && earlier > 0;
      let end = replace ? 0 : count;
      for (let step = 0; step < earlier; step++) {
        if ((movers[step] & barred) !== 0) continue;
        targets[end] = targets[step] + shift;
        movers[end++] = movers[step] | mover;
      }
      if (!synchronous || earlier === 0) {
        targets[end] = singleTargets[at];
        movers[end++] = mover;
      }
      if (end > targets.length) overflow();
      if (!replace) count = end;
      if (lastOutcome) earlier = count;
    }
    return count;
  };
}

/** Of the independent steps, those in which every enabled node moves or is next to one that does. */
function onlyMaximal({ list, targets, movers }: Lister, rivals: Int32Array): Lister {
  const listMaximal = (state: number): number => {
    const count = list(state);
    let enabled = 0;
    for (let step = 0; step < count; step++) enabled |= movers[step];
    let kept = 0;
    for (let step = 0; step < count; step++) {
      let covered = movers[step];
      for (let rest = covered; rest !== 0; rest &= rest - 1) covered |= rivals[31 - Math.clz32(rest & -rest)];
      if ((enabled & ~covered) !== 0) continue;
      targets[kept] = targets[step];
      movers[kept++] = movers[step];
    }
    return kept;
  };
  return { targets, movers, list: listMaximal };
}

/** Joins single moves into all the steps that a daemon allows, with each outcome of their draws. */
export function stepsUnder(
  daemon: DaemonName,
  moves: Lister & Pick<Moves, "mostOutcomes">,
  { nodes, offsets, targets }: Adjacency,
  states: number,
): Lister {
  if (daemon === "central") return moves;
  const synchronous = daemon === "synchronous";
  const rivals = new Int32Array(nodes);
  for (let slot = 0; (daemon === "independent" || daemon === "maximal") && slot < nodes; slot++) {
    for (const other of targets.subarray(offsets[slot], offsets[slot + 1])) rivals[slot] |= 1 << other;
  }
  const most = moves.mostOutcomes.reduce((steps, outcomes) => steps * (synchronous ? outcomes : outcomes + 1), 1);
  const steps = roomForSteps(Math.min(most, MAX_STEPS));
  const all = { ...steps, list: specialize(joiningLoop, states)(moves, steps, rivals, synchronous, refuse) };
  return daemon === "maximal" ? onlyMaximal(all, rivals) : all;
}
