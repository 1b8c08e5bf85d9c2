import { stringify } from "csv-stringify/sync";
import { writeWhole } from "../../draft.js";

export type Cell = string | number | boolean | null | undefined;
export type Row = Readonly<Record<string, Cell>>;

const BREAKS = /[\r\n]/g;

/** One line a row, whatever the cells hold, and nothing that a spreadsheet would run. */
export function csvText(rows: readonly (readonly Cell[])[]): string {
  return stringify(rows as Cell[][], {
    escape_formulas: true,
    // Semicolons and tabs separate cells in some locales.
    quoted_match: /[;\t]/,
    cast: { boolean: String, string: (text) => text.replace(BREAKS, (end) => (end === "\n" ? "\\n" : "\\r")) },
  });
}

/** Replaces the file, once the new one is whole. */
export function writeTable(path: string, columns: readonly string[], rows: readonly Row[]): Promise<void> {
  return writeWhole(path, csvText([columns, ...rows.map((row) => columns.map((column) => row[column]))]));
}
