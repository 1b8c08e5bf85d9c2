import type { Machine } from "../../model/machine.js";
import { MachineSystem } from "../../model/system.js";
import type { AuditedMove } from "../../runtime/trace/move-audit.js";
import { CURVE_HEIGHT, CURVE_WIDTH } from "../browser/film.js";
import { type ChartSpec, chart, quantity, SHORT_LABELS, seriesColor } from "../chart.js";
import type { Markup } from "../html.js";
import { fieldsOf } from "./fields.js";

interface Sample {
  readonly moves: number;
  readonly enabled: number;
  readonly byRule: readonly number[];
  /** By integer field. */
  readonly fields: readonly { readonly mean: number; readonly highest: number }[];
}

const MAX_SAMPLES = 400;
const MAX_FAULT_MARKS = 50;
/** A sample looks at every node, so samples are spaced to look at no more than this many for each move. */
const NODES_PER_MOVE = 16;

/** Samples a run in bounded memory: when it has too many, it drops every other and samples half as often. */
export class Curves {
  readonly byRule: number[];
  private moves = 0;
  private samples: Sample[] = [];
  private readonly faults: number[] = [];
  private stride: number;

  constructor(private machine: Machine) {
    this.byRule = machine.protocol.rules.map(() => 0);
    const { nodes } = machine.setup.graph;
    this.stride = nodes <= MAX_SAMPLES ? 1 : Math.ceil(nodes / NODES_PER_MOVE);
    this.sample();
  }

  step(moves: readonly AuditedMove[]): void {
    for (const { rule } of moves) this.byRule[rule]++;
    this.moves += moves.length;
    if (this.moves >= this.samples[this.samples.length - 1].moves + this.stride) this.sample();
  }

  fault(machine: Machine): void {
    this.machine = machine;
    if (this.faults.length < MAX_FAULT_MARKS) this.faults.push(this.moves);
    this.sample();
  }

  /** Small charts go under a drawing, and large ones take its place. */
  async charts(size: "small" | "large"): Promise<Markup[]> {
    this.sample();
    const { samples } = this;
    const { protocol } = this.machine;
    const frame = { width: CURVE_WIDTH, height: size === "small" ? CURVE_HEIGHT : 260 };
    const plot = (
      title: string,
      series: readonly string[],
      valueIn: (sample: Sample, series: number) => number,
      y: ChartSpec = {},
    ): Promise<Markup> => {
      const values = series.flatMap((name, at) =>
        samples.map((sample, order) => ({ order, moves: sample.moves, series: name, value: valueIn(sample, at) })),
      );
      const axis = { tickCount: 5, tickMinStep: 1, ...SHORT_LABELS };
      const x = quantity("moves", "moves", {
        axis: { ...axis, grid: false },
        scale: { domain: [0, Math.max(1, this.moves)], nice: false },
      });
      const color = seriesColor(series, series.length > 1 ? { orient: "bottom", offset: 6, columns: 4 } : null);
      const lines = {
        data: { values },
        mark: "line",
        encoding: { x, y: quantity("value", null, { axis, ...y }), color, order: { field: "order" } },
      };
      const faults = {
        data: { values: this.faults.map((moves) => ({ moves })) },
        mark: { type: "rule", color: "#d6336c", strokeDash: [3, 3] },
        encoding: { x },
      };
      return chart(title, { ...frame, title, layer: [faults, lines] });
    };
    const fieldCharts = fieldsOf(protocol).integers.map(({ name }, field) => {
      const top = Math.max(...samples.map(({ fields }) => fields[field].highest));
      const powers = Array.from({ length: Math.floor(Math.log10(Math.max(1, top))) + 1 }, (_, power) => 10 ** power);
      const isWide = top >= 100 && samples.every(({ fields }) => fields[field].mean >= 0);
      const y = isWide
        ? { scale: { type: "symlog" }, axis: { values: [0, ...powers], ...SHORT_LABELS } }
        : { axis: { tickCount: 5 } };
      return plot(
        `Each node's ${name}`,
        ["highest", "mean"],
        ({ fields }, at) => (at === 0 ? fields[field].highest : fields[field].mean),
        y,
      );
    });
    return Promise.all([
      plot("Enabled nodes", ["enabled"], ({ enabled }) => enabled),
      ...fieldCharts,
      plot("Moves by rule", protocol.rules, (sample, rule) => sample.byRule[rule]),
    ]);
  }

  private sample(): void {
    const { machine } = this;
    const { state, setup } = machine;
    const fields = fieldsOf(machine.protocol).integers.map(({ field }) => {
      let [sum, highest] = [0, -Infinity];
      for (let at = field; at < state.length; at += setup.width) {
        sum += state[at];
        highest = Math.max(highest, state[at]);
      }
      return { mean: sum / setup.graph.nodes, highest };
    });
    this.samples.push({
      moves: this.moves,
      enabled: new MachineSystem(machine).enabled,
      byRule: [...this.byRule],
      fields,
    });
    if (this.samples.length <= MAX_SAMPLES) return;
    // The count is odd, so the first and the last both stay.
    this.samples = this.samples.filter((_, at) => at % 2 === 0);
    this.stride = Math.max(this.stride, Math.ceil((2 * this.moves) / MAX_SAMPLES));
  }
}
