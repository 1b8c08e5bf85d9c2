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
