import type { Machine } from "../../model/machine.js";
import { guarded } from "../../model/protocol-fault.js";
import type { CorruptionLine, EditLine, TraceHeader } from "../../runtime/trace/format.js";
import type { AuditedMove } from "../../runtime/trace/move-audit.js";
import type { RuleWatcher } from "../../runtime/trace/rule-audit.js";
import { Curves } from "./curves.js";
import { FilmRecorder } from "./film-recorder.js";

/** All that a report keeps of a replay. Its fields are set once the replay has begun. */
export class Recording implements RuleWatcher {
  header!: Pick<TraceHeader, "workers" | "seed">;
  machine!: Machine;
  film!: FilmRecorder;
  curves!: Curves;
  readonly movesByWorker = new Map<number, number>();

  begin(machine: Machine, { workers, seed, shards }: TraceHeader): void {
    this.header = { workers, seed };
    this.machine = machine;
    guarded(machine, () => {
      this.curves = new Curves(machine);
      this.film = new FilmRecorder(machine);
      this.film.scene(machine, "start", shards);
    });
  }

  step(moves: readonly AuditedMove[]): void {
    for (const { worker } of moves) this.movesByWorker.set(worker, (this.movesByWorker.get(worker) ?? 0) + 1);
    guarded(this.machine, () => {
      this.curves.step(moves);
      this.film.step(moves);
    });
  }

  fault(machine: Machine, line: CorruptionLine | EditLine): void {
    this.machine = machine;
    guarded(machine, () => {
      this.curves.fault(machine);
      if (line.fault === "corrupt") this.film.corrupted(line.nodes.map(({ node }) => node));
      else this.film.scene(machine, line.fault, line.shards);
    });
  }
}
