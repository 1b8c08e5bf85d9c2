import { COLORS } from "../browser/colors.js";
import { CURVE_HEIGHT, CURVE_WIDTH } from "../browser/timeline.js";
import { type ChartSpec, chart, quantity, SHORT_LABELS, seriesColor } from "../chart.js";
import { type Content, html, type Markup, section } from "../html.js";
import { UNDRAWN } from "./timeline-recorder.js";

export const MAX_SAMPLES = 400;
const MAX_FAULT_MARKS = 50;
/** A sample may look at every node, so samples are spaced to look at no more than this many for each step. */
const NODES_PER_STEP = 16;

export interface Sample {
  readonly x: number;
  readonly values: readonly number[];
}

export interface Plot {
  readonly title: string;
  readonly series: readonly string[];
  readonly samples: readonly Sample[];
  /** Where the first series is among a sample's values. */
  readonly first: number;
  readonly y?: ChartSpec;
  /** Its values jump, so few samples are joined by steps. */
  readonly isStepped?: boolean;
}

/** Samples a run in bounded memory: when it has too many, it drops every other and samples half as often. */
export class Curves {
  samples: Sample[] = [];
  private readonly faults: number[] = [];
  private stride: number;
  private steps = 0;
  private due = 0;

  constructor(
    nodes: number,
    private readonly read: () => Sample,
  ) {
    this.stride = nodes <= MAX_SAMPLES ? 1 : Math.ceil(nodes / NODES_PER_STEP);
  }

  advance(steps: number): void {
    this.steps += steps;
    if (this.steps >= this.due) this.sample();
  }

  markFault(x: number): void {
    if (this.faults.length <= MAX_FAULT_MARKS) this.faults.push(x);
  }

  sample(): void {
    if (this.samples.push(this.read()) > MAX_SAMPLES) {
      // The count is odd, so the first and the last both stay.
      this.samples = this.samples.filter((_, at) => at % 2 === 0);
      this.stride = Math.max(this.stride, Math.ceil((2 * this.steps) / MAX_SAMPLES));
    }
    this.due = this.steps + this.stride;
  }

  /** Small charts go under a drawing, and large ones take its place. */
  async section(xTitle: string, end: number, isDrawn: boolean, plots: readonly Plot[]): Promise<Markup> {
    const frame = { width: CURVE_WIDTH, height: isDrawn ? CURVE_HEIGHT : 260 };
    const axis = { tickCount: 5, tickMinStep: 1, ...SHORT_LABELS };
    const x = quantity("x", xTitle, { axis: { ...axis, grid: false }, scale: { domain: [0, end || 1], nice: false } });
    // Marks for only the first of many faults would say that the rest of the run had none.
    const marked = this.faults.length > MAX_FAULT_MARKS ? [] : this.faults;
    const faults = {
      data: { values: marked.map((x) => ({ x })) },
      mark: { type: "rule", color: COLORS.fault, strokeDash: [3, 3] },
      encoding: { x },
    };
    const charts = plots.map(({ title, series, samples, first, y, isStepped }) => {
      const values = series.flatMap((name, at) =>
        samples.map(({ x, values }, order) => ({ order, x, series: name, value: values[first + at] })),
      );
      const color = seriesColor(series, series.length > 1 ? { direction: "horizontal", offset: 6, columns: 4 } : null);
      const lines = {
        data: { values: values.filter(({ value }) => Number.isFinite(value)) },
        mark: { type: "line", point: samples.length === 1, interpolate: isStepped ? "step-after" : "linear" },
        encoding: { x, y: quantity("value", null, { axis, ...y }), color, order: { field: "order" } },
      };
      return chart(title, { ...frame, title, layer: marked.length > 0 ? [faults, lines] : [lines] });
    });
    const note: Content = `${isDrawn ? "" : UNDRAWN}${marked.length > 0 ? "Dashed lines mark faults." : ""}`;
    const row = html`<div id="curves" class="row" data-end="${end || 1}">${await Promise.all(charts)}</div>`;
    return section("Over time", note, row);
  }
}
