import { isolateText } from "./isolate.js";
import type { Machine } from "./machine.js";
import type { Protocol } from "./protocol.js";

/**
 * Copying between the state array and objects with named fields, which only generated code does at full speed. The JIT
 * compiler inlines only so much bytecode, so each method is flat, and leaves what is rare to the machine's own.
 */
export interface FieldCode extends Pick<Machine, "ask" | "answer"> {
  /** Sets the fields of both objects from `state[at]` on. */
  load(node: object, next: object, state: Int32Array, at: number): void;
}

/** `defineProtocol` has checked that each field's name is an identifier. */
export function fieldCode({ fields, rules, randomized, move }: Protocol): FieldCode {
  const each = (code: (field: string, cell: string, isPointer: boolean) => string, between: string = ";"): string =>
    Object.entries(fields)
      .map(([field, spec], offset) => code(field, offset === 0 ? "[at]" : `[at + ${offset}]`, spec === "pointer"))
      .join(between);
  const width = Object.keys(fields).length;
  const load = each((field, cell, isPointer) => {
    const nulling = isPointer ? `if ($${field} < 0) $${field} = null;` : "";
    return `var $${field} = state${cell}; ${nulling} next.${field} = $${field}; node.${field} = $${field}`;
  });
  const changed = (object: string): string => each((field) => `${object}.${field} !== $${field}`, " || ");
  // Bounds that suit every degree spare the exact check.
  const fits = each((field, _, isPointer) => {
    const range = isPointer
      ? `$${field} >= 0 && $${field} < this.node.degree`
      : `$${field} >= safe.low_${field} && $${field} <= safe.high_${field}`;
    return `(${isPointer ? `$${field} === null || ` : ""}($${field} | 0) === $${field} && ${range})`;
  }, " && ");
  const firstRules = rules.slice(0, 3).map((name, index) => `rule === ${JSON.stringify(name)} ? ${index} : `);
  const withMove = isolateText(`(move) => ({
    load(node, next, state, at) { ${load} },
    ask(slot, firstEdge, degree) {
      var node = this.node, next = this.next, state = this.state, at = slot${width > 1 ? ` * ${width}` : ""};
      node.$slot = slot;
      node.$first = firstEdge;
      node.degree = degree;
      node.$listened = ${randomized ? "node.$drawn = " : ""}0;
      ${load};
      var rule = move(node, next);
      if (rule === undefined ? ${changed("next")}${randomized ? " || (node.$drawn > 0 && this.trust-- === 0)" : ""} : ${changed("node")}) this.doubt();
      return rule;
    },
    answer(rule, into, at) {
      var next = this.next, safe = this.safeBounds, ${each((field) => `$${field} = next.${field}`, ", ")};
      if (!(${fits})) this.checkDomains();
      var index = ${firstRules.join("")}this.laterRule(rule);
      ${each((field, cell, isPointer) => `into${cell} = $${field}${isPointer ? " ?? -1" : ""}`)};
      return index;
    },
  })`) as (move: Protocol["move"]) => FieldCode;
  return withMove(move);
}
