import { CoppiceError } from "../../../errors.js";
import type { DefinedActor } from "../../../model/actor.js";
import type { ActorSetup } from "../../../model/actors/setup.js";
import { copyOf } from "../../../model/plain-data.js";
import { purely } from "../../../model/purity.js";
import { COLUMNS, DROPS, DUPLICATES } from "./columns.js";
import { Conditions, firstBroken, StateView, type WorldConditions } from "./conditions.js";
import { LivelockSearch } from "./livelock.js";
import { type Move, Moves } from "./moves.js";
import type { Assumed, ExploredStep, ExploredViolation } from "./options.js";
import { Outside, type OutsideOptions } from "./outside.js";
import { Reactions } from "./reactions.js";
import { StateSet } from "./state-set.js";
import { alwaysEnds } from "./termination.js";

const DRAFTS_AT_ONCE = 128;
const TURN_MS = 10;

export type Finding = Omit<ExploredViolation, "story">;

interface Limits {
  readonly maxStates: number;
  /** How many of them earlier searches have used. */
  readonly spent: number;
  readonly signal: AbortSignal | undefined;
  readonly onProgress: (states: number) => void;
}

/** A breadth-first search of every interleaving, so that each counterexample is as short as can be. */
export class Search {
  endStates = 0;
  readonly set: StateSet;
  private readonly reactions: Reactions;
  private readonly outside: Outside;
  private readonly moves: Moves;
  private readonly view: StateView;
  private readonly conditions: Conditions;
  private readonly nodes: number;
  private next = 0;
  private violation: Finding | undefined = undefined;

  constructor(
    actor: DefinedActor,
    setup: ActorSetup,
    assumed: Assumed,
    private readonly limits: Limits,
    given: OutsideOptions & WorldConditions,
  ) {
    this.nodes = setup.graph.nodes;
    this.set = new StateSet(COLUMNS, limits.maxStates);
    this.reactions = new Reactions(actor, setup, assumed, given.onEvent !== undefined);
    this.outside = new Outside(this.reactions, this.nodes, given);
    this.moves = new Moves(this.reactions, this.outside, this.set, assumed);
    this.view = new StateView(this.reactions, this.outside, this.set.values);
    this.conditions = new Conditions(actor, setup, this.view, given);
  }

  /** The `sometimes` conditions that no state met. */
  get unmet(): string[] {
    return this.conditions.unmet.map(([name]) => name);
  }

  /** Its steps begin with every node's start. */
  async run(): Promise<Finding | undefined> {
    const { set, moves, reactions } = this;
    await this.inTurns((count) => this.advance(count));
    if (!this.violation && this.conditions.atEnd.length > 0 && !alwaysEnds(reactions)) {
      const livelocks = new LivelockSearch(set, moves, reactions.tables.length);
      let state = set.states;
      await this.inTurns((count) => {
        for (const end = Math.max(0, state - count); state > end; ) livelocks.visit(--state);
        return state === 0;
      });
      const stuck = livelocks.conclude();
      if (stuck >= 0) this.violation = this.violationAt(stuck, "livelock", "no end can be reached");
    }
    reactions.states.audit();
    this.outside.monitors.audit();
    return this.violation;
  }

  /** Shows the steps to a state, and to a move from it that throws. */
  violationAt(state: number, kind: Finding["kind"], name: string, last?: Move): Finding {
    const { set, moves } = this;
    const path = this.pathTo(state).map((on) => {
      const log: Move[] = [];
      moves.log = log;
      set.drafts = 0;
      set.load(set.parentOf(on));
      set.expand(moves);
      return log.find((_, draft) => set.find(draft) === on) as Move;
    });
    set.drafts = 0;
    set.load(state);
    const steps = [...path, ...(last ? [last] : [])].flatMap((move) => this.stepsOf(move));
    return { kind, name, ...copyOf({ steps, world: { ...this.view.world() } }, false) };
  }

  /** Calls `work` for some states at a time until it is done, and lets the event loop turn in between. */
  private async inTurns(work: (states: number) => boolean): Promise<void> {
    const { signal, onProgress } = this.limits;
    for (let count = 16, done = false; !done; ) {
      signal?.throwIfAborted();
      const began = performance.now();
      try {
        done = purely(() => work(count));
        count = performance.now() - began < TURN_MS ? Math.ceil(1.25 * count) : Math.ceil(count / 2);
      } finally {
        await this.reactions.reactor.settle();
      }
      if (!done) onProgress(this.set.states);
    }
  }

  private advance(count: number): boolean {
    const { set } = this;
    for (let left = count; left > 0; left--) {
      if (set.drafts >= DRAFTS_AT_ONCE || this.next === set.states) set.flush();
      if (this.next === set.states) return true;
      if (this.limits.spent + set.states > this.limits.maxStates) this.refuse();
      this.violation = this.visit(this.next++);
      if (this.violation) return true;
    }
    return false;
  }

  private visit(state: number): Finding | undefined {
    const { set, moves, conditions } = this;
    set.load(state);
    const broken = moves.begun ? conditions.brokenIn(set, state) : undefined;
    if (broken !== undefined) return this.violationAt(state, "always", broken);
    if (moves.quiet) {
      this.endStates++;
      const unfinished = firstBroken(conditions.atEnd);
      if (unfinished !== undefined) return this.violationAt(state, "atEnd", unfinished);
    }
    set.expand(moves);
    const { failed } = moves;
    return failed && this.violationAt(state, "error", failed.reaction?.error as string, failed);
  }

  private refuse(): never {
    const steps = Math.max(0, this.pathTo(this.next).length - this.nodes - 1);
    const many = `there are over ${this.limits.maxStates.toLocaleString("en")} states (maxStates, --max-states)`;
    throw new CoppiceError("LIMIT", `${many}; \`always\` holds for the first ${steps} steps, and fuzz can go deeper`);
  }

  /** The states on the way to this one, without the first of all. */
  private pathTo(state: number): number[] {
    const path: number[] = [];
    for (let on = state; on > 0; on = this.set.parentOf(on)) path.push(on);
    return path.reverse();
  }

  private stepsOf({ slot, stimulus, fault, reaction }: Move): ExploredStep[] {
    const { events = [], draws = [] } = reaction ?? {};
    const step = { actor: this.reactions.tables[slot].id, ...this.reactions.stimuli[stimulus] };
    const handled = { ...step, events, ...(draws.length > 0 && { draws }) };
    if (step.kind !== "message" || (fault !== DROPS && fault !== DUPLICATES)) return [handled as ExploredStep];
    return fault === DROPS
      ? [{ ...step, kind: "drop", events }]
      : [{ ...step, kind: "duplicate", events: [] }, handled];
  }
}
