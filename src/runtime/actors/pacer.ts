import { setImmediate } from "node:timers/promises";
import type { RunEnd, RunLimits } from "./network.js";

const SLICE_EVENTS = 4096;
const TURN_MS = 10;

/** Runs virtual networks in short turns, between which the event loop can serve others and an abort can arrive. */
export class Pacer {
  private readonly signal: AbortSignal | undefined;
  private readonly onTurn: (() => void) | undefined;
  private turnStart = performance.now();

  constructor(signal?: AbortSignal, onTurn?: () => void) {
    this.signal = signal;
    this.onTurn = onTurn;
  }

  async run(network: { run(limits: RunLimits): RunEnd }): Promise<RunEnd> {
    for (;;) {
      this.signal?.throwIfAborted();
      const end = network.run({ maxEvents: SLICE_EVENTS });
      if (performance.now() - this.turnStart > TURN_MS) {
        this.onTurn?.();
        await setImmediate();
        this.turnStart = performance.now();
      }
      if (end !== "limit") return end;
    }
  }
}
