import type { Collector } from "../collector.js";
import { readRows } from "../csv-rows.js";
import { headOf } from "../input.js";
import { onLine } from "../malformed.js";
import { separatorOf } from "../separator.js";
import { type RowReader, rowReader } from "./edge-table.js";
import { layoutOf, SAMPLE_ROWS } from "./headings.js";
import { readEdgeList } from "./lists.js";
import type { Row } from "./lookalikes.js";

/** An edge list as a spreadsheet saves it, with commas, semicolons or tabs. */
export async function readCsv(bytes: Buffer, collector: Collector): Promise<void> {
  const separator = separatorOf(headOf(bytes));
  if (!separator) return readEdgeList(bytes, collector);
  const sample: Row[] = [];
  let reader: RowReader | undefined;
  await readRows(bytes, separator, (raw, line) => {
    const cells = raw.map((cell) => cell.trim());
    if (isComment(cells)) return;
    if (reader) reader.read(cells, line);
    else if (sample.push({ cells, line }) === SAMPLE_ROWS) reader = readSample(sample, separator, collector);
  });
  (reader ?? readSample(sample, separator, collector)).finish(sample, bytes);
}

/** A name may begin with `#`, so a comment has a space after it or no second cell. */
function isComment(cells: string[]): boolean {
  return cells[0][0] === "#" && (cells.length === 1 || cells[0][1] === " ");
}

/** Learns the layout from the first rows, reads them, and returns the reader for the rest. */
function readSample(sample: Row[], separator: string, collector: Collector): RowReader {
  const layout = layoutOf(sample, true, collector);
  const reader = rowReader(layout, separator, collector);
  for (const { cells, line } of sample) {
    try {
      if (line >= layout.firstLine) reader.read(cells, line);
    } catch (error) {
      throw onLine(error, line);
    }
  }
  return reader;
}
