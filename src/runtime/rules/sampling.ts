import { createMachine, type Machine } from "../../model/machine.js";
import { guarded } from "../../model/protocol-fault.js";
import { MachineSystem, metricsOf } from "../../model/system.js";
import { Sampler } from "../simulation/sampler.js";
import type { Observer } from "./observers.js";
import type { RuleSample } from "./summary.js";

/** Reads the metrics as a segment begins and every so many moves, without changing what the policy sees. */
export class Sampling implements Observer {
  private readonly sampler: Sampler;
  private readonly taken = new WeakMap<object, number>();
  private moves = 0;

  constructor({ protocol, setup, state, moveCounts }: Machine, every: number | "nodes") {
    // A machine of its own, since the shard's holds a move that is about to be made.
    const machine = createMachine(protocol, setup, state, moveCounts);
    this.sampler = new Sampler(every === "nodes" ? setup.layout.nodes : every, () => {
      const values = guarded(machine, () => metricsOf(protocol, new MachineSystem(machine)));
      this.taken.set(values, this.moves);
      return values;
    });
  }

  /** Call when this many moves have been made, and no more are under way. */
  reach(moves: number): void {
    this.moves = moves;
    this.sampler.advance(moves);
  }

  before(): void {
    this.reach(this.moves);
    this.moves++;
  }

  /** A step of many moves may pass several times to sample, and gives one sample. */
  get samples(): RuleSample[] {
    const readings = new Set(this.sampler.samples.map(({ values }) => values));
    return Array.from(readings, (values) => ({ moves: this.taken.get(values) ?? 0, values }));
  }
}
