import { checkOutputPath, type Draft, withDraft } from "../draft.js";
import { CoppiceError, usage } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { nodeLookup, nodeName, quoted } from "../graph/names.js";
import { checkKnown } from "../known-options.js";
import type { DefinedActor } from "../model/actor.js";
import type { Delay } from "../model/actors/delay.js";
import { ActorMachine } from "../model/actors/machine.js";
import { createActorSetup } from "../model/actors/setup.js";
import type { ActorStep } from "../model/actors/steps.js";
import { type BrokenCondition, type Execution, IllegalStep } from "../model/execution.js";
import type { OutputValue, Protocol } from "../model/protocol.js";
import { ReferenceMachine } from "../model/reference.js";
import { RuleExecution, type RuleStep } from "../model/rule-execution.js";
import { createSetup } from "../model/setup.js";
import { chooseSeed } from "../random.js";
import { type Definition, loadDefinition, type Source } from "./definitions.js";
import { requireDistinctFiles } from "./distinct-files.js";
import { loadGraphFor } from "./problem.js";
import { PROBLEM_OPTIONS, type ProblemOptions } from "./problem-options.js";
import { applyStart, type Init, loadStart } from "./rules/start.js";
import { writeActorTrace } from "./trace/actor-writer.js";
import { writeRuleTrace } from "./trace/rule-steps.js";

/** Plain data. A `node` in one is an index in node order. */
export type Step = RuleStep | ActorStep;

export interface StepperOptions extends ProblemOptions {
  /** A rule protocol or a message actor: a built-in's name, the path or URL of a module, or a definition. */
  readonly protocol: Source<Definition>;
  /** For a rule protocol, as are the next. Default: "random". */
  readonly init?: Init;
  readonly allowAdjacent?: boolean;
  /** For an actor, as is the next. */
  readonly config?: unknown;
  /** It orders `possible()` and sets the steps' times. Default: 1. */
  readonly delay?: Delay;
}

/** All that differs between the two kinds of protocol. */
interface Origin {
  begin(): Execution<Step>;
  write(draft: Draft, steps: readonly Step[]): void;
}

/** An execution that goes one chosen step at a time, on the reference machine. */
export class Stepper<State = unknown> {
  /** In node order. */
  readonly names: readonly string[];
  private readonly indexOf: (name: string) => number;
  private readonly taken: Step[] = [];
  /** Absent when it has to be made again from the steps. */
  private current: Execution<Step> | undefined;

  constructor(
    private readonly origin: Origin,
    graph: Graph,
    readonly seed: number,
    private readonly inputs: readonly unknown[],
  ) {
    this.names = Array.from({ length: graph.nodes }, (_, node) => nodeName(graph, node));
    this.indexOf = nodeLookup(graph);
    this.current = origin.begin();
  }

  /** Those taken and not undone. */
  get steps(): Step[] {
    return structuredClone(this.taken);
  }

  /** What may happen next. Faults and inputs are not listed, but `step` takes them. */
  possible(): Step[] {
    return this.execution.possible();
  }

  /** A step in words, before it is taken. */
  describe(step: Step): string {
    return refusing(step, () => this.execution.describe(step));
  }

  /** A step that is refused, or whose handler throws, changes nothing. */
  step(step: Step): void {
    const { execution } = this;
    const copy = structuredClone(step);
    if (!execution.undo) this.current = undefined;
    refusing(copy, () => execution.apply(copy));
    this.current = execution;
    this.taken.push(copy);
  }

  /** Takes the last step back, and returns it. */
  undo(): Step | undefined {
    const step = this.taken.pop();
    if (step && !this.current?.undo?.()) this.current = undefined;
    return step;
  }

  /** A copy of the state of the node with this index, or this name. */
  state(node: number | string): State {
    const index = typeof node === "string" ? this.indexOf(node) : node;
    if (Number.isInteger(index) && index >= 0) return this.execution.state(index) as State;
    usage(`the graph has no node ${quoted(String(node))}`);
  }

  outputs(): Record<string, OutputValue> {
    return this.execution.outputs();
  }

  /** The first of the protocol's conditions that fails in this state. */
  broken(): BrokenCondition | undefined {
    return this.execution.broken();
  }

  /** Writes the steps so far as a trace, for `replay` and `writeRunReport`. */
  async writeTrace(path: string): Promise<void> {
    requireDistinctFiles([checkOutputPath(path)], this.inputs);
    return withDraft(path, (draft) => this.origin.write(draft, this.taken));
  }

  private get execution(): Execution<Step> {
    if (this.current) return this.current;
    const execution = this.origin.begin();
    for (const step of this.taken) execution.apply(step);
    this.current = execution;
    return execution;
  }
}

function refusing<Result>(step: Step, action: () => Result): Result {
  if (typeof step?.kind !== "string") {
    usage(`a step is an object with a kind, such as possible() gives, not ${String(step)}`);
  }
  try {
    return action();
  } catch (cause) {
    if (!(cause instanceof IllegalStep)) throw cause;
    throw new CoppiceError("USAGE", `that ${step.kind} step cannot be taken: ${cause.message}`, { cause });
  }
}

async function ruleOrigin(protocol: Protocol, graph: Graph, seed: number, options: StepperOptions): Promise<Origin> {
  const { params, init, allowAdjacent = false } = options;
  const setup = createSetup(protocol, graph, { seed, params });
  const first = new ReferenceMachine(protocol, setup).state;
  applyStart(protocol, setup, await loadStart(protocol, graph, init), first);
  const machine = (): ReferenceMachine => new ReferenceMachine(protocol, setup, first.slice());
  return {
    begin: () => new RuleExecution(machine(), allowAdjacent),
    write: (draft, steps) =>
      writeRuleTrace(draft, machine(), steps as RuleStep[], { policy: "stepper", workers: 1, allowAdjacent }),
  };
}

function actorOrigin(actor: DefinedActor, graph: Graph, seed: number, options: StepperOptions): Origin {
  const { params, config, delay } = options;
  const setup = createActorSetup(actor, graph, { seed, params, config });
  const starts = Array.from({ length: graph.nodes }, (_, node): ActorStep => ({ kind: "start", node }));
  return {
    begin(): Execution<Step> {
      const machine = new ActorMachine(actor, setup, { delay });
      for (const start of starts) machine.apply(start);
      return machine;
    },
    write: (draft, steps) =>
      writeActorTrace(draft, actor, setup, [...starts, ...(steps as ActorStep[])], {
        policy: "stepper",
        wire: { delay },
      }),
  };
}

export async function createStepper<State>(options: StepperOptions): Promise<Stepper<State>> {
  const own = { protocol: ["init", "allowAdjacent"], actor: ["config", "delay"] } as const;
  checkKnown("createStepper", options, ["protocol", ...PROBLEM_OPTIONS, ...own.protocol, ...own.actor]);
  const definition = await loadDefinition(options.protocol);
  checkKnown(`a stepper for ${definition.name}`, options, ["protocol", ...PROBLEM_OPTIONS, ...own[definition.kind]]);
  const seed = chooseSeed(options.seed);
  const graph = await loadGraphFor(definition, options, seed);
  const origin =
    definition.kind === "actor"
      ? actorOrigin(definition, graph, seed, options)
      : await ruleOrigin(definition, graph, seed, options);
  return new Stepper(origin, graph, seed, [options.protocol, options.graph, options.init]);
}
