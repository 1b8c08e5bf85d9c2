// A run as the page plays it. The recorder writes this, and the browser reads it.

/** A node's look is its `cause`, whether it is enabled, its integers, and the node that each pointer names or -1. */
export const LOOK = { cause: 0, enabled: 1, values: 2 } as const;

/** Why a look is in a frame, if not because the node moved: then the cause is its rule's index. */
export const CAUSE = { bystander: -1, corrupted: -2 } as const;

export type Point = readonly [x: number, y: number];

export interface Drawing {
  readonly height: number;
  readonly points: readonly Point[];
  /** The usual radius, and each node's own. */
  readonly radius: number;
  readonly radii: readonly number[];
  /** How many characters of its name fit by each node; none, if the nodes are too close. */
  readonly nameLength: number;
}

/** The graph, from the start or an edit until the next edit. */
export interface Scene extends Drawing {
  readonly names: readonly string[];
  readonly edges: readonly (readonly [number, number])[];
  readonly shards?: readonly number[];
}

export interface Frame {
  /** Both so far. Outside lockstep a step is one move. */
  readonly moves: number;
  readonly steps: number;
  /** `start`, or the kind of a fault. Every kind but `corrupt` begins the next scene. */
  readonly event?: string;
  /** Each changed node's index, followed by its look. */
  readonly looks: readonly number[];
  /** The protocol's outputs, if the state is legitimate. */
  readonly outputs?: Readonly<Record<string, string | number | boolean | null>>;
}

export interface Film {
  readonly rules: readonly string[];
  readonly integers: readonly string[];
  readonly pointers: readonly string[];
  readonly scenes: readonly Scene[];
  readonly frames: readonly Frame[];
  /** For a livelock, the frame whose state the last frame repeats. */
  readonly cycleStart?: number;
}

export const STAGE_WIDTH = 1120;
export const CURVE_WIDTH = 290;
export const CURVE_HEIGHT = 150;
