import { edgesOf, slotOf } from "../../graph/graph.js";
import type { ActorMachine } from "../../model/actors/machine.js";
import type { Pending } from "../../model/actors/pending.js";
import { type ActorStep, isFault } from "../../model/actors/steps.js";
import { Observer, refuseChange } from "../../model/actors/system.js";
import { readOnlyViews } from "../../model/plain-data.js";
import { Sampler } from "../../runtime/simulation/sampler.js";
import type { ActorFindings, ActorWatcher } from "../../runtime/trace/actor-audit.js";
import type { ActorHeader } from "../../runtime/trace/actor-format.js";
import { CAUSE, type Edge, type Look, type Situation, type Timeline } from "../browser/timeline.js";
import { Curves } from "./curves.js";
import { Flights } from "./flights.js";
import { MAX_ROWS, type Row } from "./sequence.js";
import { MAX_FAULT_FRAMES, type Subject, TimelineRecorder } from "./timeline-recorder.js";
import { inWords, markTarget, shortened, shownValue } from "./values.js";

const MAX_FIELDS = 12;
const STATE_CHARACTERS = 600;
const WORDS_CHARACTERS = 300;

/** All that a report keeps of a replay of actors. Its fields are set once the replay has begun. */
export class ActorRecording implements ActorWatcher, Subject {
  readonly readsNeighbors = false;
  header!: Omit<ActorHeader, "graph">;
  machine!: ActorMachine;
  curves!: Curves;
  /** The metrics by virtual time, as the run sampled them. */
  sampler!: Sampler;
  flights!: Flights;
  /** The steps after the nodes' starts, until there are too many for a sequence diagram. */
  readonly rows: Row[] = [];
  /** A search's order has little to do with time, so its curves run along its steps. */
  isTimed = true;
  steps = 0;
  private observer!: Observer;
  private readonly recorder: TimelineRecorder;
  private readonly paused = new Set<number>();
  private fields: string[] = [];
  private linksChanged = false;
  private delivered = 0;
  private dropped = 0;

  /** `length` is the number of steps to expect. */
  constructor(length: number | undefined) {
    this.recorder = new TimelineRecorder(this, length);
  }

  begin(machine: ActorMachine, { graph, ...header }: ActorHeader): void {
    const { actor, setup } = machine;
    const hasMetrics = Object.keys(actor.metrics).length > 0;
    this.header = header;
    this.machine = machine;
    this.isTimed = header.policy === "time" && !header.tool;
    this.observer = new Observer(actor, setup, machine);
    this.flights = new Flights(machine);
    const readsMetrics = hasMetrics && this.isTimed ? () => this.observer.metrics() : undefined;
    this.sampler = new Sampler(header.sampleMs ?? actor.sampleMs, readsMetrics);
    this.curves = new Curves(this.isTimed ? 1 : graph.nodes.length, () => ({
      x: this.x,
      values: [
        machine.messages,
        this.delivered,
        this.dropped,
        ...(this.isTimed ? [] : Object.values(this.observer.metrics())),
      ],
    }));
  }

  step(step: ActorStep, pending: Pending | undefined, take: () => boolean): void {
    if (this.machine.begun) this.follow(step, pending, take);
    else if (take()) this.noteStart(step);
  }

  lookOf(node: number): Look {
    const { machine } = this;
    const state = machine.stateOf(node);
    const isUp = machine.isUp(node);
    const values = this.fields.map((name) => shownValue(Object(state)[name]));
    const drawn = (id: number): number => (id >= 0 && id < machine.setup.graph.nodes ? id : -1);
    const marks = Object.entries(machine.actor.marks).map(([name, read]) =>
      isUp ? markTarget(name, node, () => read(readOnlyViews(refuseChange)(state)), drawn) : -1,
    );
    const status = isUp ? (this.paused.has(node) ? "paused" : "") : "down";
    return [status, values, marks, shortened(inWords(state), STATE_CHARACTERS)];
  }

  situation(): Situation {
    const links = this.linksChanged ? this.links() : undefined;
    this.linksChanged = false;
    return { x: this.x, timeMs: this.machine.now, links };
  }

  finish({ outputs, timeMs, error }: ActorFindings): Promise<Timeline | undefined> {
    const { machine, fields } = this;
    if (machine.begun && !error) {
      this.sampler.advance(timeMs);
      this.curves.sample();
    }
    const { nodes } = machine.setup.graph;
    const flights = this.flights.kept.filter(([from, to]) => from < nodes && to < nodes);
    const marks = Object.keys(machine.actor.marks);
    return this.recorder.finish({ kind: "actors", rules: [], fields, pointers: [], marks, flights }, { outputs });
  }

  private get x(): number {
    return this.isTimed ? this.machine.now : this.steps;
  }

  private noteStart(step: ActorStep): void {
    const { machine } = this;
    this.flights.note(step, undefined, 0);
    if (!machine.begun) return;
    const isPlain = (value: unknown): boolean => typeof value !== "object" || value === null;
    const keys = Object.entries(Object(machine.stateOf(0))).filter(([, value]) => isPlain(value));
    this.fields = Array.isArray(machine.stateOf(0)) ? [] : keys.slice(0, MAX_FIELDS).map(([name]) => name);
    this.recorder.scene(machine.setup.graph);
    this.curves.sample();
  }

  private follow(step: ActorStep, pending: Pending | undefined, take: () => boolean): void {
    const { machine, recorder, rows } = this;
    // A run draws thousands of losses, where a search chooses each of its few.
    const isMarked = isFault(step) && !("number" in step && this.isTimed);
    const hasFrame = isMarked && recorder.faults < MAX_FAULT_FRAMES && !recorder.isAbandoned;
    const isRow = rows.length <= MAX_ROWS;
    const words = hasFrame || isRow || recorder.isDetailed ? shortened(machine.describe(step), WORDS_CHARACTERS) : "";
    if (hasFrame) recorder.flush();
    if (Number.isFinite(step.time)) this.sampler.advance(step.time as number);
    const threw = !take();
    this.steps++;
    if (isRow) rows.push({ step, words, isFault: isMarked, threw });
    if (step.kind === "deliver") this.delivered++;
    if (step.kind === "drop") this.dropped++;
    if (isMarked) this.curves.markFault(this.x);
    if (!threw) this.curves.advance(1);
    if (recorder.isAbandoned) return;
    this.flights.note(step, pending, this.steps);
    const struck = isMarked ? this.suffer(step) : [];
    const { nodes } = machine.setup.graph;
    for (const { node } of machine.handlings) if (node < nodes) recorder.touch(node, 0);
    if (hasFrame) recorder.fault(words, struck, 1);
    else {
      for (const node of struck) recorder.touch(node, CAUSE.struck);
      recorder.step(1, words || undefined);
    }
  }

  /** Notes what a fault changed beside states, and returns the nodes that it struck. */
  private suffer(step: ActorStep): number[] {
    this.linksChanged ||= "peer" in step || !("node" in step);
    if (step.kind === "pause" && this.machine.isUp(step.node)) this.paused.add(step.node);
    else if (["resume", "crash", "restart", "leave"].includes(step.kind) && "node" in step)
      this.paused.delete(step.node);
    const ids =
      "nodes" in step ? step.nodes : "peer" in step ? [step.node, step.peer] : "node" in step ? [step.node] : [];
    return ids.filter((id) => id < this.machine.setup.graph.nodes);
  }

  private links(): Situation["links"] {
    const { topology, setup } = this.machine;
    const { graph } = setup;
    const added = Array.from({ length: graph.nodes }, (_, node) =>
      Array.from(topology.neighborsOf(node), (other): Edge => [node, other]),
    )
      .flat()
      .filter(([node, other]) => node < other && slotOf(graph, node, other) < 0);
    return { added, cut: [...edgesOf(graph), ...added].filter(([one, other]) => !topology.connects(one, other)) };
  }
}
