import { degreeOf } from "../graph/graph.js";
import { checkDraws } from "./branches.js";
import { type Draws, givenDraws, KeyedDraws } from "./draws.js";
import { DISABLED, type Evaluator } from "./machine.js";
import { checkDomains, ruleIndex } from "./move-checks.js";
import { strictParams } from "./params.js";
import type { Protocol } from "./protocol.js";
import { guarded } from "./protocol-fault.js";
import { fieldsOf, type Members, nextView, nodeView } from "./reference-view.js";
import { NO_PORT, type Setup } from "./setup.js";
import { slip } from "./slip.js";
import { type NamedState, nameState } from "./states.js";

/** One node following one rule. */
export interface RuleMove {
  readonly slot: number;
  readonly rule: number;
  /** The node's fields after the move. */
  readonly fields: readonly number[];
}

/** What `undo` needs: the fields that a step replaced. */
export type Undo = readonly Pick<RuleMove, "slot" | "fields">[];

/**
 * What a rule protocol means: plain, uncompiled and suspicious. It shows read-only views, evaluates everything twice,
 * and refuses every slip that it can see. The engines are fast ways to produce executions that it accepts.
 */
export class ReferenceMachine implements Evaluator {
  readonly protocol: Protocol;
  readonly setup: Setup;
  readonly params: object;
  readonly state: Int32Array;
  readonly moveCounts: Uint32Array;
  readonly pending: Int32Array;
  draws: Draws;
  focus = 0;
  drawn = 0;

  constructor(
    protocol: Protocol,
    setup: Setup,
    state: Int32Array = new Int32Array(setup.layout.nodes * setup.width),
    moveCounts: Uint32Array = new Uint32Array(protocol.randomized ? setup.layout.nodes : 0),
  ) {
    this.protocol = protocol;
    this.setup = setup;
    this.params = strictParams(setup.params);
    this.state = state;
    this.moveCounts = moveCounts;
    this.pending = new Int32Array(setup.width);
    this.draws = new KeyedDraws(setup, moveCounts);
  }

  /** The move of each enabled node, in node order. */
  possible(): RuleMove[] {
    return Array.from(this.setup.layout.slots).flatMap((slot) => this.moveOf(slot) ?? []);
  }

  /** A node's move, if it is enabled. Its draws come from the seed unless they are given. */
  moveOf(slot: number, draws?: readonly number[]): RuleMove | undefined {
    const seeded = this.draws;
    if (draws) this.draws = givenDraws(draws);
    try {
      const rule = guarded(this, () => this.evaluate(slot));
      return rule === DISABLED ? undefined : { slot, rule, fields: Array.from(this.pending) };
    } finally {
      this.draws = seeded;
    }
  }

  /** Makes moves of the current state as one step. Whether they may go together is for the daemon to say. */
  take(moves: readonly RuleMove[]): Undo {
    const { state, pending } = this;
    return moves.map(({ slot, fields }) => {
      const before = fields.map((_, field) => state[slot * pending.length + field]);
      pending.set(fields);
      this.commit(slot);
      return { slot, fields: before };
    });
  }

  /** Takes back the last step that is still in effect. */
  undo(step: Undo): void {
    for (const { slot, fields } of step) {
      this.state.set(fields, slot * this.setup.width);
      if (this.protocol.randomized) this.moveCounts[slot]--;
    }
  }

  show(slot: number): NamedState {
    return nameState(this.protocol, this.setup, slot, this.state);
  }

  evaluate(slot: number): number {
    const { protocol, setup } = this;
    const node = this.view(slot);
    const [name, next] = this.ask(slot, node);
    const [nameAgain, nextAgain] = this.ask(slot, node);
    if (name !== nameAgain || differ(next, nextAgain)) slip("impure");
    if (this.drawn > 0) checkDraws(this, name !== undefined, () => this.ask(slot, node)[0] !== undefined);
    if (name === undefined) return DISABLED;
    checkDomains(protocol, setup, degreeOf(setup.layout, slot), next);
    let field = 0;
    for (const key in next) this.pending[field++] = (next[key] as number | null) ?? NO_PORT;
    return protocol.rules.indexOf(name);
  }

  isEnabled(slot: number): boolean {
    return this.evaluate(slot) !== DISABLED;
  }

  commit(slot: number): void {
    this.state.set(this.pending, slot * this.setup.width);
    if (this.protocol.randomized) this.moveCounts[slot]++;
  }

  view(slot: number): Members {
    this.focus = slot;
    return nodeView(this, slot, this);
  }

  private ask(slot: number, node: Members): [rule: string | undefined, next: Members] {
    const next = fieldsOf(this, slot);
    this.drawn = 0;
    const name = this.protocol.move(node, nextView(next));
    if (name !== undefined) ruleIndex(this.protocol, name);
    else if (differ(next, fieldsOf(this, slot))) slip("noRule");
    return [name, next];
  }
}

function differ(one: Members, other: Members): boolean {
  for (const name in one) if (one[name] !== other[name] && !Object.is(one[name], other[name])) return true;
  return false;
}
