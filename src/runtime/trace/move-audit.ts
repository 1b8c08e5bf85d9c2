import { quotedName } from "../../graph/names.js";
import { cellCount, cellList } from "../../model/cells.js";
import { IllegalStep } from "../../model/execution.js";
import { sameValue } from "../../model/fields.js";
import { DISABLED } from "../../model/machine.js";
import type { RuleMove } from "../../model/reference.js";
import { moveFor } from "../../model/rule-execution.js";
import { type NamedState, nameField } from "../../model/states.js";
import type { Move } from "./format.js";
import { isScrutinized } from "./scrutiny.js";
import type { Restored } from "./snapshot.js";

/** A move that has passed the audit. */
export interface AuditedMove {
  readonly node: number;
  readonly rule: number;
  readonly state: NamedState;
  readonly worker: number;
}

/** Checks each move against its rule, and against the moves of its neighbours. It shares no scheduling with the run. */
export class MoveAudit {
  moves = 0;
  steps = 0;
  /** Moves that overlapped a neighbour's, where that was allowed. */
  overlaps = 0;
  private readonly onStep: ((moves: readonly AuditedMove[]) => void) | undefined;
  private restored!: Restored;
  /** By node: the `end` of its last move, and the step that it was part of. */
  private ends!: Float64Array;
  private lastSteps!: Float64Array;
  private lastStart = Number.NEGATIVE_INFINITY;
  private latestEnd = Number.NEGATIVE_INFINITY;
  private isStepOpen = false;
  private lockstep: number | undefined = undefined;
  /** The moves of the current step, and their new fields, which take effect together. */
  private batch: AuditedMove[] = [];
  private readonly made: RuleMove[] = [];

  constructor(
    restored: Restored,
    private readonly allowAdjacent: boolean,
    onStep?: (moves: readonly AuditedMove[]) => void,
  ) {
    this.onStep = onStep;
    this.adopt(restored);
  }

  get system(): Restored {
    return this.restored;
  }

  adopt(restored: Restored): void {
    const { nodes } = restored.machine.setup.graph;
    this.restored = restored;
    this.ends = new Float64Array(nodes).fill(Number.NEGATIVE_INFINITY);
    this.lastSteps = new Float64Array(nodes).fill(-1);
  }

  move(node: number, move: Omit<Move, "node">): void {
    const { start, end, step } = move;
    if (start <= this.lastStart || end <= start)
      throw new IllegalStep(`the tickets ${start} and ${end} are out of order`);
    if (step !== undefined && step < (this.lockstep ?? step))
      throw new IllegalStep(`step ${step} follows step ${this.lockstep}`);
    if (step !== this.lockstep) this.endStep();
    this.lastStart = start;
    this.lockstep = step;
    // Most moves begin after all the others have ended, and need no look at the neighbours.
    if (start <= this.latestEnd || step !== undefined) this.checkExclusion(node, move);
    const { state, draws, choices, worker } = move;
    let rule = draws || choices || isScrutinized(this.moves) ? DISABLED : this.confirm(node, move);
    const { compiled, machine } = this.restored;
    if (rule === DISABLED) {
      const made = moveFor(machine, { node, rule: move.rule, state, draws, choices });
      rule = made.rule;
      this.made.push(made);
    } else if (step === undefined) compiled.commit(node);
    else this.made.push({ slot: node, rule, fields: cellList(compiled.pending, 0, cellCount(compiled.setup, node)) });
    this.ends[node] = end;
    if (end > this.latestEnd) this.latestEnd = end;
    if (step !== undefined) this.lastSteps[node] = this.steps;
    if (this.onStep) this.batch.push({ node, rule, state, worker });
    this.moves++;
    this.isStepOpen = true;
    if (step === undefined) this.endStep();
  }

  /** Call before a fault and at the end, too. */
  endStep(): void {
    const { batch, made } = this;
    if (!this.isStepOpen) return;
    this.isStepOpen = false;
    this.steps++;
    if (made.length > 0) this.restored.machine.take(made.splice(0));
    if (!this.onStep) return;
    this.batch = [];
    this.onStep(batch);
  }

  /** The rule's index, if the compiled machine agrees with the move. Whatever it doubts goes to the reference machine. */
  private confirm(slot: number, move: Omit<Move, "node">): number {
    const { compiled } = this.restored;
    const { protocol, setup, pending } = compiled;
    let rule = DISABLED;
    try {
      rule = compiled.evaluate(slot);
    } catch {
      return DISABLED;
    }
    if (rule === DISABLED || protocol.rules[rule] !== move.rule) return DISABLED;
    for (const field of setup.fields) {
      if (!sameValue(nameField(setup, field, slot, pending, 0), move.state[field.name])) return DISABLED;
    }
    return rule;
  }

  private checkExclusion(node: number, { start, step }: Omit<Move, "node">): void {
    const { protocol, setup } = this.restored.machine;
    const { graph } = setup;
    const overlapsWith = (other: number): boolean => this.ends[other] >= start || this.lastSteps[other] === this.steps;
    if (overlapsWith(node)) throw new IllegalStep(`node ${quotedName(graph, node)} made two moves at once`);
    for (let edge = graph.offsets[node]; edge < graph.offsets[node + 1]; edge++) {
      if (!overlapsWith(graph.targets[edge])) continue;
      // Outside lockstep every protocol needs its permits, to read fresh states.
      if (this.allowAdjacent || (step !== undefined && !protocol.exclusive)) {
        this.overlaps++;
        return;
      }
      throw new IllegalStep(
        `the moves of the adjacent nodes ${quotedName(graph, graph.targets[edge])} and ${quotedName(graph, node)} overlap`,
      );
    }
  }
}
