import { CAUSE, type Film, type Frame, LOOK, type Scene } from "./film.js";

/** The state of every node at one frame of a film. */
export class Reel {
  position = -1;
  scene: Scene;
  looks: (readonly number[])[] = [];
  /** The cause of each node that moved, or was corrupted, in this very frame. */
  readonly actors = new Map<number, number>();
  private scenes = 0;

  constructor(readonly film: Film) {
    this.scene = film.scenes[0];
  }

  get frame(): Frame {
    return this.film.frames[this.position];
  }

  get last(): number {
    return this.film.frames.length - 1;
  }

  /** Frames hold only changes, so going back means starting over. A film is short enough for that. */
  seek(position: number): void {
    if (position < this.position) [this.position, this.scenes] = [-1, 0];
    while (this.position < position) this.advance();
  }

  /** Calls `visit` with each node in a frame, and its look. */
  eachLook({ looks }: Frame, visit: (node: number, look: readonly number[]) => void): void {
    const width = 1 + LOOK.values + this.film.integers.length + this.film.pointers.length;
    for (let at = 0; at < looks.length; at += width) visit(looks[at], looks.slice(at + 1, at + width));
  }

  /** A node's fields in words, such as `level 3, parent a`. */
  describe(node: number): string {
    const { integers, pointers } = this.film;
    const values = this.looks[node].slice(LOOK.values);
    const named = pointers.map((name, at) => `${name} ${this.scene.names[values[integers.length + at]] ?? "none"}`);
    return [...integers.map((name, at) => `${name} ${values[at]}`), ...named].join(", ");
  }

  private advance(): void {
    const frame = this.film.frames[++this.position];
    if (frame.event !== undefined && frame.event !== "corrupt") {
      this.scene = this.film.scenes[this.scenes++];
      this.looks = [];
    }
    this.actors.clear();
    this.eachLook(frame, (node, look) => {
      this.looks[node] = look;
      if (look[LOOK.cause] !== CAUSE.bystander) this.actors.set(node, look[LOOK.cause]);
    });
  }
}
