import type { ActorMachine } from "../../model/actors/machine.js";
import { Observer } from "../../model/actors/system.js";
import type { BrokenCondition } from "../../model/execution.js";

/** Notes the first step after which an `always` condition fails. A stepper may go on from there, and mend it. */
export class FirstBreach {
  broken: BrokenCondition | undefined = undefined;
  /** Counted from 1. */
  step = 0;
  /** The machine's own guards its reads, at several times the cost. */
  private readonly observer: Observer;

  constructor(private readonly machine: ActorMachine) {
    this.observer = new Observer(machine.actor, machine.setup, machine);
  }

  /** Call it after each step that did not throw. */
  look(kind: string): void {
    if (this.broken) return;
    this.step++;
    if (this.machine.begun && kind !== "drop" && kind !== "duplicate") this.broken = this.observer.broken("always");
  }
}
