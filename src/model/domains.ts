// Works out the bounds of a protocol's fields on a graph.
import { CoppiceError } from "../errors.js";
import { degreesOf } from "../graph/graph.js";
import type { Layout } from "../graph/layout.js";
import { stateLength } from "./cells.js";
import { type Bound, type BoundContext, type NumberSpec, takeApart } from "./field-spec.js";
import { cellOf, type Domains, domainAt, type Field, layOutFields, NO_PORT } from "./fields.js";
import type { Protocol } from "./protocol.js";
import { strictCopy } from "./slip.js";

const INT32_MAX = 2 ** 31 - 1;
/** The high bound of a real's first cell. Until `finishSlot`, that holds a share of its range. */
export const REAL_STEPS = 2 ** 30;

type Context = BoundContext<unknown, string>;

export interface TabulatedDomains extends Domains {
  /** Under `low_NAME` and `high_NAME`, the range that a field may have at every degree. */
  readonly safeBounds: Readonly<Record<string, number>>;
  /** The cells of the node that has most. */
  readonly mostCells: number;
}

function boundIn(context: Context, bound: Bound<unknown, string>): number {
  return typeof bound === "function" ? bound(context) : bound;
}

function rangeOf(protocol: Protocol, { name, kind, choices }: Field, context: Context): number[] {
  if (kind === "pointer") return [NO_PORT, context.degree - 1];
  if (kind === "boolean") return [0, 1];
  if (kind === "choices") return [0, choices.length - 1];
  const { min = 0, max } = takeApart(protocol.fields[name])[1] as NumberSpec<unknown, string>;
  const low = boundIn(context, min);
  const high = boundIn(context, max);
  const fits = kind === "real" ? Number.isFinite : isCell;
  if (fits(low) && fits(high) && low <= high) return [low, high];
  const wanted = kind === "real" ? "finite and in order" : `integers in order, within ±${INT32_MAX}`;
  const domain = `${protocol.name}: ${name} would range from ${low} to ${high}`;
  throw new CoppiceError("LIMIT", `${domain}, but bounds must be ${wanted}`);
}

function isCell(bound: number): boolean {
  return Number.isInteger(bound) && Math.abs(bound) <= INT32_MAX;
}

function maxLengthOf(protocol: Protocol, name: string, common: Omit<Context, "degree">): number {
  const context = strictCopy("the context of maxLength, which is the same at every node,", common) as Context;
  const most = boundIn(context, Object(protocol.fields[name]).maxLength);
  if (Number.isInteger(most) && most > 0) return most;
  throw new CoppiceError("LIMIT", `${protocol.name}: the maxLength of ${name} must be a positive integer, not ${most}`);
}

/** A sweep makes a setup for each trial, so what is the same on every graph is worked out once. */
const laidOut = new WeakMap<Protocol, ReturnType<typeof layOutFields>>();

function fieldsOn(protocol: Protocol, common: Omit<Context, "degree">): ReturnType<typeof layOutFields> {
  const known = laidOut.get(protocol);
  if (known) return known;
  const made = layOutFields(protocol.fields, (name) => maxLengthOf(protocol, name, common));
  if (made.fields.every(({ kind, shape }) => kind !== "real" && shape !== "list")) laidOut.set(protocol, made);
  const withRanges = (field: Field): Field => ({ ...field, ranges: new Float64Array(2 * common.maxDegree + 2) });
  return { ...made, fields: made.fields.map((field) => (field.kind === "real" ? withRanges(field) : field)) };
}

export function tabulateDomains(protocol: Protocol, layout: Layout, common: Omit<Context, "degree">): TabulatedDomains {
  const { nodes, edges, maxDegree, params, largest } = common;
  const { fields, width, portWidth } = fieldsOn(protocol, common);
  const cells = { layout, width, portWidth };
  if (stateLength(cells) > INT32_MAX) {
    const size = `${Math.ceil(stateLength(cells) / 2 ** 28)} GB`;
    throw new CoppiceError(
      "LIMIT",
      `${protocol.name}: its fields would take ${size} on this graph, and the limit is 8`,
    );
  }
  const lows = new Int32Array(domainAt(cells, maxDegree + 1, 0));
  const highs = new Int32Array(lows.length);
  const safeBounds: Record<string, number> = {};
  const degrees = degreesOf(layout, maxDegree);
  const context = strictCopy("the context of a bound", { nodes, edges, maxDegree, params, largest, degree: 0 });
  for (const field of fields) {
    const { name, shape, offset, maxLength, ranges } = field;
    let [least, most] = [-Infinity, Infinity];
    for (const degree of degrees) {
      context.degree = degree;
      const [low, high] = rangeOf(protocol, field, context);
      ranges?.set([low, high], 2 * degree);
      if (shape === "list") highs[domainAt(cells, degree, offset)] = maxLength;
      for (let nth = 0; nth < Math.max(1, maxLength); nth++) {
        const domain = domainAt(cells, degree, cellOf(cells, field, nth));
        lows[domain] = ranges ? 0 : low;
        highs[domain] = ranges ? REAL_STEPS : high;
      }
      least = Math.max(least, low);
      most = Math.min(most, high);
    }
    // `| 0` keeps them small integers, whatever arithmetic made them.
    safeBounds[`low_${name}`] = ranges ? least : least | 0;
    safeBounds[`high_${name}`] = ranges ? most : most | 0;
  }
  return { layout, fields, width, portWidth, lows, highs, safeBounds, mostCells: width + maxDegree * portWidth };
}
