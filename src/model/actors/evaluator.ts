import { isDeepStrictEqual } from "node:util";
import { CoppiceError } from "../../errors.js";
import type { Adjacency } from "../../graph/graph.js";
import { quoted } from "../../graph/names.js";
import type { DefinedActor } from "../actor.js";
import { IllegalStep } from "../execution.js";
import { copyOf, deepFreeze, fingerprint, freezeCommonParts, isChangeToFrozen } from "../plain-data.js";
import { purely } from "../purity.js";
import { Context, START } from "./context.js";
import { actorFailure } from "./failure.js";
import { type ActorSetup, familyOf, spawnedId } from "./setup.js";

export type Effect =
  | { readonly kind: "send"; readonly to: number; readonly message: unknown }
  | { readonly kind: "set-timer"; readonly timer: string; readonly afterMs: number }
  | { readonly kind: "clear-timer"; readonly timer: string }
  | { readonly kind: "emit"; readonly event: unknown }
  | { readonly kind: "spawn"; readonly id: number; readonly actor: DefinedActor; readonly config: unknown }
  | { readonly kind: "stop" };

/** An actor, as far as running its handlers needs. */
export interface Subject {
  readonly id: number;
  /** A node's id. Spawned actors take the slots that follow. */
  readonly slot: number;
  readonly actor: DefinedActor;
  readonly config: unknown;
  readonly incarnation: number;
  state: unknown;
  /** How many of its handlers have run. */
  handled: number;
}

/** Each of an actor's first handlers runs twice, and then one in this many: copying a hub's state is slow. */
const RUNS_TWICE = 256;

/** The state that a handler left, and its effects. */
type Outcome = readonly [state: unknown, effects: unknown];

/** Runs one handler at a time, and returns its effects as data. Unless it is trusting, it refuses every slip it sees. */
export class Evaluator extends Context {
  now = 0;
  incarnation = 0;
  /** Whether handlers may be run twice. */
  rehearsing = true;
  /** The draws since the last call of `choose`. Before the first, none are kept. */
  drawn: number[] = [];
  private keepsDraws = false;
  /** Those that a search chose for it. */
  private chosen: readonly number[] | undefined = undefined;
  private effects: Effect[] = [];
  /** By family: how many actors it has spawned. */
  private readonly spawns = new Map<number, number>();
  /** Nothing but a callback that the handler left behind can reach a rehearsal's state. */
  private readonly leftAlone: { readonly state: unknown; readonly copy: unknown }[] = [];
  private rehearsals = 0;

  constructor(
    setup: ActorSetup,
    private readonly trusting: boolean,
    adjacency?: Adjacency,
  ) {
    super(setup, adjacency);
  }

  choose(draws: readonly number[] | undefined): void {
    this.chosen = draws;
    this.keepsDraws = true;
    if (this.drawn.length > 0) this.drawn = [];
  }

  /** For `START` it runs `init` first, and the subject's state is what a crash left, if anything. */
  evaluate(subject: Subject, kind: number, peer: number, payload: unknown): Effect[] {
    this.enter(subject.id, subject.slot);
    this.config = subject.config;
    this.incarnation = subject.incarnation;
    const twice =
      !this.trusting && this.rehearsing && (subject.handled < RUNS_TWICE || subject.handled % RUNS_TWICE === 0);
    subject.handled++;
    try {
      const rehearsed = twice && this.rehearse(subject, kind, peer, payload);
      subject.state = this.attempt(subject.actor, subject.state, kind, peer, payload);
      if (rehearsed) requireSame(rehearsed, this.outcome(subject.state));
      // What two calls of init have in common is outside the actor, and so shared with the others.
      if (rehearsed && kind === START) freezeCommonParts(rehearsed[0], subject.state);
      return this.effects;
    } catch (cause) {
      if (cause instanceof IllegalStep) throw cause;
      throw actorFailure(subject.actor.name, quoted(this.topology.nameOf(subject.id)), slipOf(cause));
    } finally {
      this.leave();
    }
  }

  override async settle(): Promise<void> {
    await super.settle();
    for (const { state, copy } of this.leftAlone.splice(0)) {
      if (!isDeepStrictEqual(checkedCopyOf(state), copy)) throw new CoppiceError("BAD_DEFINITION", LATE_CHANGE);
    }
  }

  /** Runs the handler on a copy of the state, and takes back all that it did. */
  private rehearse({ id, slot, actor, state }: Subject, kind: number, peer: number, payload: unknown): Outcome {
    const family = familyOf(id, this.nodes);
    const counter = slot << this.drawShift;
    const [draws, used, spawns] = [this.drawCounts[counter] ?? 0, this.drawn.length, this.spawns.get(family) ?? 0];
    const standInDraws = this.standInDraws.get(id);
    const after = purely(() => this.attempt(actor, checkedCopyOf(state), kind, peer, payload));
    const outcome = this.outcome(after);
    // The first, second, fourth and so on are watched.
    if (kind !== START && (this.rehearsals++ & this.rehearsals) === 0)
      this.leftAlone.push({ state: after, copy: checkedCopyOf(after) });
    this.drawCounts[counter] = draws;
    if (standInDraws === undefined) this.standInDraws.delete(id);
    else this.standInDraws.set(id, standInDraws);
    this.drawn.length = used;
    if (this.spawns.has(family)) this.spawns.set(family, spawns);
    return outcome;
  }

  private attempt(actor: DefinedActor, before: unknown, kind: number, peer: number, payload: unknown): unknown {
    this.effects = [];
    const state = kind === START ? this.initialState(actor, before) : before;
    this.dispatch(actor, state, kind, peer, payload);
    return state;
  }

  private outcome(state: unknown): Outcome {
    const plain = (effect: Effect): unknown => (effect.kind === "spawn" ? [effect.id, effect.actor.name] : effect);
    return [state, this.effects.map(plain)];
  }

  protected record(effect: Effect): void {
    this.effects.push(effect);
  }

  protected override draw(bound: number | undefined): number {
    const value = this.chosen ? this.chosen[this.drawn.length] : super.draw(bound);
    if (this.keepsDraws) this.drawn.push(value);
    if (value >= 0 && value < (bound ?? 1) && (bound === undefined || Number.isInteger(value))) return value;
    throw new IllegalStep(`its draws, ${this.chosen?.join(", ")}, do not fit what the handler asks for`);
  }

  protected override exists(id: number): boolean {
    const family = familyOf(id, this.nodes);
    return id <= spawnedId(family, this.spawns.get(family) ?? 0, this.nodes);
  }

  protected override create(actor: DefinedActor, config: unknown): number {
    const family = familyOf(this.id, this.nodes);
    const nth = (this.spawns.get(family) ?? 0) + 1;
    this.spawns.set(family, nth);
    const id = spawnedId(family, nth, this.nodes);
    this.record({ kind: "spawn", id, actor, config });
    return id;
  }

  protected override retire(): void {
    this.record({ kind: "stop" });
  }

  protected post(to: number, message: unknown): void {
    this.record({ kind: "send", to, message: this.trusting ? message : deepFreeze(message) });
  }

  protected arm(timer: string, afterMs: number): void {
    this.record({ kind: "set-timer", timer, afterMs });
  }

  protected disarm(timer: string): void {
    this.record({ kind: "clear-timer", timer });
  }

  protected publish(event: unknown): void {
    // It may be a part of the state, which the handler goes on to change.
    this.record({ kind: "emit", event: copyOf(event, false) });
  }
}

export const IMPURE_HANDLER =
  "a handler gave two results for one state, as one that uses Math.random, Date.now or a variable outside its state does";
export const CHANGED_MESSAGE =
  "it changed a message, or a part of its state that it had sent or received; send and keep copies instead. " +
  "Or init did not make that part afresh, so that all actors share it";
export const LATE_CHANGE =
  "an actor changed its state after its handler had returned, as in .then(), or changed a message";

/** Says what a change to a frozen value means. */
export function slipOf(cause: unknown): unknown {
  return isChangeToFrozen(cause) ? new CoppiceError("BAD_DEFINITION", CHANGED_MESSAGE, { cause }) : cause;
}

function checkedCopyOf(state: unknown): unknown {
  try {
    return structuredClone(state);
  } catch {
    // This names the part that is not plain data.
    return fingerprint(state);
  }
}

function requireSame(first: unknown, second: unknown): void {
  if (isDeepStrictEqual(first, second) || fingerprint(first) === fingerprint(second)) return;
  throw new CoppiceError("BAD_DEFINITION", IMPURE_HANDLER);
}
