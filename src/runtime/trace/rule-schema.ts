import * as z from "zod/mini";
import { Malformed } from "../../graph/malformed.js";
import type { NamedValue } from "../../model/states.js";
import { FAILINGS, FAULT_KINDS } from "../rules/fault-kinds.js";
import {
  type CorruptionLine,
  type EditLine,
  FAILURES,
  type Move,
  type TraceFooter,
  type TraceHeader,
} from "./format.js";
import { count, graphSchema, isCount, listOf, paramsSchema } from "./graph-reader.js";
import { checkLine, type Line } from "./reader.js";

const value = z.custom<NamedValue>((each) => each !== undefined);

const snapshot = {
  params: paramsSchema,
  graph: graphSchema,
  // Each value is checked against its field as the state is restored.
  state: z.record(
    z.string(),
    listOf<NamedValue>(() => true),
  ),
  shards: z.optional(listOf<number>(isCount)),
  moveCounts: z.optional(listOf<number>(isCount)),
  faulty: z.optional(listOf<number>((each) => isCount(each) && each < FAILINGS.length)),
};

const header = z.object({
  protocol: z.string(),
  builtIn: z.boolean(),
  seed: count,
  policy: z.string(),
  workers: count,
  allowAdjacent: z.boolean(),
  graphName: z.optional(z.string()),
  links: z.optional(z.string()),
  constantSources: z.optional(z.record(z.string(), z.enum(["graph", "default", "seed", "every", "searched"]))),
  finding: z.optional(
    z.object({
      tool: z.enum(["verify", "worst"]),
      failure: z.optional(z.enum(FAILURES)),
      byLuck: z.optional(z.boolean()),
      fairness: z.optional(z.enum(["weak", "strong"])),
      byFairness: z.optional(z.boolean()),
      rounds: z.optional(count),
      states: z.optional(count),
      starts: z.optional(count),
      graphs: z.optional(count),
      assignments: z.optional(count),
    }),
  ),
  ...snapshot,
});

const fault = z.discriminatedUnion("fault", [
  z.object({
    fault: z.literal("corrupt"),
    nodes: z.array(z.object({ node: z.string(), state: z.record(z.string(), value) })),
  }),
  z.object({
    fault: z.enum(FAULT_KINDS.filter((kind) => kind !== "corrupt")),
    hit: z.optional(z.array(z.string())),
    ...snapshot,
  }),
]);

const footer = z.object({ moves: count, converged: z.boolean(), cycleLength: z.optional(count) });

export function parseRuleHeader(line: Line): TraceHeader {
  return checkLine(header, line, "the header of a rule protocol's trace");
}

export function parseFault(line: unknown): CorruptionLine | EditLine {
  return checkLine(fault, line, "a fault");
}

export function parseFooter(line: unknown): TraceFooter {
  return checkLine(footer, line, "a move, a fault or the footer");
}

/** Moves are nearly all of a trace, and a schema would double the time that they take. */
export function parseMove(line: Line): Move {
  const { node, rule, state, start, end, step = 0, draws = [], choices = [] } = line;
  const named = typeof node === "string" && typeof rule === "string" && typeof state === "object" && state !== null;
  if (
    named &&
    Number.isInteger(start) &&
    Number.isInteger(end) &&
    Number.isInteger(step) &&
    Array.isArray(draws) &&
    Array.isArray(choices)
  ) {
    return line as unknown as Move;
  }
  throw new Malformed("a move needs a node, a rule, a state, and integers for start and end");
}
