import { CoppiceError, locatedMessageOf } from "../../errors.js";
import type { ActorSystem, DefinedActor } from "../actor.js";
import type { BrokenCondition } from "../execution.js";
import { type ParamValues, strictParams } from "../params.js";
import { isChangeToFrozen, readOnlyViews } from "../plain-data.js";
import type { OutputValue } from "../protocol.js";
import { kindOf, refuseOthers } from "../slip.js";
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

export const CHANGES_STATE = "it changes a state, which it may only read: copy first, as toSorted() does";

export function refuseChange(): never {
  throw new TypeError(CHANGES_STATE);
}

class SystemView implements ActorSystem {
  readonly params: ParamValues;
  readonly nodes: number;
  private readonly source: SystemSource;
  private readonly show: (state: unknown) => unknown;

  constructor({ params, graph }: ActorSetup, source: SystemSource, guarded: boolean) {
    this.params = strictParams(params);
    this.nodes = graph.nodes;
    this.source = source;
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
  const what = answer instanceof Promise ? "a promise" : Array.isArray(answer) ? "a list" : typeof answer;
  throw new TypeError(`it must return ${wanted}, not ${what === "object" ? "an object" : what}`);
}

const checks = {
  condition: (answer: unknown): unknown =>
    typeof answer === "boolean" ? answer : wrongAnswer("true or false", answer),
  metric: (answer: unknown): unknown => (typeof answer === "number" ? answer : wrongAnswer("a number", answer)),
  output: (answer: unknown): unknown =>
    answer === null || ["string", "number", "boolean"].includes(typeof answer)
      ? answer
      : wrongAnswer("a string, a number, a boolean or null", answer),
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
  private readonly actor: DefinedActor;
  private readonly setup: ActorSetup;
  private readonly source: SystemSource;
  /** A guarded view keeps copies of what it has shown, so each reading gets a new one. */
  private readonly plainView: SystemView | undefined;

  /** With `guarded`, a function that would change a state is refused, and each read costs several times as much. */
  constructor(actor: DefinedActor, setup: ActorSetup, source: SystemSource, guarded: boolean) {
    this.actor = actor;
    this.setup = setup;
    this.source = actor.converses ? withoutEnded(source) : source;
    this.plainView = guarded ? undefined : new SystemView(setup, this.source, false);
  }

  holds(kind: "always" | "atEnd" | "sometimes", name: string): boolean {
    return this.read("condition", name, this.actor[kind][name]);
  }

  /** The first condition of a kind that fails. */
  broken(kind: "always" | "atEnd"): BrokenCondition | undefined {
    for (const name in this.actor[kind]) if (!this.holds(kind, name)) return { kind, name };
    return undefined;
  }

  outputs(): Record<string, OutputValue> {
    return this.readAll("output", this.actor.outputs);
  }

  metrics(): Record<string, number> {
    return this.readAll("metric", this.actor.metrics);
  }

  private readAll<Value>(
    what: keyof typeof checks,
    readings: Readonly<Record<string, (system: ActorSystem) => Value>>,
  ): Record<string, Value> {
    return Object.fromEntries(Object.entries(readings).map(([name, read]) => [name, this.read(what, name, read)]));
  }

  private read<Value>(what: keyof typeof checks, name: string, read: (system: ActorSystem) => Value): Value {
    try {
      return checks[what](read(this.plainView ?? new SystemView(this.setup, this.source, true))) as Value;
    } catch (cause) {
      const culprit = `the ${what} ${name} of actor "${this.actor.name}"`;
      const problem = locatedMessageOf(cause, isChangeToFrozen(cause) ? CHANGES_STATE : undefined);
      throw new CoppiceError("PROTOCOL_FAULT", `${culprit} failed: ${problem}`, { cause });
    }
  }
}
