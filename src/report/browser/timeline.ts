// A run as the page plays it. The recorder writes this, and the browser reads it.

export type Point = readonly [x: number, y: number];
export type Edge = readonly [one: number, other: number];

/** A number is shaded on a scale, and a text gets a colour of its own. */
export type Value = number | string | null;

/** How a node appears: the values of the fields, and for each pointer and each mark the node that it names, or -1. */
export type Look = readonly [
  status: "" | "enabled" | "down" | "paused",
  values: readonly Value[],
  targets: readonly number[],
  /** An actor's whole state, in words. */
  state?: string,
];

/** Why a node is in a frame, if it did not act: then the cause is its rule's index, or 0 for an actor. */
export const CAUSE = { bystander: -1, struck: -2 } as const;

export type Change = readonly [node: number, cause: number, ...Look];

export interface Drawing {
  readonly points: readonly Point[];
  /** The usual radius, and each node's own. */
  readonly radius: number;
  readonly radii: readonly number[];
}

/** The graph, from the start or an edit until the next edit. */
export interface Scene extends Drawing {
  readonly names: readonly string[];
  readonly edges: readonly Edge[];
  readonly shards?: readonly number[];
}

/** What a frame says of the whole system. */
export interface Situation {
  /** Where it lies along the curves. */
  readonly x: number;
  readonly timeMs?: number;
  /** The outputs: of a rule protocol if the state is legitimate, and of actors at the end. */
  readonly outputs?: Readonly<Record<string, string | number | boolean | null>>;
  /** The edges that pass no mail, and those that have been added. It holds until a frame has it again. */
  readonly links?: { readonly cut: readonly Edge[]; readonly added: readonly Edge[] };
}

export interface Frame extends Situation {
  /** Both so far. Outside lockstep a step is one move. */
  readonly moves: number;
  readonly steps: number;
  readonly beginsScene?: boolean;
  /** The fault that the frame is, in words. */
  readonly fault?: string;
  /** For a frame of one step of actors: that step in words. */
  readonly words?: string;
  readonly changes: readonly Change[];
}

/** A message is in flight from the step that sends it until the step that ends it, which may be past the last. */
export type Flight = readonly [from: number, to: number, sent: number, ended: number, isLost: 0 | 1, label?: string];

export interface Timeline {
  readonly kind: "rules" | "actors";
  readonly rules: readonly string[];
  readonly fields: readonly string[];
  readonly pointers: readonly string[];
  /** A mark that names its own node is on that node, and any other is on the edge between the two. */
  readonly marks: readonly string[];
  readonly scenes: readonly Scene[];
  readonly frames: readonly Frame[];
  readonly flights?: readonly Flight[];
  /** For a livelock, the frame whose state the last frame repeats. */
  readonly cycleStart?: number;
}

export const CURVE_WIDTH = 290;
export const CURVE_HEIGHT = 150;
