import { degreeOf } from "../graph/graph.js";
import { checkDraws } from "./branches.js";
import { cellCount, cellList, copyCells, firstCell, stateLength } from "./cells.js";
import { Choices, countsMoves, type Option } from "./choices.js";
import { type Draws, givenDraws, KeyedDraws } from "./draws.js";
import { sameValue } from "./fields.js";
import { DISABLED, type Evaluator } from "./machine.js";
import { ruleIndex, storeMove } from "./move-checks.js";
import { strictParams } from "./params.js";
import type { Protocol } from "./protocol.js";
import { guarded } from "./protocol-fault.js";
import { type DrawCounter, fieldsOf, type Members, nextView, nodeView } from "./reference-view.js";
import type { Setup } from "./setup.js";
import { slip } from "./slip.js";
import { type NamedState, nameState } from "./states.js";

/** One node following one rule. */
export interface RuleMove {
  readonly slot: number;
  readonly rule: number;
  /** The node's cells after the move. */
  readonly fields: readonly number[];
  /** The daemon's answers to `node.choose`, if it was called. */
  readonly choices?: Option;
}

/** What `undo` needs: the fields that a step replaced. */
export type Undo = readonly Pick<RuleMove, "slot" | "fields">[];

/**
 * What a rule protocol means: plain, uncompiled and suspicious. It shows read-only views, evaluates everything twice,
 * and refuses every slip that it can see. The engines are fast ways to produce executions that it accepts.
 */
export class ReferenceMachine implements Evaluator {
  readonly params: object;
  readonly pending: Int32Array;
  readonly choices: Choices;
  draws: Draws;
  focus = 0;
  drawn = 0;

  constructor(
    readonly protocol: Protocol,
    readonly setup: Setup,
    readonly state: Int32Array = new Int32Array(stateLength(setup)),
    readonly moveCounts: Uint32Array = new Uint32Array(countsMoves(protocol) ? setup.layout.nodes : 0),
  ) {
    this.params = strictParams(setup.params);
    this.pending = new Int32Array(setup.mostCells);
    this.choices = new Choices(new KeyedDraws(setup, moveCounts, "choices"));
    this.draws = new KeyedDraws(setup, moveCounts);
  }

  /** The moves of each enabled node, in node order: one for each option. */
  possible(): RuleMove[] {
    return Array.from(this.setup.layout.slots).flatMap((slot) => {
      const options = this.protocol.chooses ? guarded(this, () => this.optionsOf(slot)) : [undefined];
      return options.flatMap((option) => this.moveOf(slot, undefined, option) ?? []);
    });
  }

  /** A node's move, if it is enabled. Its draws and its option come from the seed unless they are given. */
  moveOf(slot: number, draws?: readonly number[], option?: Option): RuleMove | undefined {
    const seeded = this.draws;
    if (draws) this.draws = givenDraws(draws);
    try {
      const rule = guarded(this, () => this.choices.with(slot, option, () => this.evaluate(slot)));
      if (rule === DISABLED) return undefined;
      const { made } = this.choices;
      const fields = cellList(this.pending, 0, cellCount(this.setup, slot));
      return made.length > 0 ? { slot, rule, fields, choices: made } : { slot, rule, fields };
    } finally {
      this.draws = seeded;
    }
  }

  /** Makes moves of the current state as one step. Whether they may go together is for the daemon to say. */
  take(moves: readonly RuleMove[]): Undo {
    const { state, pending } = this;
    return moves.map(({ slot, fields }) => {
      const before = cellList(state, firstCell(this.setup, slot), fields.length);
      pending.set(fields);
      this.commit(slot);
      return { slot, fields: before };
    });
  }

  /** Takes back the last step that is still in effect. */
  undo(step: Undo): void {
    for (const { slot, fields } of step) {
      this.state.set(fields, firstCell(this.setup, slot));
      if (countsMoves(this.protocol)) this.moveCounts[slot]--;
    }
  }

  show(slot: number): NamedState {
    return nameState(this.setup, slot, this.state);
  }

  evaluate(slot: number): number {
    const { protocol, setup } = this;
    const node = this.view(slot, this);
    if (setup.faulty?.[slot]) return DISABLED;
    const [name, next] = this.ask(slot, node);
    const { made } = this.choices;
    const [nameAgain, nextAgain] = this.ask(slot, node);
    if (name !== nameAgain || differ(next, nextAgain)) slip("impure");
    if (this.drawn > 0) checkDraws(this, name !== undefined, () => this.ask(slot, node)[0] !== undefined);
    this.choices.made = made;
    if (name === undefined) return DISABLED;
    storeMove(setup, degreeOf(setup.layout, slot), next, this.pending);
    return protocol.rules.indexOf(name);
  }

  isEnabled(slot: number): boolean {
    return this.evaluate(slot) !== DISABLED;
  }

  optionsOf(slot: number): Option[] {
    const node = this.view(slot, this);
    return this.setup.faulty?.[slot] ? [] : this.choices.options(() => this.askOnce(node, fieldsOf(this, slot)));
  }

  commit(slot: number): void {
    copyCells(this.pending, 0, this.state, firstCell(this.setup, slot), cellCount(this.setup, slot));
    if (countsMoves(this.protocol)) this.moveCounts[slot]++;
  }

  view(slot: number, counter?: DrawCounter): Members {
    this.focus = slot;
    return nodeView(this, slot, counter);
  }

  private ask(slot: number, node: Members): [rule: string | undefined, next: Members] {
    let next: Members = {};
    const name = this.choices.settle(slot, () => {
      next = fieldsOf(this, slot);
      return this.askOnce(node, next);
    });
    return [name, next];
  }

  private askOnce(node: Members, next: Members): string | undefined {
    this.drawn = 0;
    const name = this.protocol.move(node, nextView(next));
    if (name !== undefined) ruleIndex(this.protocol, name);
    else if (differ(next, node)) slip("noRule");
    return name;
  }
}

function differ(one: Members, other: Members): boolean {
  for (const name in one) if (!sameValue(one[name], other[name])) return true;
  return false;
}
