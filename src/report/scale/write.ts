import type { ScaleResult, ScaleRow } from "../../study/sweep/scale/result.js";
import { type ChartSpec, chart, quantity, seriesColor } from "../chart.js";
import { curveLayers, estimateRow, logAxis, withInterval } from "../estimates.js";
import { type Markup, numeral, section, table } from "../html.js";
import { writePage } from "../page.js";
import { modelText, plural } from "../wording.js";

const ACTIVITIES = ["busy", "blocked", "idle"] as const;

const costOf = ({ moveCostUs }: ScaleRow): string => `${moveCostUs} µs`;

export async function writeScaleReport(result: ScaleResult, path: string): Promise<void> {
  const { protocol, policy, graph, nodes, seed, repeats, warmups, converged, machine, rows, model } = result;
  const [good, bad] = model
    ? ["No run broke a condition", "Runs broke a condition"]
    : ["Every run converged", "Some runs did not converge"];
  const isOversubscribed = rows.some(({ workers }) => workers > machine.cores);
  await writePage(path, {
    title: `Speed-up of ${protocol} on ${graph}`,
    verdict: { isGood: converged, text: converged ? good : bad },
    facts: [
      ["nodes", numeral(nodes)],
      ["policy", policy],
      ["runs", `${numeral(repeats)}, after ${plural(warmups, "warm-up")}`],
      ["machine", `${plural(machine.cores, "core")}, ${machine.cpu}`],
      ["Node", machine.node],
      ["seed", seed],
      ["Coppice", machine.coppice],
    ],
    body: [
      rows.some(({ seconds }) => seconds) && [
        section(
          `${model ? "Time" : "Time to converge"} against workers`,
          `Means with 95% confidence${model ? "" : ", by the time spent in each move"}. The dashed line is perfect speed-up` +
            (isOversubscribed ? ", which levels off where the cores run out." : "."),
          await speedChart(result),
        ),
        section(
          "Where the workers' time went",
          "A blocked worker has work but waits for another; an idle one has none.",
          await sharesChart(result),
        ),
      ],
      section(
        "Figures",
        `${model ? "Means" : "Over the runs that converged"}, with 95% confidence intervals.`,
        figures(result),
      ),
      model &&
        section(
          "On more shards",
          `${modelText(model)} It counts every handler alike, and meetings and mail between shards as free.`,
          table(model, [
            { title: "Shards", cell: ({ shards }) => shards },
            { title: "Modelled speed-up", cell: ({ speedUp }) => speedUp.toFixed(1) },
          ]),
        ),
    ],
  });
}

function speedChart({ rows, machine, model, protocol }: ScaleResult): Promise<Markup> {
  const seriesOf = model ? (): string => protocol : costOf;
  const workers = [...new Set(rows.map((row) => row.workers))].sort((one, other) => one - other);
  const most = workers[workers.length - 1];
  const x = quantity("x", "workers", {
    scale: { zero: false, padding: 14, nice: false },
    axis: { values: workers, format: "d", grid: false },
  });
  const encoding = {
    x,
    color: seriesColor([...new Set(rows.map(seriesOf))], { title: model ? "Actor" : "Move cost" }),
  };
  const plot = (title: string, values: ChartSpec[], layer: ChartSpec[], under: ChartSpec[] = []): ChartSpec => ({
    title,
    width: 400,
    height: 280,
    layer: [...under, { data: { values }, encoding, layer }],
  });
  const ideal = [1, Math.min(most, machine.cores), most].map((count) => ({
    x: count,
    y: Math.min(count, machine.cores),
  }));
  const idealLine = {
    data: { values: ideal },
    mark: { type: "line", color: "#9aa4b2", strokeDash: [5, 4], strokeWidth: 1.2 },
    encoding: { x, y: quantity("y", "times as fast as one worker") },
  };
  const speedUps = rows.flatMap((row) =>
    row.speedUp ? [estimateRow(seriesOf(row), row.workers, row.speedUp.value, row.speedUp.interval)] : [],
  );
  const times = rows.flatMap((row) =>
    row.seconds ? [estimateRow(seriesOf(row), row.workers, row.seconds.mean, row.seconds.meanInterval)] : [],
  );
  const hconcat = [
    plot("Speed-up", speedUps, curveLayers("times as fast as one worker"), [idealLine]),
    plot(
      model ? "Time" : "Time to converge",
      times,
      curveLayers("seconds (log scale)", logAxis(times.map(({ y }) => y as number))),
    ),
  ];
  return chart("Speed-up", { hconcat, spacing: 36 });
}

function sharesChart({ rows, model }: ScaleResult): Promise<Markup> {
  const values = rows.flatMap((row) =>
    ACTIVITIES.map((series, order) => ({
      run: `${model ? "" : `${costOf(row)}, `}${plural(row.workers, "worker")}`,
      series,
      order,
      share: row.shares?.[series],
    })),
  );
  return chart("Shares of time", {
    width: 560,
    height: { step: 20 },
    data: { values },
    mark: "bar",
    encoding: {
      y: {
        field: "run",
        type: "nominal",
        title: null,
        sort: null,
        axis: { ticks: false, domain: false, labelPadding: 6 },
      },
      x: quantity("share", "share of all workers' time", {
        scale: { domain: [0, 1] },
        axis: { format: "%", tickCount: 5 },
      }),
      color: { ...seriesColor(ACTIVITIES), scale: { domain: ACTIVITIES, range: ["#4a7fb8", "#e69f00", "#d5dae1"] } },
      order: { field: "order" },
    },
  });
}

function figures({ rows, repeats, converged, model }: ScaleResult): Markup {
  return table(rows, [
    !model && { title: "Move cost", cell: costOf },
    { title: "Workers", cell: ({ workers }) => workers },
    !converged && { title: "Converged", cell: (row) => `${row.converged} of ${repeats}` },
    { title: "Seconds", cell: ({ seconds }) => withInterval(seconds?.mean, seconds?.meanInterval) },
    { title: "Speed-up", cell: ({ speedUp }) => withInterval(speedUp?.value, speedUp?.interval) },
    !model && { title: "Moves", cell: ({ moves }) => numeral(moves?.mean) },
    !model && { title: "Cut edges", cell: ({ cutEdges }) => numeral(cutEdges) },
    !model && { title: "Permit waits", cell: ({ permitWaits }) => numeral(permitWaits?.mean) },
  ]);
}
