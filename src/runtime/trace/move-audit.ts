import { quotedName } from "../../graph/names.js";
import { cellCount, cellList } from "../../model/cells.js";
import { IllegalStep } from "../../model/execution.js";
import { sameValue } from "../../model/fields.js";
import { DISABLED } from "../../model/machine.js";
import type { RuleMove } from "../../model/reference.js";
import { moveFor } from "../../model/rule-execution.js";
import { type NamedState, nameState } from "../../model/states.js";
import type { Move } from "./format.js";
import { nodeOf } from "./graph-reader.js";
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
  private readonly allowAdjacent: boolean;
  private readonly onStep: ((moves: readonly AuditedMove[]) => void) | undefined;
  private restored!: Restored;
  /** By node: the `end` of its last move, and the step that it was part of. */
  private ends!: Float64Array;
  private lastSteps!: Float64Array;
  private lastStart = Number.NEGATIVE_INFINITY;
  private lockstep: number | undefined;
  /** The moves of the current step, and their new fields, which take effect together. */
  private batch: AuditedMove[] = [];
  private made: RuleMove[] = [];

  constructor(restored: Restored, allowAdjacent: boolean, onStep?: (moves: readonly AuditedMove[]) => void) {
    this.allowAdjacent = allowAdjacent;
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

  move(move: Move): void {
    const { start, end, step } = move;
    if (start <= this.lastStart || end <= start)
      throw new IllegalStep(`the tickets ${start} and ${end} are out of order`);
    if (step !== undefined && step < (this.lockstep ?? step))
      throw new IllegalStep(`step ${step} follows step ${this.lockstep}`);
    if (step !== this.lockstep) this.endStep();
    this.lastStart = start;
    this.lockstep = step;
    const node = nodeOf(this.restored, move.node);
    this.checkExclusion(node, move);
    const { rule, state, draws, choices } = move;
    const confirmed = draws || choices || isScrutinized(this.moves) ? undefined : this.confirm(node, move);
    const made = confirmed ?? moveFor(this.restored.machine, { node, rule, state, draws, choices });
    this.ends[node] = end;
    this.lastSteps[node] = this.steps;
    this.batch.push({ node, rule: made.rule, state, worker: move.worker });
    this.made.push(made);
    this.moves++;
    if (step === undefined) this.endStep();
  }

  /** Call before a fault and at the end, too. */
  endStep(): void {
    const { batch, made } = this;
    if (batch.length === 0) return;
    this.restored.machine.take(made);
    this.steps++;
    this.batch = [];
    this.made = [];
    this.onStep?.(batch);
  }

  /** The compiled machine can only agree with a move. Whatever it doubts goes to the reference machine. */
  private confirm(slot: number, move: Move): RuleMove | undefined {
    const { compiled } = this.restored;
    const { protocol, setup, pending } = compiled;
    let rule = DISABLED;
    try {
      rule = compiled.evaluate(slot);
    } catch {
      return undefined;
    }
    if (protocol.rules[rule] !== move.rule) return undefined;
    const due = nameState(setup, slot, pending, 0);
    for (const field in due) if (!sameValue(due[field], move.state[field])) return undefined;
    return { slot, rule, fields: cellList(pending, 0, cellCount(setup, slot)) };
  }

  private checkExclusion(node: number, { start, step }: Move): void {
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
