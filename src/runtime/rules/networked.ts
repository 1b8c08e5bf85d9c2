import { checkDelay, longDelay } from "../../model/actors/delay.js";
import { createActorSetup } from "../../model/actors/setup.js";
import { createMachine, type Machine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import { guarded } from "../../model/protocol-fault.js";
import { holds, MachineSystem } from "../../model/system.js";
import { seedKey } from "../../random.js";
import { clockSeconds } from "../clock.js";
import { hasEnded } from "../router/router.js";
import { isLast, ShardRun } from "../simulation/engine/shard-run.js";
import { Recorder } from "../trace/recording.js";
import { networkActor } from "./network-actor.js";
import type { NetworkSettings } from "./options.js";
import { ROW, type RunSegment } from "./segment.js";
import type { ShardReport } from "./summary.js";
import { Tracker } from "./tracker.js";

const TURN_MS = 50;

/** For a protocol that never falls silent. It is told which slot has moved, if any, so that the test stays cheap. */
function legitimacyTest(machine: Machine): (moved: number) => boolean {
  const { offsets, targets, slots } = machine.setup.layout;
  const tracker = new Tracker(machine);
  const system = new MachineSystem(machine, tracker);
  return (moved: number): boolean =>
    guarded(machine, () => {
      for (const slot of moved < 0 ? slots : [moved, ...targets.subarray(offsets[moved], offsets[moved + 1])]) {
        tracker.refresh(slot);
      }
      return holds(machine.protocol, "legitimate", system);
    });
}

/** Runs one shard of a whole segment as message actors in virtual time. */
export function runNetworked(
  protocol: Protocol,
  network: NetworkSettings,
  segment: RunSegment,
  shard: number,
): ShardReport {
  const { setup, state, moveCounts } = segment.sharded;
  const machine = createMachine(protocol, setup, undefined, moveCounts);
  const recorder = segment.recording && new Recorder(segment.recording, shard, machine);
  const isLegitimate = protocol.silent ? undefined : legitimacyTest(createMachine(protocol, setup, state, moveCounts));
  const { maxMoves = Number.POSITIVE_INFINITY } = segment;
  const ruleCounts = protocol.rules.map(() => 0);
  const tally = { moves: 0, timeMs: 0, moved: -1, over: isLegitimate?.(-1) ?? false };

  const isOver = (): boolean => {
    if (tally.moved >= 0 && isLegitimate?.(tally.moved)) tally.over = true;
    tally.moved = -1;
    return tally.over;
  };
  const allows = (slot: number, rule: number, timeMs: number): boolean => {
    // Lone nodes move as they start, and the starts are all one step.
    if (isOver() || tally.moves === maxMoves) {
      tally.over = true;
      return false;
    }
    recorder?.made(slot, rule, machine.choices.made);
    if (segment.movers) segment.movers[slot] = 1;
    ruleCounts[rule]++;
    tally.moves++;
    tally.moved = slot;
    tally.timeMs = Math.max(tally.timeMs, timeMs);
    return true;
  };
  // A node that is always enabled must let time pass, or its neighbours' requests would never arrive.
  const restMs = protocol.silent ? 0 : longDelay(checkDelay(network.delay ?? 1)) || 1;
  const actor = networkActor({ machine, state, restMs, allows });
  const { nodes, offsets, targets } = setup.layout;
  const graph = { nodes, offsets, targets, nodeAttributes: {}, edgeAttributes: {} };
  const router = segment.router.shards > 1 ? segment.router : undefined;
  // Each segment numbers its messages afresh, and must not draw the same delays again.
  const seed = segment.nth === 0 ? setup.seed : seedKey(setup.seed, `segment ${segment.nth}`) >>> 0;
  const plan = {
    setup: createActorSetup(actor, graph, { seed }),
    settings: { ...network, trusting: true },
    router,
  };
  const inOrder = !router && (recorder || isLegitimate || segment.maxMoves !== undefined);

  const began = clockSeconds();
  const run = new ShardRun(actor, plan, shard, inOrder ? isOver : undefined);
  let report = run.turn(TURN_MS);
  for (; !isLast(report) && !run.holdsAnywhere(hasEnded(segment.router)); report = run.turn(TURN_MS))
    segment.board[shard * ROW] = tally.moves;
  if (report.failure?.error) throw report.failure.error;
  recorder?.finish();
  const { messages, lost, duplicated, reordered, waitedMs } = report;
  const traffic = {
    messages,
    resends: lost,
    control: 0,
    lost,
    blocked: 0,
    duplicated,
    reordered,
    linkResets: 0,
    missedInputs: 0,
  };
  return {
    ruleCounts,
    began,
    ended: clockSeconds(),
    idleMs: 0,
    blockedMs: waitedMs,
    permitWaits: 0,
    network: { timeMs: tally.timeMs, ...traffic },
  };
}
