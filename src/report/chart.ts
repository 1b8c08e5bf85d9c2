import {
  type Config,
  compile,
  ERRORS_ONLY,
  logger,
  parse,
  type Spec,
  type TopLevelSpec,
  View,
} from "../bundled/plots.js";
import { html, Markup } from "./html.js";
import { FONT } from "./style.js";

/** Okabe and Ito's colours, which stay distinct to colour-blind readers, and three more. */
const PALETTE = [
  "#0072b2",
  "#d55e00",
  "#009e73",
  "#cc79a7",
  "#e69f00",
  "#56b4e9",
  "#333333",
  "#7b52ab",
  "#8c6d31",
  "#999999",
];

/** On a narrow screen a chart shrinks this far, and then scrolls. */
const LEGIBLE_SCALE = 0.85;

const CONFIG: Config = {
  font: FONT,
  aria: false,
  background: "#fff",
  view: { stroke: null },
  range: { category: PALETTE },
  axis: {
    labelFontSize: 11,
    titleFontSize: 12,
    titleFontWeight: "normal",
    titlePadding: 8,
    gridColor: "#e9ecf0",
    domainColor: "#5b6676",
    tickColor: "#5b6676",
    labelLimit: 260,
  },
  axisYQuantitative: { labelFlush: true },
  // Beside a chart, a legend would be off a narrow screen.
  legend: {
    orient: "bottom",
    direction: "vertical",
    labelFontSize: 12,
    titleFontSize: 12,
    labelLimit: 320,
    symbolStrokeWidth: 2,
  },
  title: { anchor: "start", frame: "group", fontSize: 13, fontWeight: 600, offset: 8, limit: 480 },
  line: { strokeWidth: 1.8 },
};

/** Axis labels such as 500 and 20k. A plain `format` would give every tick the prefix of the largest. */
export const SHORT_LABELS = { labelExpr: "format(datum.value, abs(datum.value) < 1000 ? '~g' : '~s')" };

/** A Vega-Lite spec, loosely typed: its own types do not survive being put together from parts. */
export type ChartSpec = Readonly<Record<string, unknown>>;

/** Draws a chart as inline SVG. Users' text belongs in the data or a title, where it stays text, never in a field's name. */
export async function chart(name: string, spec: ChartSpec): Promise<Markup> {
  const { spec: compiled } = compile(spec as unknown as TopLevelSpec, { config: CONFIG, logger: logger(ERRORS_ONLY) });
  const svg = await inView(compiled, (view) => view.toSVG());
  const legibleWidth = Math.round(LEGIBLE_SCALE * Number(svg.match(/ width="(\d+)/)?.[1]));
  return html`<figure role="group" aria-label="${name}" style="--legible-width: ${legibleWidth}px">${new Markup(svg)}</figure>`;
}

export async function inView<Result>(spec: Spec, use: (view: View) => Result | Promise<Result>): Promise<Result> {
  const view = new View(parse(spec), { renderer: "none" });
  try {
    return await use(await view.runAsync());
  } finally {
    view.finalize();
  }
}

export function quantity(field: string, title: string | null, more: ChartSpec = {}): ChartSpec {
  return { field, type: "quantitative", title, ...more };
}

/** Colours by series, the same for the same list in every chart. */
export function seriesColor(series: readonly string[], legend: ChartSpec | null = {}): ChartSpec {
  return { field: "series", type: "nominal", title: null, scale: { domain: series }, legend };
}
