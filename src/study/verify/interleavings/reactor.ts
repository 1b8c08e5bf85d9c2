import { isDeepStrictEqual } from "node:util";
import { CoppiceError, locatedMessageOf, messageOf, usage } from "../../../errors.js";
import { quoted } from "../../../graph/names.js";
import type { DefinedActor } from "../../../model/actor.js";
import { Context, INPUT, LINK_RESET, MESSAGE, START, TIMER } from "../../../model/actors/context.js";
import { CHANGED_MESSAGE, IMPURE_HANDLER } from "../../../model/actors/evaluator.js";
import { type ActorSetup, familyOf, spawnedId } from "../../../model/actors/setup.js";
import { Branches, TooManyBranches } from "../../../model/branches.js";
import { copyOf, deepFreeze, fingerprint, isChangeToFrozen } from "../../../model/plain-data.js";
import { mix, unitOf } from "../../../random.js";
import { isSlip } from "../actor-check.js";
import type { Assumed, Stimulus } from "./options.js";

/** What an actor was made from. */
export interface Origin {
  readonly actor: DefinedActor;
  readonly config: unknown;
}

/** An actor just before a handler runs. */
export interface Situation extends Origin {
  readonly id: number;
  readonly incarnation: number;
  readonly timers: readonly string[];
  /** By family: how many actors it has spawned. */
  readonly spawns: readonly number[];
  /** Gives a copy. */
  state(): unknown;
}

/** What one run of a handler did. */
export class Outcome {
  state: unknown = undefined;
  /** The state's fingerprint. */
  text = "";
  stops = false;
  /** Whether it depended on which actors had been spawned. */
  countsSpawns = false;
  error: string | undefined = undefined;
  realDraws = 0;
  /** Whether a real draw came after the last timer that it set. */
  drawsLast = false;
  readonly timers: Set<string>;
  readonly sent: { readonly to: number; readonly message: unknown; text: string }[] = [];
  readonly spawned: (Origin & { readonly id: number })[] = [];
  readonly events: unknown[] = [];
  readonly draws: number[] = [];

  constructor(timers: readonly string[]) {
    this.timers = new Set(timers);
  }

  /** All that a search can see of it, but for its events. */
  get summary(): string {
    let summary = `${this.text} ${this.stops} ${this.error}`;
    for (const timer of this.timers) summary += ` ${JSON.stringify(timer)}`;
    for (const { to, text } of this.sent) summary += ` ${to}:${text}`;
    for (const { actor, config } of this.spawned) summary += ` ${fingerprint([actor.name, config])}`;
    return summary;
  }
}

/** Handlers run twice, to see that they do the same. After this many, only a sample does. */
const ALL_RUN_TWICE = 20_000;
const THEN_ONE_IN = 17;

/** How many ways for its real draws to fall a handler is tried with: the middle, both ends, and scattered ones. */
const PROBES = 24;
const FIXED_PROBES = [0.5, 0, 1 - 2 ** -32];

const READS_CLOCK =
  "it reads self.now, and an exhaustive search has no clock. Use a timer for each deadline, or fuzz it. " +
  "If the time decides nothing, assume a clock that stays at 0, with stoppedClock (--stopped-clock)";
const DRAWS_REAL =
  "it uses self.random() for more than a timer's delay, and a search cannot try every real number. " +
  "Draw a whole number with self.random(n), fuzz it, or give the library the values to try as `draws`";

/** A host that runs a handler in every way in which its draws can fall, and refuses each slip that it sees. */
export class Reactor extends Context {
  incarnation = 0;
  private readonly branches = new Branches();
  private outcome = new Outcome([]);
  private spawns: readonly number[] = [];
  private runs = 0;
  private probe = 0;
  private choices = 0;
  /** Kept here, since a handler may catch what is thrown. */
  private readClock = false;

  constructor(
    setup: ActorSetup,
    private readonly assumed: Assumed,
  ) {
    super(setup);
  }

  get now(): number {
    this.readClock = true;
    return 0;
  }

  /** The distinct things that the handler may do. */
  outcomes(situation: Situation, stimulus: Stimulus): Outcome[] {
    const distinct = new Map<string, Outcome[]>();
    try {
      this.branches.each(() => {
        const [outcome, summary] = this.checkedRun(situation, stimulus);
        const alike = distinct.get(summary) ?? [];
        if (!alike.some(({ events }) => isDeepStrictEqual(events, outcome.events)))
          distinct.set(summary, [...alike, outcome]);
      });
    } catch (cause) {
      const code =
        cause instanceof CoppiceError ? cause.code : cause instanceof TooManyBranches ? "LIMIT" : "BAD_DEFINITION";
      const culprit = `actor "${situation.actor.name}" at node ${quoted(this.topology.nameOf(situation.id))}`;
      throw new CoppiceError(code, `${culprit}: ${locatedMessageOf(cause)}`, { cause });
    } finally {
      this.leave();
    }
    return ([] as Outcome[]).concat(...distinct.values());
  }

  private checkedRun(situation: Situation, stimulus: Stimulus): [Outcome, string] {
    const rehearsal = this.run(situation, stimulus, 0);
    const isSampled = ++this.runs < ALL_RUN_TWICE || this.runs % THEN_ONE_IN === 0;
    if (!isSampled && rehearsal.realDraws === 0) return [rehearsal, this.choices > 0 ? rehearsal.summary : ""];
    const { summary, events, realDraws, drawsLast } = rehearsal;
    const isSame = (other: Outcome): boolean =>
      other.summary === summary &&
      (events.length + other.events.length === 0 || isDeepStrictEqual(other.events, events));
    // Whatever the next state has in common with this one is outside it, and so shared with other actors.
    if (stimulus.kind === "start") deepFreeze(rehearsal.state);
    const outcome = this.run(situation, stimulus, 0);
    if (!isSame(outcome)) throw new CoppiceError("BAD_DEFINITION", IMPURE_HANDLER);
    for (let probe = 1; realDraws > 0 && probe < PROBES; probe++) {
      if (drawsLast || !isSame(this.run(situation, stimulus, probe))) usage(DRAWS_REAL);
    }
    return [outcome, summary];
  }

  private run(situation: Situation, stimulus: Stimulus, probe: number): Outcome {
    const outcome = new Outcome(situation.timers);
    this.enter(situation.id);
    this.config = situation.config;
    this.incarnation = situation.incarnation;
    this.spawns = situation.spawns;
    this.outcome = outcome;
    this.probe = probe;
    this.choices = 0;
    try {
      outcome.state = this.handle(situation.actor, situation.state(), stimulus);
    } catch (cause) {
      if (isChangeToFrozen(cause)) throw new CoppiceError("BAD_DEFINITION", CHANGED_MESSAGE, { cause });
      if (isSlip(cause) || cause instanceof TooManyBranches) throw cause;
      outcome.error = messageOf(cause);
    }
    if (this.readClock && !this.assumed.stoppedClock) usage(READS_CLOCK);
    outcome.text = fingerprint(outcome.state);
    for (const letter of outcome.sent) letter.text = fingerprint(letter.message);
    return outcome;
  }

  private handle(actor: DefinedActor, before: unknown, stimulus: Stimulus): unknown {
    const { kind } = stimulus;
    // Equal messages are not one object.
    const fresh = (payload: unknown): unknown => deepFreeze(copyOf(payload, false));
    const state = kind === "start" || kind === "restart" ? this.initialState(actor, before) : before;
    if (kind === "message") this.dispatch(actor, state, MESSAGE, stimulus.from, fresh(stimulus.message));
    else if (kind === "input") this.dispatch(actor, state, INPUT, -1, copyOf(stimulus.input, false));
    else if (kind === "reset") this.dispatch(actor, state, LINK_RESET, stimulus.peer, undefined);
    else if (kind === "timer") {
      this.disarm(stimulus.timer);
      this.dispatch(actor, state, TIMER, this.id, stimulus.timer);
    } else this.dispatch(actor, state, START, -1, undefined);
    return state;
  }

  protected override draw(bound: number | undefined): number {
    const { outcome, assumed } = this;
    const choose = (ways: number): number => this.branches.below(this.id, this.choices++, ways);
    let value: number;
    if (bound !== undefined) value = choose(bound);
    else if (assumed.draws) value = assumed.draws[choose(assumed.draws.length)];
    else {
      value = FIXED_PROBES[this.probe] ?? unitOf(mix(this.probe, outcome.realDraws));
      outcome.drawsLast = true;
      // A loop that draws until it likes the value would never end.
      if (++outcome.realDraws > 1000) usage(DRAWS_REAL);
    }
    outcome.draws.push(value);
    return value;
  }

  /** Both ways are tried, as the draws at either end. */
  protected override happens(): boolean {
    const happens = this.branches.below(this.id, this.choices++, 2) === 1;
    this.outcome.draws.push(FIXED_PROBES[happens ? 1 : 2]);
    return happens;
  }

  protected override exists(id: number): boolean {
    return id <= spawnedId(id, this.spawnsIn(familyOf(id, this.nodes)), this.nodes);
  }

  protected override create(actor: DefinedActor, config: unknown): number {
    const id = spawnedId(this.id, this.spawnsIn(familyOf(this.id, this.nodes)) + 1, this.nodes);
    this.outcome.spawned.push({ id, actor, config: deepFreeze(copyOf(config, false)) });
    return id;
  }

  private spawnsIn(family: number): number {
    this.outcome.countsSpawns = true;
    return this.spawns[family] + (family === familyOf(this.id, this.nodes) ? this.outcome.spawned.length : 0);
  }

  protected override retire(): void {
    this.outcome.stops = true;
  }

  protected post(to: number, message: unknown): void {
    this.outcome.sent.push({ to, message: deepFreeze(message), text: "" });
  }

  protected arm(timer: string): void {
    this.outcome.timers.add(timer);
    this.outcome.drawsLast = false;
  }

  protected disarm(timer: string): void {
    this.outcome.timers.delete(timer);
  }

  protected publish(event: unknown): void {
    this.outcome.events.push(structuredClone(event));
  }
}
