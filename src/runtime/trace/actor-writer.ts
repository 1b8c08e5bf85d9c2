import { isDeepStrictEqual } from "node:util";
import type { Draft } from "../../draft.js";
import { CoppiceError, usage } from "../../errors.js";
import type { Graph } from "../../graph/graph.js";
import { nodeName } from "../../graph/names.js";
import type { DefinedActor } from "../../model/actor.js";
import { ActorMachine } from "../../model/actors/machine.js";
import type { ActorSetup } from "../../model/actors/setup.js";
import type { ActorStep } from "../../model/actors/steps.js";
import { isBuiltIn } from "../definitions.js";
import type { ActorEnding, ActorFooter, ActorHeader, ActorRunInfo } from "./actor-format.js";
import { lineOf, TraceFile } from "./file.js";
import { FirstBreach } from "./first-breach.js";
import { graphText } from "./graph-text.js";

function fitsJson(value: unknown): boolean {
  try {
    return value === undefined || isDeepStrictEqual(JSON.parse(JSON.stringify(value)), value);
  } catch {
    return false;
  }
}

/** Streams an execution of actors into a draft. */
export class ActorTraceWriter {
  steps = 0;
  private readonly file: TraceFile;
  private readonly graph: Graph;

  constructor(draft: Draft, actor: DefinedActor, setup: ActorSetup, info: ActorRunInfo) {
    const { graph, seed, params, givenConfig: config } = setup;
    const { policy, graphName, sampleMs, stoppedClock, tool, verdict, wire: given } = info;
    const wire = given && {
      delay: given.delay,
      loss: given.loss,
      duplication: given.duplication,
      reordering: given.reordering,
    };
    const header: Omit<ActorHeader, "graph"> = {
      ...{ protocol: actor.name, builtIn: isBuiltIn(actor), seed, params },
      ...{ policy, graphName, wire, sampleMs, stoppedClock, tool, verdict },
      ...(fitsJson(config) ? { config } : { needsConfig: true }),
    };
    const [onNodes, onEdges] = [setup.nodeConstants, setup.edgeConstants].map(Object.values<Float64Array>);
    const rest = graphText(
      graph,
      actor,
      (column, node) => onNodes[column][node],
      (column, node, port) => onEdges[column][graph.offsets[node] + port],
    );
    this.graph = graph;
    this.file = new TraceFile(draft, "actors", header, rest);
  }

  /** The step must have its time. */
  step(step: ActorStep): void {
    let line = `{"kind":"${step.kind}"`;
    if ("node" in step) line += `,"node":${this.name(step.node)}`;
    if ("number" in step) line += `,"from":${this.name(step.from)},"number":${step.number}`;
    else if (step.kind === "timer") line += `,"timer":${JSON.stringify(step.timer)}`;
    else line += this.rarerMembers(step);
    if (step.draws) line += `,"draws":[${step.draws}]`;
    this.file.add(`${line},"time":${step.time}}\n`);
    this.steps++;
  }

  finish({ stopped, violation, events, messages, timeMs, outputs }: ActorEnding): void {
    const footer: ActorFooter = { steps: this.steps, stopped, violation, events, messages, timeMs, outputs };
    this.file.write(lineOf(footer));
  }

  private rarerMembers(step: ActorStep): string {
    let text = "peer" in step ? `,"peer":${this.name(step.peer)}` : "";
    if (step.kind === "reset") text += `,"incarnation":${step.incarnation}`;
    if (step.kind === "partition") text += `,"nodes":[${step.nodes.map((node) => this.name(node))}]`;
    if (step.kind === "add-edge" && step.constants) text += `,"constants":${JSON.stringify(step.constants)}`;
    if (step.kind !== "input" || step.input === undefined) return text;
    if (fitsJson(step.input)) return `,"input":${JSON.stringify(step.input)}`;
    usage("a trace holds inputs as JSON, and one of these would not come back from it whole");
  }

  /** A node goes by its name, and a spawned actor by its id. */
  private name(id: number): string {
    const { graph } = this;
    return id >= graph.nodes ? String(id) : graph.names ? JSON.stringify(nodeName(graph, id)) : `"${id}"`;
  }
}

/**
 * Takes the steps, starts included, on the reference machine, and writes them as a trace with the ending that they
 * have. The last one may throw, as a counterexample's does.
 */
export function writeActorTrace(
  draft: Draft,
  actor: DefinedActor,
  setup: ActorSetup,
  steps: readonly ActorStep[],
  info: ActorRunInfo = {},
): void {
  const machine = new ActorMachine(actor, setup, { ...info.wire, stoppedClock: info.stoppedClock });
  const writer = new ActorTraceWriter(draft, actor, setup, info);
  const breach = new FirstBreach(machine);
  let events = 0;
  let threw = false;
  for (const [nth, step] of steps.entries()) {
    try {
      machine.apply(step);
    } catch (error) {
      threw = error instanceof CoppiceError && nth === steps.length - 1;
      if (!threw) throw error;
    }
    if (!threw) breach.look(step.kind);
    events += machine.handlings.length;
    writer.step({ ...step, time: machine.now });
  }
  const counts = { events, messages: machine.messages, timeMs: machine.now };
  const violation = threw ? undefined : (breach.broken ?? machine.broken());
  const stopped = threw ? "error" : violation ? "violation" : machine.ready.length === 0 ? "idle" : "until";
  writer.finish({ stopped, violation, ...counts, outputs: threw || !machine.begun ? undefined : machine.outputs() });
}
