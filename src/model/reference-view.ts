// What the reference machine shows to a protocol's code: plain objects that refuse every write and every unknown name.

import { degreeOf } from "../graph/graph.js";
import { portTo } from "../graph/layout.js";
import { firstCell } from "./cells.js";
import { type Field, maxOf, readField, valueAt } from "./fields.js";
import type { Evaluator } from "./machine-types.js";
import { checkBound, checkProbability, noSuchPort } from "./move-checks.js";
import { SLIPS, Slip, slip, strictGet } from "./slip.js";

export type Members = Record<string, unknown>;

/** Numbers the draws of one evaluation. */
export interface DrawCounter {
  drawn: number;
}

function readOnly(what: string, refusal: string): ProxyHandler<Members> {
  const refuse = (): never => {
    throw new Slip(refusal);
  };
  return { get: strictGet(what), set: refuse, defineProperty: refuse, deleteProperty: refuse };
}

const NEIGHBOR = readOnly("a neighbour", "move assigned to a neighbour, which is read-only: a node changes only next");
const MAXIMA = readOnly("node.max", "move assigned to node.max, which is read-only");
const NODE = readOnly("a node", SLIPS.assigned);
const NEXT: ProxyHandler<Members> = {
  get: strictGet("next"),
  set(fields: Members, name: string, value: unknown): boolean {
    if (!Object.hasOwn(fields, name)) throw new Slip(`next has no field ${String(name)}`);
    fields[name] = value;
    return true;
  },
};

/** A slot's fields, as its code reads them. Its lists are fresh ones. */
export function fieldsOf({ setup, state }: Evaluator, slot: number): Members {
  const fields: Members = {};
  for (const field of setup.fields)
    fields[field.name] = readField(setup, field, degreeOf(setup.layout, slot), state, firstCell(setup, slot));
  return fields;
}

/** What the neighbour `viewer` sees of a slot's field. */
export function seenField({ setup, state }: Evaluator, field: Field, slot: number, viewer: number): unknown {
  const at = firstCell(setup, slot);
  if (field.shape === "ports") return valueAt(setup, field, state, at, portTo(setup.layout, slot, viewer));
  return Object.freeze(readField(setup, field, degreeOf(setup.layout, slot), state, at));
}

/** `next`, which writes to `fields`. */
export function nextView(fields: Members): Members {
  return new Proxy(fields, NEXT);
}

function withConstants(members: Members, specs: object, columns: readonly Float64Array[], at: number): Members {
  let column = 0;
  for (const name in specs) members[name] = columns[column++][at];
  return members;
}

class Surroundings {
  readonly #machine: Evaluator;
  readonly #slot: number;
  readonly #counter: DrawCounter | undefined;
  readonly degree: number;
  readonly nodes: number;
  readonly params: object;

  constructor(machine: Evaluator, slot: number, counter: DrawCounter | undefined) {
    this.#machine = machine;
    this.#slot = slot;
    this.#counter = counter;
    this.degree = degreeOf(machine.setup.layout, slot);
    this.nodes = machine.setup.layout.nodes;
    this.params = machine.params;
  }

  get max(): Members {
    const { setup } = this.#machine;
    const maxima = Object.fromEntries(setup.fields.map((field) => [field.name, maxOf(setup, field, this.degree)]));
    return new Proxy(maxima, MAXIMA);
  }

  get successor(): number {
    return this.#machine.setup.successors?.[this.#slot] ?? slip("notARing");
  }

  get predecessor(): number {
    return 1 - this.successor;
  }

  readonly neighbor = (port: number): Members => {
    if (!(Number.isInteger(port) && port >= 0 && port < this.degree)) noSuchPort(port);
    const { protocol, setup } = this.#machine;
    const edge = setup.layout.offsets[this.#slot] + port;
    const other = setup.layout.targets[edge];
    const members: Members = {};
    for (const field of setup.fields) members[field.name] = seenField(this.#machine, field, other, this.#slot);
    withConstants(members, protocol.nodeConstants, setup.nodeConstants, other);
    withConstants(members, protocol.edgeConstants, setup.edgeConstants, edge);
    members.back = portTo(setup.layout, other, this.#slot);
    return new Proxy(members, NEIGHBOR);
  };

  readonly random = (bound: number): number => {
    checkBound(bound);
    return this.#machine.draws.below(this.#slot, this.#nextDraw(), bound);
  };

  readonly chance = (probability: number): boolean => {
    checkProbability(probability);
    return this.#machine.draws.chance(this.#slot, this.#nextDraw(), probability);
  };

  readonly choose = (bound: number): number => {
    checkBound(bound, "choose");
    if (!this.#counter) slip("drawOutsideMove");
    if (!this.#machine.protocol.chooses) slip("undeclaredChoice");
    if (this.#counter.drawn > 0) slip("lateChoice");
    return this.#machine.choices.choose(this.#slot, bound);
  };

  #nextDraw(): number {
    if (!this.#counter) slip("drawOutsideMove");
    return this.#machine.protocol.randomized ? this.#counter.drawn++ : slip("undeclaredDraw");
  }

  toJSON(): Members {
    return Object.fromEntries(
      Object.entries(this).filter(([name, value]) => typeof value !== "function" && !/^(nodes|params)$/.test(name)),
    );
  }

  [Symbol.for("nodejs.util.inspect.custom")](): Members {
    return this.toJSON();
  }
}

/** Only the view that `move` gets has a counter, and may draw. */
export function nodeView(machine: Evaluator, slot: number, counter?: DrawCounter): Members {
  const node = new Surroundings(machine, slot, counter) as unknown as Members;
  for (const [name, value] of Object.entries(fieldsOf(machine, slot))) node[name] = Object.freeze(value);
  return new Proxy(withConstants(node, machine.protocol.nodeConstants, machine.setup.nodeConstants, slot), NODE);
}
