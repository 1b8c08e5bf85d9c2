import { type Field, type Kind, layOutFields, putReal, realAt, sameValue } from "./fields.js";
import { isolateText } from "./isolate.js";
import type { Machine } from "./machine-types.js";
import type { Protocol } from "./protocol.js";

/**
 * Copying between the state array and objects with named fields, which only generated code does at full speed. The JIT
 * compiler inlines only so much bytecode, so each method is flat, and leaves what is rare to the machine's own.
 */
export interface FieldCode extends Pick<Machine, "ask" | "answer"> {
  /** Sets the fields of both objects from `state[at]` on. */
  load(node: object, next: object, state: Int32Array, at: number): void;
  /** Each field's getter on a neighbour. */
  readonly ofNeighbor: Readonly<Record<string, () => unknown>>;
}

/** A single value of one kind, in the variable `v` and in the cell at index `at`. */
interface ValueCode {
  read(state: string, at: string, field: Field): string;
  /** A quick test that it is within its domain. Where that fails, the machine makes the exact one. */
  fits(v: string, field: Field): string;
  write(v: string, at: string, field: Field): string;
}

const inSafeBounds = (v: string, { name }: Field): string => `${v} >= safe.low_${name} && ${v} <= safe.high_${name}`;

/** What `decode` and `encode` do, as text. */
const KINDS: Readonly<Record<Kind, ValueCode>> = {
  integer: {
    read: (state, at) => `${state}[${at}]`,
    fits: (v, field) => `(${v} | 0) === ${v} && ${inSafeBounds(v, field)}`,
    write: (v, at) => `into[${at}] = ${v}`,
  },
  real: {
    read: (state, at) => `realAt(${state}, ${at})`,
    fits: (v, field) => `typeof ${v} === "number" && ${inSafeBounds(v, field)}`,
    write: (v, at) => `putReal(into, ${at}, ${v})`,
  },
  boolean: {
    read: (state, at) => `${state}[${at}] === 1`,
    fits: (v) => `typeof ${v} === "boolean"`,
    write: (v, at) => `into[${at}] = ${v} ? 1 : 0`,
  },
  choices: {
    read: (state, at, { name }) => `choices_${name}[${state}[${at}]]`,
    fits: (v, { name }) => `choices_${name}.includes(${v})`,
    write: (v, at, { name }) => `into[${at}] = choices_${name}.indexOf(${v})`,
  },
  pointer: {
    read: (state, at) => `(port = ${state}[${at}]) < 0 ? null : port`,
    fits: (v) => `${v} === null || (${v} | 0) === ${v} && ${v} >= 0 && ${v} < this.node.degree`,
    write: (v, at) => `into[${at}] = ${v} ?? -1`,
  },
};

/** The cells of each node, if that is the same on every graph. If not, 0. */
export function fixedWidth(protocol: Protocol): number {
  const { fields, width } = layOutFields(protocol.fields);
  return fields.every(({ shape }) => shape === "one") ? width : 0;
}

/** `defineProtocol` has checked that each field's name is an identifier. */
export function fieldCode(protocol: Protocol): FieldCode {
  const { rules, randomized, move } = protocol;
  const { fields } = layOutFields(protocol.fields);
  const width = fixedWidth(protocol);
  const firstCell = (slot: string): string =>
    width === 0 ? `node.$machine.firstCell(${slot})` : width === 1 ? slot : `${slot} * ${width}`;
  type Code = (field: Field, v: string, at: string, index: number) => string;
  const each = (between: string, single: Code, several: Code = single): string =>
    fields
      .map((field, index) => {
        const at = field.offset === 0 ? "at" : `at + ${field.offset}`;
        return (field.shape === "one" ? single : several)(field, `$${field.name}`, at, index);
      })
      .join(between);

  const load = each(
    ";",
    (field, v, at) =>
      `var ${v} = ${KINDS[field.kind].read("state", at, field)}; next.${field.name} = node.${field.name} = ${v}`,
    ({ name }, v, _, index) =>
      `var ${v} = node.$machine.list(${index}, node.degree, at); next.${name} = ${v}.slice(); node.${name} = Object.freeze(${v})`,
  );
  const nodeChanged = each(" || ", ({ name }, v) => `node.${name} !== ${v}`);
  const nextChanged = each(
    " || ",
    ({ name }, v) => `next.${name} !== ${v}`,
    ({ name }, v) => `!sameValue(next.${name}, ${v})`,
  );
  const fits = each(
    " && ",
    (field, v) => `(${KINDS[field.kind].fits(v, field)})`,
    () => "true",
  );
  const write = each(
    ";",
    (field, v, at) => KINDS[field.kind].write(v, at, field),
    (_, v, __, index) => `this.store(${index}, ${v}, into, at)`,
  );
  const getters = each(
    ",",
    (field, _, at) => {
      const cell = at.replace("at", () => firstCell("node.$targets[this.$edge]"));
      return `${field.name}() { var node = this.$node, port; return ${KINDS[field.kind].read("node.$state", cell, field)}; }`;
    },
    ({ name }, _, __, index) =>
      `${name}() { return this.$node.$machine.seen(${index}, this.$node.$slot, this.$edge); }`,
  );
  const firstRules = rules.slice(0, 3).map((name, index) => `rule === ${JSON.stringify(name)} ? ${index} : `);
  const bind = isolateText(`(move, realAt, putReal, sameValue, ${each(", ", ({ name }) => `choices_${name}`)}) => ({
    load(node, next, state, at) { var port; ${load} },
    ofNeighbor: { ${getters} },
    ask(slot, firstEdge, degree) {
      var node = this.node, next = this.next, state = this.state, port, at = ${firstCell("slot")};
      node.$slot = slot;
      node.$first = firstEdge;
      node.degree = degree;
      node.$listened = ${randomized ? "node.$drawn = " : ""}0;
      ${load};
      var rule = move(node, next);
      if (rule === undefined ? ${nextChanged}${randomized ? " || (node.$drawn > 0 && this.trust-- === 0)" : ""} : ${nodeChanged}) this.doubt();
      return rule;
    },
    answer(rule, into, at) {
      var next = this.next, safe = this.safeBounds, ${each(", ", ({ name }, v) => `${v} = next.${name}`)};
      if (!(${fits})) this.checkDomains();
      var index = ${firstRules.join("")}this.laterRule(rule);
      ${write};
      return index;
    },
  })`) as (...parts: unknown[]) => FieldCode;
  return bind(move, realAt, putReal, sameValue, ...fields.map(({ choices }) => choices));
}
