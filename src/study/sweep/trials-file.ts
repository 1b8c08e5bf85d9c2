import { closeSync, constants, existsSync, ftruncateSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { CoppiceError } from "../../errors.js";
import { lineBatches, NEWLINE } from "../../lines.js";
import { labelsOf, numberIn, type Observations, placeOf, statusIndex } from "./batch.js";
import { csvText } from "./csv.js";
import { inFolder } from "./manifest.js";
import { type Plan, scenariosOf, trialSeed } from "./plan.js";

const NAME = "trials.csv";

/** The whole lines in the file, header included. */
interface Extent {
  readonly rows: number;
  readonly bytes: number;
}

/**
 * trials.csv is its own journal. Rows go in a fixed order, so the whole lines are exactly the work done. Each is
 * written at its own offset, so the next row covers one that a kill tore, and a second process on the same sweep
 * only writes the same bytes again.
 */
export class TrialsWriter {
  private readonly descriptor: number;

  constructor(
    private readonly folder: string,
    columns: readonly string[],
    private offset: number,
  ) {
    this.descriptor = inFolder(folder, () => openSync(join(folder, NAME), constants.O_WRONLY | constants.O_CREAT));
    if (offset === 0) this.write(csvText([columns]));
  }

  write(text: string): void {
    const bytes = Buffer.from(text);
    inFolder(this.folder, () => {
      for (let at = 0; at < bytes.length; )
        at += writeSync(this.descriptor, bytes, at, bytes.length - at, this.offset + at);
    });
    this.offset += bytes.length;
  }

  /** After the last row, cuts off whatever a crash left beyond it. */
  finish(): void {
    inFolder(this.folder, () => ftruncateSync(this.descriptor, this.offset));
  }

  close(): void {
    closeSync(this.descriptor);
  }
}

/** Streams the rows that are there, and refuses a file in which any is not the one that belongs in its place. */
export async function readTrials(
  folder: string,
  plan: Plan,
  measured: readonly string[],
  visit: (observations: Observations) => void,
  signal?: AbortSignal,
): Promise<Extent> {
  const path = join(folder, NAME);
  if (!existsSync(path)) return { rows: 0, bytes: 0 };
  const { parse, CsvError } = await import("csv-parse/sync");
  // Git changes line ends when it checks published results out on Windows.
  const cellsOf = (text: Buffer | string): string[][] =>
    parse(text, { record_delimiter: ["\n", "\r\n"], relax_column_count: true, relax_quotes: true });
  const { columns, contenders } = plan.survey;
  const scenarios = scenariosOf(plan);
  const [trialAt, seedAt, statusAt, errorAt] = ["trial", "seed", "status", "error"].map((name) =>
    columns.indexOf(name),
  );
  const measuredAt = measured.map((name) => columns.indexOf(name));
  // A parameter's cell holds its value as the protocol read it, which may be spelled otherwise than it was given.
  const labelled = columns.slice(0, trialAt).filter((name) => !name.startsWith("param."));
  const labels = scenarios.flatMap((scenario) =>
    contenders.map((contender) => {
      const row = labelsOf(plan.grid.kind, scenario, contender);
      return cellsOf(csvText([labelled.map((name) => row[name])]))[0];
    }),
  );
  const belongs = (cells: string[], row: number): boolean => {
    if (row < 0) return String(cells) === String(cellsOf(csvText([columns])));
    const { trial, scenario } = placeOf(row, scenarios.length, contenders.length);
    return (
      trial < plan.grid.trials &&
      cells.length === columns.length &&
      Number(cells[trialAt]) === trial + 1 &&
      Number(cells[seedAt]) === trialSeed(scenarios[scenario], trial) &&
      statusIndex(cells[statusAt]) >= 0 &&
      labels[row % labels.length].every((label, at) => cells[at] === label)
    );
  };
  const altered = (where: string): CoppiceError =>
    new CoppiceError(
      "MISMATCH",
      `${path} is not as the sweep wrote it, ${where}: restore it, or move it away to run its trials again`,
    );

  let [row, bytes] = [-1, 0];
  try {
    for await (const lines of lineBatches(path, signal)) {
      // A kill may have cut the last line short.
      if (lines.at(-1) !== NEWLINE) break;
      const values: (number | null)[] = [];
      const errors: Record<string, string> = {};
      for (const cells of cellsOf(lines)) {
        if (!belongs(cells, row)) throw altered(`at line ${row + 2}`);
        if (row++ < 0) continue;
        values.push(statusIndex(cells[statusAt]));
        for (const at of measuredAt) values.push(numberIn(cells[at]));
        if (cells[errorAt]) errors[row - 1] = cells[errorAt];
      }
      visit({ values, errors });
      bytes += lines.length;
    }
  } catch (error) {
    throw error instanceof CsvError ? altered(`after line ${row + 1}`) : error;
  }
  return { rows: Math.max(0, row), bytes };
}
