export const COLORS = {
  ink: "#1c2430",
  muted: "#5b6676",
  edge: "#9aa4b2",
  pointer: "#4a7fb8",
  enabled: "#e8590c",
  moved: "#63e6be",
  corrupted: "#f783ac",
  leader: "#f2b705",
} as const;

const SHARD_TINTS = ["#e9e2f7", "#fdeed4", "#dcecf9", "#fbe0e8", "#f1f0c8", "#e7e7e7", "#dcf2df"];
const LINEAR_SPAN = 20;
const RAMP = [
  [255, 255, 255],
  [198, 222, 241],
  [107, 174, 214],
  [33, 113, 181],
  [8, 48, 107],
];

export function shardTint(shard: number): string {
  return SHARD_TINTS[shard % SHARD_TINTS.length];
}

/** A field's range over the whole run. Levels start anywhere up to n and end near 0, so a wide range is logarithmic. */
export class Shades {
  constructor(
    readonly low: number,
    readonly high: number,
  ) {}

  /** From 0 to 1. */
  depthOf(value: number): number {
    const span = this.high - this.low || 1;
    return span <= LINEAR_SPAN ? (value - this.low) / span : Math.log1p(value - this.low) / Math.log1p(span);
  }

  fillOf(value: number): string {
    const place = this.depthOf(value) * (RAMP.length - 1);
    const stop = Math.min(RAMP.length - 2, Math.floor(place));
    return `rgb(${RAMP[stop].map((from, part) => Math.round(from + (RAMP[stop + 1][part] - from) * (place - stop)))})`;
  }

  inkOn(value: number): string {
    return this.depthOf(value) > 0.62 ? "#fff" : COLORS.ink;
  }

  /** Up to five values, evenly spaced in colour. */
  samples(): number[] {
    const span = this.high - this.low;
    const offsetAt = (depth: number): number => (span <= LINEAR_SPAN ? depth * span : (span + 1) ** depth - 1);
    return [...new Set([0, 0.25, 0.5, 0.75, 1].map((depth) => this.low + Math.round(offsetAt(depth))))];
  }
}
