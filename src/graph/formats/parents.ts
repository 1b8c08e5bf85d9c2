import type { Collector } from "../collector.js";
import { Malformed } from "../malformed.js";
import { quoted } from "../names.js";
import { titleKey } from "./headings.js";
import { doubt, isNatural } from "./lookalikes.js";

const NO_PARENT = /^(?:-1(?:\.0)?|[-–—.?]*|\\N|[(<[#]?(?:null|none|nil|nan?|n\/a|undefined)[)>\]]?)$/i;

/** In a table of parents, tells the root's mark from a node's name. */
export class Parents {
  /** The line of each way in which the table says that there is no parent. */
  private readonly marks = new Map<string, number>();
  /** Parents that may be such a mark. */
  private readonly suspects = new Map<string, { line: number; children: number }>();
  /** The first rows whose node is no number. One alone among numbers is more likely a total or a note. */
  private readonly worded: { name: string; line: number; isParent: boolean }[] = [];
  private rows = 0;
  private areNumbered = true;
  private listsZero = false;

  /** Returns whether the row has a parent. */
  add(child: string, parent: string, line: number): boolean {
    this.areNumbered &&= isNatural(child);
    this.rows++;
    if (this.worded.length < 2 && !isNatural(child))
      this.worded.push({ name: child, line, isParent: this.suspects.has(child) });
    if (parent === this.worded[0]?.name) this.worded[0].isParent = true;
    this.listsZero ||= child === "0";
    if (NO_PARENT.test(parent)) {
      if (!this.marks.has(parent)) this.marks.set(parent, line);
      return false;
    }
    if (parent === "0" || (this.areNumbered && !isNatural(parent))) {
      this.suspects.set(parent, { line, children: (this.suspects.get(parent)?.children ?? 0) + 1 });
    }
    return true;
  }

  check(childHeading: string, collector: Collector): void {
    const [odd, another] = this.worded;
    if (odd && !another && !odd.isParent && this.rows > 3 && !collector.isTrusted)
      throw doubt(`${quoted(odd.name)} is the only node that is no number: remove a row of totals or notes`, odd.line);
    for (const [mark, line] of this.marks) {
      if (!collector.has(mark)) continue;
      const advice = "rename the node, or head the columns source and target";
      throw new Malformed(`${quoted(mark)} names a node, and also means no parent: ${advice}`, line);
    }
    for (const [name, { line, children }] of collector.isTrusted || !this.areNumbered ? [] : this.suspects) {
      if (name === "0" && (this.listsZero || children > 1 || titleKey(childHeading) === "child")) continue;
      const advice = "leave the root's parent empty, or give it a row of its own";
      throw doubt(`the parent ${quoted(name)} has no row, so it may mean no parent: ${advice}`, line);
    }
  }
}
