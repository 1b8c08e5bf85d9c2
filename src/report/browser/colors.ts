import type { Value } from "./timeline.js";

export const COLORS = {
  paper: "#fff",
  ink: "#1c2430",
  muted: "#5b6676",
  edge: "#9aa4b2",
  pointer: "#4a7fb8",
  enabled: "#e8590c",
  moved: "#63e6be",
  struck: "#f783ac",
  fault: "#d6336c",
  leader: "#f2b705",
  message: "#7b52ab",
} as const;

export const SHARD_TINTS = ["#e9e2f7", "#fdeed4", "#dcecf9", "#fbe0e8", "#f1f0c8", "#e7e7e7", "#dcf2df"];
const MARK_COLORS = ["#f2b705", "#009e73", "#cc79a7", "#56b4e9"];
// A node's own colours are written with rgb(), which the dark theme leaves alone.
const [DARK_INK, LIGHT_INK, NO_VALUE] = ["rgb(28,36,48)", "rgb(255,255,255)", "rgb(225,228,233)"];
const CATEGORIES = ["255,255,255", "140,196,235", "247,200,120", "140,214,180", "226,180,214", "222,222,140"];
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

export function markColor(mark: number): string {
  return MARK_COLORS[mark % MARK_COLORS.length];
}

/** A value in a few characters. */
export function briefly(value: Value, length: number): string {
  if (typeof value === "number") return String(Number.isInteger(value) ? value : Number(value.toPrecision(2)));
  return value === null ? "–" : value.slice(0, length);
}

/** The colours of a field over the whole run. Levels start anywhere up to n and end near 0, so a wide range is logarithmic. */
export class Shades {
  private readonly low: number;
  private readonly span: number;
  private readonly isWhole: boolean;
  /** The texts, for a field that has no numbers. */
  private readonly categories: readonly Value[];

  constructor(values: ReadonlySet<Value>) {
    const numbers = Float64Array.from([...values].filter((value) => typeof value === "number")).sort();
    this.low = numbers[0];
    this.span = numbers[numbers.length - 1] - this.low;
    this.isWhole = numbers.every(Number.isInteger);
    const texts = [...values].filter((value) => value !== null).sort();
    this.categories = numbers.length > 0 ? [] : texts.slice(0, CATEGORIES.length);
  }

  fillOf(value: Value): string {
    if (this.categories.includes(value)) return `rgb(${CATEGORIES[this.categories.indexOf(value)]})`;
    if (typeof value !== "number") return NO_VALUE;
    const place = this.depthOf(value) * (RAMP.length - 1);
    const stop = Math.min(RAMP.length - 2, Math.floor(place));
    return `rgb(${RAMP[stop].map((from, part) => Math.round(from + (RAMP[stop + 1][part] - from) * (place - stop)))})`;
  }

  inkOn(value: Value): string {
    return typeof value === "number" && this.depthOf(value) > 0.62 ? LIGHT_INK : DARK_INK;
  }

  /** The categories, or up to five numbers that are evenly spaced in colour. */
  samples(): readonly Value[] {
    const { low, span } = this;
    if (Number.isNaN(span)) return this.categories;
    const offsetAt = (depth: number): number => (this.isLinear ? depth * span : (span + 1) ** depth - 1);
    const offsets = [0, 0.25, 0.5, 0.75, 1].map(offsetAt);
    return [...new Set(offsets.map((offset) => low + (this.isWhole ? Math.round(offset) : offset)))];
  }

  private get isLinear(): boolean {
    return !this.isWhole || this.span <= LINEAR_SPAN;
  }

  /** From 0 to 1. */
  private depthOf(value: number): number {
    const span = this.span || 1;
    return this.isLinear ? (value - this.low) / span : Math.log1p(value - this.low) / Math.log1p(span);
  }
}
