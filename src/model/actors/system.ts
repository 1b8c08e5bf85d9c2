import { CoppiceError, locatedMessageOf } from "../../errors.js";
import type { ActorSystem, DefinedActor } from "../actor.js";
import type { BrokenCondition } from "../execution.js";
import { type ParamValues, strictParams } from "../params.js";
import { isChangeToFrozen, readOnlyViews } from "../plain-data.js";
import type { OutputValue } from "../protocol.js";
import { kindOf, refuseOthers } from "../slip.js";
import { isOutputValue } from "../system.js";
import type { ActorSetup } from "./setup.js";
import { hasEnded } from "./simulated-exchanges.js";
import type { Topology } from "./topology.js";

/** What a host shows of its actors. */
export interface SystemSource {
  readonly now: number;
  readonly messages: number;
  readonly topology: Topology;
  stateOf(id: number): unknown;
  isUp(id: number): boolean;
  spawnedStates(actor: DefinedActor): unknown[];
}

type Test = (state: unknown, index: number) => boolean;
type Reading<Value> = (system: ActorSystem) => Value;

export const CHANGES_STATE = "it changes a state, which it may only read: copy first, as toSorted() does";

export function refuseChange(): never {
  throw new TypeError(CHANGES_STATE);
}

class SystemView implements ActorSystem {
  readonly params: ParamValues;
  readonly nodes: number;
  private readonly show: (state: unknown) => unknown;

  constructor(
    { params, graph }: ActorSetup,
    private readonly source: SystemSource,
    guarded: boolean,
  ) {
    this.params = strictParams(params);
    this.nodes = graph.nodes;
    this.show = guarded ? readOnlyViews(refuseChange) : (state: unknown): unknown => state;
  }

  get now(): number {
    return this.source.now;
  }

  get messages(): number {
    return this.source.messages;
  }

  node(index: number): unknown {
    return this.show(this.source.stateOf(this.check(index)));
  }

  isUp(index: number): boolean {
    return this.source.isUp(this.check(index));
  }

  name(index: number): string {
    return this.source.topology.nameOf(this.check(index));
  }

  degree(index: number): number {
    return this.source.topology.neighborsOf(this.check(index)).length;
  }

  neighbor(index: number, port: number): number {
    return this.source.topology.neighbor(this.check(index), port);
  }

  constant(name: string, index: number): number {
    return this.source.topology.constant(name, this.check(index));
  }

  edgeConstant(name: string, index: number, port: number): number {
    return this.source.topology.edgeConstant(name, index, this.neighbor(index, port));
  }

  states(): unknown[] {
    const { source, show } = this;
    const states: unknown[] = new Array(this.nodes);
    let up = 0;
    for (let index = 0; index < this.nodes; index++) if (source.isUp(index)) states[up++] = show(source.stateOf(index));
    states.length = up;
    return states;
  }

  every(test: Test): boolean {
    return this.count((state, index) => !passes(test, state, index)) === 0;
  }

  count(test: Test): number {
    return this.sum((state, index) => (passes(test, state, index) ? 1 : 0));
  }

  names(test: Test): string[] {
    const names: string[] = [];
    this.count((state, index) => passes(test, state, index) && names.push(this.name(index)) > 0);
    return names;
  }

  sum(value: (state: unknown, index: number) => number): number {
    const { source, show } = this;
    let sum = 0;
    for (let index = 0; index < this.nodes; index++) {
      if (!source.isUp(index)) continue;
      const share = value(show(source.stateOf(index)), index);
      // NaN is neither above nor below any bound.
      if (typeof share !== "number" && typeof share !== "boolean" && share !== null) {
        throw new TypeError(`the function given to sum must return a number, not ${kindOf(share)}`);
      }
      sum += share;
    }
    return sum;
  }

  spawned<Own>(actor: DefinedActor<Own>): Own[] {
    return this.source
      .spawnedStates(actor)
      .filter((state) => !hasEnded(state))
      .map(this.show) as Own[];
  }

  private check(index: number): number {
    if (index >>> 0 === index && index < this.nodes) return index;
    throw new RangeError(`there is no node with the index ${index}`);
  }
}

refuseOthers(SystemView, "system", ["params", "nodes", "source", "show"]);

/** An arrow function with a block, in which nothing is returned. */
const NO_RETURN = /^(?:\w+|\([^()]*\))\s*=>\s*\{(?!.*\breturn\b)/s;

/** A promise or a list is true whatever it holds. Undefined may be a key that is not set yet, so the text decides. */
function passes(test: Test, state: unknown, index: number): boolean {
  const answer: unknown = test(state, index);
  if (typeof answer === "boolean") return answer;
  if (answer === undefined && index === 0 && NO_RETURN.test(String(test))) {
    throw new TypeError("a test of a state must return true or false, and this one has no return");
  }
  if (!(answer instanceof Promise || Array.isArray(answer))) return Boolean(answer);
  throw new TypeError("a test of a state must return true or false, not a promise or a list");
}

function wrongAnswer(wanted: string, answer: unknown): never {
  throw new TypeError(`it must return ${wanted}, not ${kindOf(answer)}`);
}

const checks = {
  condition: (answer: unknown): unknown =>
    typeof answer === "boolean" ? answer : wrongAnswer("true or false", answer),
  metric: (answer: unknown): unknown => (typeof answer === "number" ? answer : wrongAnswer("a number", answer)),
  output: (answer: unknown): unknown =>
    isOutputValue(answer) ? answer : wrongAnswer("a string, a number, a boolean or null", answer),
};

/** An actor that has stopped among actors that converse is still up, as far as its host knows. */
function withoutEnded(source: SystemSource): SystemSource {
  return {
    get now(): number {
      return source.now;
    },
    get messages(): number {
      return source.messages;
    },
    get topology(): Topology {
      return source.topology;
    },
    stateOf: (id: number): unknown => source.stateOf(id),
    isUp: (id: number): boolean => source.isUp(id) && !hasEnded(source.stateOf(id)),
    spawnedStates: (actor: DefinedActor): unknown[] => source.spawnedStates(actor),
  };
}

/** Evaluates an actor's conditions, outputs and metrics on a host's current state. */
export class Observer {
  private readonly source: SystemSource;
  private readonly plainView: SystemView;
  private repeats = 0;

  /**
   * A guarded reading refuses a function that would change a state, at several times the cost. So `always` and the
   * metrics are guarded only the first `guards` times, and then ever more rarely. With 0, nothing is guarded.
   */
  constructor(
    private readonly actor: DefinedActor,
    private readonly setup: ActorSetup,
    source: SystemSource,
    private readonly guards: number = 0,
  ) {
    this.source = actor.converses ? withoutEnded(source) : source;
    this.plainView = new SystemView(setup, this.source, false);
  }

  holds(kind: "always" | "atEnd" | "sometimes", name: string, view: ActorSystem = this.view()): boolean {
    return this.read("condition", name, this.actor[kind][name], view);
  }

  /** The first condition of a kind that fails. */
  broken(kind: "always" | "atEnd"): BrokenCondition | undefined {
    let view: SystemView | undefined;
    for (const name in this.actor[kind]) {
      view ??= kind === "always" ? this.rationedView() : this.view();
      if (!this.holds(kind, name, view)) return { kind, name };
    }
    return undefined;
  }

  outputs(): Record<string, OutputValue> {
    return this.readAll("output", this.actor.outputs, this.view());
  }

  metrics(): Record<string, number> {
    return this.readAll("metric", this.actor.metrics, this.rationedView());
  }

  /** A guarded view keeps copies of what it has shown, so each reading gets a new one. */
  private view(): SystemView {
    return this.guards > 0 ? new SystemView(this.setup, this.source, true) : this.plainView;
  }

  private rationedView(): SystemView {
    const nth = ++this.repeats;
    return nth <= this.guards || (nth & (nth - 1)) === 0 ? this.view() : this.plainView;
  }

  private readAll<Value>(
    what: keyof typeof checks,
    readings: Readonly<Record<string, Reading<Value>>>,
    view: ActorSystem,
  ): Record<string, Value> {
    return Object.fromEntries(
      Object.entries(readings).map(([name, read]) => [name, this.read(what, name, read, view)]),
    );
  }

  private read<Value>(what: keyof typeof checks, name: string, read: Reading<Value>, view: ActorSystem): Value {
    try {
      return checks[what](read(view)) as Value;
    } catch (cause) {
      const culprit = `the ${what} ${name} of actor "${this.actor.name}"`;
      const problem = locatedMessageOf(cause, isChangeToFrozen(cause) ? CHANGES_STATE : undefined);
      throw new CoppiceError("PROTOCOL_FAULT", `${culprit} failed: ${problem}`, { cause });
    }
  }
}
