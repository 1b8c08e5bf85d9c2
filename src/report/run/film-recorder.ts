import { edgeCount, type Graph } from "../../graph/graph.js";
import { nodeLookup, nodeName } from "../../graph/names.js";
import { DISABLED, type Machine } from "../../model/machine.js";
import { NO_PORT } from "../../model/setup.js";
import { holds, MachineSystem, outputsOf } from "../../model/system.js";
import type { AuditedMove } from "../../runtime/trace/move-audit.js";
import { CAUSE, type Film, type Frame, LOOK, type Scene } from "../browser/film.js";
import { drawingOf } from "./drawing.js";
import { fieldsOf } from "./fields.js";

export const MAX_DRAWN_NODES = 2000;
export const MAX_DRAWN_EDGES = 20_000;
/** Each edit of the graph is drawn afresh. */
const MAX_NODES_IN_ALL_SCENES = 20_000;
const MAX_FRAMES = 30_000;
/** In all frames together. It holds the page to a few megabytes. */
const MAX_NUMBERS = 1_000_000;

/** Films a run in bounded memory. When the film grows too long, it merges frames in pairs and films half as often. */
export class FilmRecorder {
  private readonly scenes: { graph: Graph; shards?: readonly number[]; firstFrame: Frame }[] = [];
  private frames: Frame[] = [];
  private numbers = 0;
  private isAbandoned = false;
  /** Steps to a frame, and those since the last. */
  private stride = 1;
  private beats = 0;
  private moves = 0;
  private steps = 0;
  /** Why each node has changed since the last frame. */
  private readonly causes = new Map<number, number>();
  private shown: string[] = [];

  constructor(private machine: Machine) {}

  scene(machine: Machine, event: string, shards: readonly number[] | undefined): void {
    const { graph } = machine.setup;
    this.isAbandoned ||=
      graph.nodes > MAX_DRAWN_NODES ||
      edgeCount(graph) > MAX_DRAWN_EDGES ||
      (this.scenes.length + 1) * graph.nodes > MAX_NODES_IN_ALL_SCENES;
    if (this.isAbandoned) return;
    this.endBeats();
    this.machine = machine;
    this.shown = [];
    for (let node = 0; node < graph.nodes; node++) this.causes.set(node, CAUSE.bystander);
    this.scenes.push({ graph, shards, firstFrame: this.shoot(event) });
  }

  step(moves: readonly AuditedMove[]): void {
    if (this.isAbandoned) return;
    for (const { node, rule } of moves) this.causes.set(node, rule);
    this.moves += moves.length;
    this.steps++;
    if (++this.beats >= this.stride) this.endBeats();
  }

  corrupted(names: readonly string[]): void {
    if (this.isAbandoned) return;
    const lookup = nodeLookup(this.machine.setup.graph);
    for (const node of this.causes.keys()) this.causes.set(node, CAUSE.bystander);
    for (const name of names) this.causes.set(lookup(name), CAUSE.corrupted);
    this.shoot("corrupt");
  }

  /** Undefined if the run is too large to draw. `cycleLength` counts a livelock's steps. */
  async finish(cycleLength: number | undefined): Promise<Film | undefined> {
    if (!this.isAbandoned) this.endBeats();
    if (this.isAbandoned) return undefined;
    const { protocol } = this.machine;
    const { integers, pointers } = fieldsOf(protocol);
    const leader = this.frames.at(-1)?.outputs?.leader;
    const scenes: Scene[] = [];
    for (const { graph, shards } of this.scenes) {
      const root = typeof leader === "string" ? nodeLookup(graph)(leader) : -1;
      const names = Array.from({ length: graph.nodes }, (_, node) => nodeName(graph, node));
      scenes.push({ ...(await drawingOf(graph, root < 0 ? undefined : root)), names, edges: edgesOf(graph), shards });
    }
    return {
      rules: protocol.rules,
      integers: integers.map(({ name }) => name),
      pointers: [...pointers.map(({ name }) => name), ...Object.keys(protocol.pointers)],
      scenes,
      frames: this.frames,
      cycleStart: cycleLength === undefined || this.stride > 1 ? undefined : this.frames.length - 1 - cycleLength,
    };
  }

  private endBeats(): void {
    if (this.beats > 0) this.shoot(undefined);
  }

  private shoot(event: string | undefined): Frame {
    const { machine, causes, shown } = this;
    const { offsets, targets } = machine.setup.graph;
    const looks: number[] = [];
    const affected = new Set(causes.keys());
    for (const node of causes.keys())
      for (const other of targets.subarray(offsets[node], offsets[node + 1])) affected.add(other);
    for (const node of affected) {
      const look = lookOf(machine, node);
      const key = look.join();
      if (key !== shown[node] || causes.has(node)) looks.push(node, causes.get(node) ?? CAUSE.bystander, ...look);
      shown[node] = key;
    }
    const outputs = holds(machine.protocol, "legitimate", new MachineSystem(machine)) ? outputsOf(machine) : undefined;
    const frame = { moves: this.moves, steps: this.steps, event, looks, outputs };
    causes.clear();
    this.beats = 0;
    this.numbers += looks.length;
    if (this.frames.push(frame) > MAX_FRAMES || this.numbers > MAX_NUMBERS) this.halve();
    return frame;
  }

  private halve(): void {
    const width = 1 + LOOK.enabled + lookOf(this.machine, 0).length;
    const frames: Frame[] = [];
    for (let at = 0; at < this.frames.length; at++) {
      const [frame, next] = [this.frames[at], this.frames[at + 1]];
      const isPair = next !== undefined && frame.event === undefined && next.event === undefined;
      frames.push(isPair ? merged(frame, this.frames[++at], width) : frame);
    }
    // Faults keep frames of their own, so a run that is nearly all faults cannot be made shorter.
    this.isAbandoned = frames.length === this.frames.length;
    this.frames = frames;
    this.numbers = frames.reduce((sum, { looks }) => sum + looks.length, 0);
    this.stride *= 2;
  }
}

/** A node's look, without its cause. */
function lookOf(machine: Machine, node: number): number[] {
  const { protocol, state, setup } = machine;

  const { integers, pointers } = fieldsOf(protocol);
  const valueIn = ({ field }: { field: number }): number => state[node * setup.width + field];
  const ports = [
    ...pointers.map(valueIn),
    ...Object.values(protocol.pointers).map((portOf) => portOf(machine.view(node)) ?? NO_PORT),
  ];
  const pointees = ports.map((port) => (port === NO_PORT ? -1 : setup.graph.targets[setup.graph.offsets[node] + port]));
  return [machine.evaluate(node) === DISABLED ? 0 : 1, ...integers.map(valueIn), ...pointees];
}

/** Each node ends as the later frame leaves it, and has moved if it did in either. */
function merged(earlier: Frame, later: Frame, width: number): Frame {
  const entries = new Map<number, number[]>();
  for (const { looks } of [earlier, later]) {
    for (let at = 0; at < looks.length; at += width) {
      const entry = looks.slice(at, at + width);
      const cause = 1 + LOOK.cause;
      if (entry[cause] === CAUSE.bystander) entry[cause] = entries.get(entry[0])?.[cause] ?? CAUSE.bystander;
      entries.set(entry[0], entry);
    }
  }
  return { ...later, looks: [...entries.values()].flat() };
}

function edgesOf({ nodes, offsets, targets }: Graph): [number, number][] {
  const edges: [number, number][] = [];
  for (let node = 0; node < nodes; node++) {
    for (const other of targets.subarray(offsets[node], offsets[node + 1])) if (other > node) edges.push([node, other]);
  }
  return edges;
}
