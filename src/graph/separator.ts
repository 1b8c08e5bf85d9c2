import { Malformed } from "./malformed.js";

/** On a tie the earlier wins: commas turn up in text and in numbers, and the others hardly do. */
const SEPARATORS = ["\t", ";", ","];

/** The separator that most of these lines have outside quotes and brackets, if any does. */
export function separatorOf(head: string): string | undefined {
  const lines = head
    .replace(/"[^"]*"|\{[^\r\n]*|\([^()\r\n]*\)/g, "_")
    .replace(/ # .*/g, "")
    .split(/[\r\n]+/)
    .filter((line) => /[^\s,;]/.test(line) && !/^\s*[#%](?:\s|$)/.test(line));
  const counts = SEPARATORS.map((separator) => lines.filter((line) => line.trim().includes(separator)).length);
  const most = Math.max(...counts);
  const spaced = lines.filter((line) => line.trim().includes(" ") && !/[,;\t]/.test(line.trim())).length;
  return most > 0 && most >= spaced ? SEPARATORS[counts.indexOf(most)] : undefined;
}

/** Where semicolons separate cells, a comma is the decimal mark, and a point may group thousands. */
export function withDecimalPoint(cell: string, separator: string): string {
  if (separator !== ";") return cell;
  if (/^-?[1-9]\d{0,2}[.,]\d{3}$/.test(cell)) {
    throw new Malformed(
      `${cell} could be a fraction or thousands; save the file with commas between cells, and no grouping in numbers`,
    );
  }
  return cell.replace(/^(-?\d+),(\d+)$/, "$1.$2");
}
