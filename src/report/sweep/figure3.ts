import type { Figure3Row } from "../../study/floor/figure3.js";
import { type ChartSpec, chart, quantity, seriesColor } from "../chart.js";
import { type Markup, section } from "../html.js";

const FORMULAS = {
  unicast: "unicast, 3(N − 1)",
  multicast: "multicast, N + 1",
  aggregated: "aggregated, G + K",
} as const;
const DASHES = [
  [1, 0],
  [6, 3],
  [2, 2],
];
const SHAPES = ["circle", "cross", "triangle-up", "diamond", "square"];

/** The ACP paper's formulas as lines, and what the algorithms really send as points. `colored` keep their colours. */
export async function figure3Section(rows: readonly Figure3Row[], colored: readonly string[] = []): Promise<Markup> {
  const formulas = rows.flatMap((row) =>
    Object.entries(FORMULAS).map(([key, formula]) => ({ formula, x: row.nodes, y: row[key as keyof typeof FORMULAS] })),
  );
  const algorithms = Object.keys(rows[0].measured);
  const domain = [...new Set([...colored, ...algorithms])];
  const panel = (title: string, count: "messages" | "controllerMessages"): ChartSpec => {
    const points = rows.flatMap(({ nodes, measured }) =>
      Object.entries(measured).map(([series, result]) => ({ series, x: nodes, y: result[count] })),
    );
    const legend: ChartSpec = { title: "Measured", values: algorithms };
    return {
      title,
      width: 360,
      height: 290,
      encoding: {
        x: quantity("x", "session size, N", { axis: { tickCount: 5, grid: false } }),
        y: quantity("y", "messages in one round"),
      },
      layer: [
        {
          data: { values: formulas },
          mark: { type: "line", color: "#5b6676", strokeWidth: 1.3 },
          encoding: {
            strokeDash: {
              field: "formula",
              type: "nominal",
              title: "Formula",
              scale: { domain: Object.values(FORMULAS), range: DASHES },
            },
          },
        },
        {
          data: { values: points },
          mark: { type: "point", opacity: 1, size: 48, strokeWidth: 1.4 },
          encoding: {
            color: seriesColor(domain, legend),
            shape: {
              field: "series",
              type: "nominal",
              title: null,
              legend,
              scale: { domain, range: SHAPES },
            },
          },
        },
      ],
    };
  };
  return section(
    "Figure 3: the cost of one round",
    "Every node asks once, in K = N/10 groups of G = 10. The lines are the ACP paper's formulas, and the points are " +
      "measured on a tree of such groups. G + K counts one group and the controller, so it compares with the " +
      "controller's messages, not with the total. The formulas serve one node, where the measured round serves all.",
    await chart("Figure 3", {
      resolve: { scale: { strokeDash: "shared", shape: "shared" } },
      spacing: 36,
      hconcat: [panel("Over all links", "messages"), panel("At the controller", "controllerMessages")],
    }),
  );
}
