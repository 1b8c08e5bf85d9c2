import {
  CAUSE,
  type Flight,
  type Frame,
  type Look,
  type Scene,
  type Situation,
  type Timeline,
  type Value,
} from "./timeline.js";

/** The state of every node at one frame of a timeline. */
export class TimelineCursor {
  position = -1;
  scene: Scene;
  looks: Look[] = [];
  links: Situation["links"];
  /** The cause of each node that acted, or was struck, in this very frame. */
  readonly causes = new Map<number, number>();
  private scenes = 0;

  constructor(readonly timeline: Timeline) {
    this.scene = timeline.scenes[0];
  }

  get frame(): Frame {
    return this.timeline.frames[this.position];
  }

  get last(): number {
    return this.timeline.frames.length - 1;
  }

  /** The messages in flight, and those that the frame's one step has just ended. */
  get flights(): Flight[] {
    const { steps } = this.frame;
    return (this.timeline.flights ?? []).filter(([, , sent, ended]) => sent <= steps && steps <= ended);
  }

  /** All that a field holds, anywhere in the run. */
  valuesOf(field: number): Set<Value> {
    return new Set(this.timeline.frames.flatMap(({ changes }) => changes.map((change) => change[3][field] ?? null)));
  }

  /** Frames hold only changes, so going back means starting over. A timeline is short enough for that. */
  seek(position: number): void {
    if (position < this.position) [this.position, this.scenes, this.links] = [-1, 0, undefined];
    while (this.position < position) this.advance();
  }

  /** A node's state in words, such as `level 3, parent a`. */
  describe(node: number): string {
    const { fields, pointers } = this.timeline;
    const [, values, targets, state] = this.looks[node];
    const named = pointers.map((name, at) => `${name} ${this.scene.names[targets[at]] ?? "none"}`);
    return state ?? [...fields.map((name, at) => `${name} ${values[at]}`), ...named].join(", ");
  }

  /** All that is known of a node. */
  summary(node: number): string {
    const { marks, pointers } = this.timeline;
    const { names, shards } = this.scene;
    const [status, , targets] = this.looks[node];
    const marked = marks.map((name, at) => {
      const target = targets[pointers.length + at];
      return target >= 0 && (target === node ? name : `${name} with ${names[target]}`);
    });
    const notes = [this.describe(node), status, ...marked, shards && `worker ${shards[node]}`];
    return `${names[node]}: ${notes.filter(Boolean).join(" · ")}`;
  }

  private advance(): void {
    const frame = this.timeline.frames[++this.position];
    if (frame.beginsScene) {
      this.scene = this.timeline.scenes[this.scenes++];
      this.looks = [];
    }
    this.links = frame.links ?? this.links;
    this.causes.clear();
    for (const [node, cause, ...look] of frame.changes) {
      this.looks[node] = look;
      if (cause !== CAUSE.bystander) this.causes.set(node, cause);
    }
  }
}
