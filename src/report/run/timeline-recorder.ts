import { edgeCount, edgesOf, type Graph } from "../../graph/graph.js";
import { nodeLookup, nodeName } from "../../graph/names.js";
import {
  CAUSE,
  type Change,
  type Frame,
  type Look,
  type Scene,
  type Situation,
  type Timeline,
} from "../browser/timeline.js";
import { numeral } from "../html.js";
import { drawingOf } from "./drawing.js";

const MAX_NODES = 2000;
const MAX_EDGES = 20_000;
/** Each edit of the graph is drawn afresh. */
const MAX_NODES_IN_ALL_SCENES = 20_000;
const MAX_FRAMES = 20_000;
/** In all frames together. It holds the page to a few megabytes. */
const MAX_CHARACTERS = 3_000_000;
/** Later faults share their frames with the steps around them. */
export const MAX_FAULT_FRAMES = 200;
/** How far, in moves, the frames may be ahead of their share. A run this short has a frame for every step. */
const HEAD_START = 100;
/** For a trace that does not tell. */
const GUESSED_MOVES = 1_000_000;
const NAMED_NODES = 8;

export const UNDRAWN =
  `This run is too large to draw: a drawing takes up to ${numeral(MAX_NODES)} nodes and ` +
  `${numeral(MAX_EDGES)} edges, counted afresh at each edit of the graph. `;

/** The system that is being recorded, as it is now. */
export interface Subject {
  lookOf(node: number): Look;
  situation(): Situation;
  /** Whether a change in a node can alter how its neighbours look. */
  readonly readsNeighbors: boolean;
}

export function nameList(names: readonly string[]): string {
  const more = names.length > NAMED_NODES ? ` and ${numeral(names.length - NAMED_NODES)} more` : "";
  return names.slice(0, NAMED_NODES).join(", ") + more;
}

/** Records a run in bounded memory. A long one gets a frame only as often as its share of the limits allows. */
export class TimelineRecorder {
  /** The run is too large to draw, and calls do nothing. */
  isAbandoned = false;
  faults = 0;
  private readonly scenes: { graph: Graph; shards?: readonly number[] }[] = [];
  private readonly frames: Frame[] = [];
  private characters = 0;
  /** The steps since the last frame, and whether any frame has had several. */
  private unshown = 0;
  private isThinned = false;
  private moves = 0;
  private steps = 0;
  /** Why each node has changed since the last frame. */
  private readonly causes = new Map<number, number>();
  private shown: string[] = [];

  /** `length` is the number of moves to expect. */
  constructor(
    private readonly subject: Subject,
    private readonly length: number = GUESSED_MOVES,
  ) {}

  /** Whether the next step will have a frame of its own. */
  get isDetailed(): boolean {
    return this.unshown === 0 && !this.isAbandoned && this.hasRoom;
  }

  private get hasRoom(): boolean {
    const share = Math.min(1, (this.moves + HEAD_START) / this.length);
    return this.frames.length <= share * MAX_FRAMES && this.characters <= share * MAX_CHARACTERS;
  }

  /** Call `flush` before the graph changes. `struck` are the nodes that an edit touched. */
  scene(graph: Graph, shards?: readonly number[], fault?: string, struck: readonly number[] = []): void {
    this.isAbandoned ||=
      graph.nodes > MAX_NODES ||
      edgeCount(graph) > MAX_EDGES ||
      (this.scenes.length + 1) * graph.nodes > MAX_NODES_IN_ALL_SCENES;
    if (this.isAbandoned) return;
    this.scenes.push({ graph, shards });
    this.shown = [];
    for (let node = 0; node < graph.nodes; node++) this.causes.set(node, CAUSE.bystander);
    for (const node of struck) this.causes.set(node, CAUSE.struck);
    this.addFrame({ beginsScene: true, fault });
  }

  touch(node: number, cause: number): void {
    if (!this.isAbandoned) this.causes.set(node, cause);
  }

  /** Ends a step, whose nodes have been touched. */
  step(moves: number, words?: string): void {
    if (this.isAbandoned) return;
    this.moves += moves;
    this.steps++;
    this.unshown++;
    if (this.hasRoom) this.addFrame({ words });
  }

  /** Ends a fault, which for actors is a step too. Call `flush` before it strikes. */
  fault(words: string, struck: readonly number[], steps: 0 | 1): void {
    if (this.isAbandoned) return;
    for (const node of struck) this.causes.set(node, CAUSE.struck);
    this.moves += steps;
    this.steps += steps;
    this.faults++;
    this.addFrame({ fault: words });
  }

  /** Gives a frame to the steps since the last. */
  flush(): void {
    if (this.unshown > 0 && !this.isAbandoned) this.addFrame({});
  }

  /** Undefined if the run is too large to draw. `last` amends the last frame. A tree hangs from its final leader. */
  async finish(
    legend: Omit<Timeline, "scenes" | "frames">,
    last: Partial<Situation> = {},
    cycleLength?: number,
  ): Promise<Timeline | undefined> {
    this.flush();
    if (this.isAbandoned || this.frames.length === 0) return undefined;
    const frames = this.frames.with(-1, { ...(this.frames.at(-1) as Frame), ...last });
    const leader = frames.at(-1)?.outputs?.leader;
    const scenes: Scene[] = [];
    for (const { graph, shards } of this.scenes) {
      const root = typeof leader === "string" ? nodeLookup(graph)(leader) : -1;
      const names = Array.from({ length: graph.nodes }, (_, node) => nodeName(graph, node));
      scenes.push({ ...(await drawingOf(graph, root < 0 ? undefined : root)), names, edges: edgesOf(graph), shards });
    }
    const cycleStart = cycleLength === undefined || this.isThinned ? undefined : frames.length - 1 - cycleLength;
    return { ...legend, scenes, frames, cycleStart };
  }

  private addFrame(members: Partial<Frame>): void {
    const { subject, causes, shown } = this;
    const { offsets, targets } = this.scenes[this.scenes.length - 1].graph;
    const affected = new Set(causes.keys());
    for (const node of subject.readsNeighbors ? causes.keys() : []) {
      for (let edge = offsets[node]; edge < offsets[node + 1]; edge++) affected.add(targets[edge]);
    }
    const changes: Change[] = [];
    for (const node of affected) {
      const look = subject.lookOf(node);
      const key = JSON.stringify(look);
      if (key === shown[node] && !causes.has(node)) continue;
      changes.push([node, causes.get(node) ?? CAUSE.bystander, ...look]);
      shown[node] = key;
    }
    const frame = { moves: this.moves, steps: this.steps, ...subject.situation(), ...members, changes };
    causes.clear();
    this.isThinned ||= this.unshown > 1;
    this.unshown = 0;
    this.frames.push(frame);
    if (!frame.beginsScene) this.characters += sizeOf(frame);
    // Faults have frames whatever their share, so a run that is nearly all faults outgrows a page.
    this.isAbandoned = this.characters > 3 * MAX_CHARACTERS;
  }
}

/** Roughly, in characters of JSON. */
function sizeOf({ changes, words = "", links }: Frame): number {
  let size = 50 + words.length + (links ? 10 * (links.cut.length + links.added.length) : 0);
  for (const [, , , values, targets, state = ""] of changes)
    size += 18 + 4 * (values.length + targets.length) + state.length;
  return size;
}
