import { createMachine } from "../../model/machine.js";
import type { Protocol } from "../../model/protocol.js";
import { runDelayed } from "../actors/delayed-run.js";
import { clockSeconds } from "../clock.js";
import { Recorder } from "../trace/recording.js";
import type { Leg, ShardReport } from "./leg.js";
import type { NetworkSettings } from "./options.js";

/** Runs a whole leg as message actors in virtual time, with a permit on every edge. */
export async function runNetworked(
  protocol: Protocol,
  { delay = 1, ...faults }: NetworkSettings,
  leg: Leg,
): Promise<ShardReport> {
  const { setup, state, moveCounts } = leg.world;
  const machine = createMachine(protocol, setup, state, moveCounts);
  const recorder = leg.recording && new Recorder(leg.recording, 0, machine);
  const began = clockSeconds();
  const { ruleMoves, timeMs, traffic } = await runDelayed(machine, {
    delay,
    faults: Object.values(faults).some((chance) => chance !== undefined) ? faults : undefined,
    maxMoves: leg.maxMoves,
    onMove: recorder && (({ slot, rule, choices = [] }) => recorder.made(slot, rule, choices)),
    onProgress: (moves) => leg.board.set([moves]),
  });
  recorder?.finish();
  return {
    ruleCounts: ruleMoves,
    began,
    ended: clockSeconds(),
    idleMs: 0,
    blockedMs: 0,
    permitWaits: 0,
    network: { timeMs, ...traffic },
  };
}
