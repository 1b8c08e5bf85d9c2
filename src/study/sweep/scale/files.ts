import { existsSync, mkdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { writeWhole } from "../../../draft.js";
import { CoppiceError } from "../../../errors.js";
import { type Row, writeTable } from "../csv.js";
import { inFolder, MANIFEST } from "../manifest.js";
import { estimateCells } from "../tables.js";
import type { ScaleOptions } from "./options.js";
import type { ScaleResult, ScaleRow } from "./result.js";
import type { Timing } from "./rows.js";

const RECORD = "scale.json";
const FORMAT = { format: "coppice-scale", version: 1 };
const FILES = [MANIFEST, RECORD, "scale.csv", "runs.csv", "report.html"];
const RULES_ONLY = ["moveCostUs", "moves", "cutEdges", "permitWaits"];

/** The options that say what is measured, in a fixed order. */
function studyOf({ out, signal, onProgress, graph, init, ...rest }: ScaleOptions): Record<string, unknown> {
  const named = (source: unknown): unknown => (source instanceof URL || typeof source !== "object" ? source : "data");
  return Object.fromEntries(
    Object.entries({ ...rest, graph: named(graph), init: named(init) }).sort(([one], [other]) =>
      one < other ? -1 : 1,
    ),
  );
}

/** Timings cannot be resumed: the same study replaces its results, and any other is refused. */
export function claimFolder(folder: string, options: ScaleOptions): void {
  inFolder(folder, () => mkdirSync(folder, { recursive: true }));
  const taken = FILES.find((name) => existsSync(join(folder, name)));
  if (!taken) return;
  try {
    const { format, version, study } = JSON.parse(readFileSync(join(folder, RECORD), "utf8"));
    const same = JSON.stringify({ format, version, study }) === JSON.stringify({ ...FORMAT, study: studyOf(options) });
    if (same && taken === RECORD) return;
  } catch {
    // Without a readable record, the files are not this study's.
  }
  throw new CoppiceError("MISMATCH", `${folder} holds a ${taken} from a different study: choose another folder`);
}

function cellsOf(row: ScaleRow): Row {
  const { moveCostUs, workers, converged, cutEdges, seconds, speedUp, moves, permitWaits, shares } = row;
  return {
    moveCostUs,
    workers,
    converged,
    ...estimateCells("seconds", seconds && { value: seconds.mean, interval: seconds.meanInterval }),
    secondsMedian: seconds?.median,
    ...estimateCells("speedUp", speedUp),
    moves: moves?.mean,
    cutEdges,
    permitWaits: permitWaits?.mean,
    busy: shares?.busy,
    idle: shares?.idle,
    blocked: shares?.blocked,
  };
}

export async function writeScaleFiles(
  folder: string,
  options: ScaleOptions,
  result: ScaleResult,
  timings: readonly Timing[],
): Promise<void> {
  const record = `${JSON.stringify({ ...FORMAT, study: studyOf(options), result }, null, 2)}\n`;
  const rows = result.rows.map(cellsOf);
  const columnsOf = (row: object): string[] =>
    Object.keys(row).filter((name) => !(result.model && RULES_ONLY.includes(name)));
  await writeWhole(join(folder, RECORD), record);
  await writeTable(join(folder, "scale.csv"), columnsOf(rows[0]), rows);
  await writeTable(join(folder, "runs.csv"), columnsOf(timings[0]), timings);
}
