import * as z from "zod/mini";
import { CoppiceError } from "../../errors.js";
import { Malformed } from "../../graph/malformed.js";
import {
  type CorruptionLine,
  type EditLine,
  FAILURES,
  type Move,
  TRACE_VERSION,
  type TraceFooter,
  type TraceHeader,
} from "./format.js";

const count = z.int().check(z.minimum(0));
const value = z.union([z.number(), z.string(), z.null()]);
const constants = z.record(z.string(), z.array(z.number()));

const snapshot = {
  params: z.record(z.string(), z.union([z.number(), z.string(), z.boolean()])),
  graph: z.object({
    nodes: z.array(z.string()),
    edges: z.array(z.tuple([count, count])),
    arrows: z.optional(z.literal("backward")),
    nodeConstants: constants,
    edgeConstants: constants,
  }),
  state: z.record(z.string(), z.array(value)),
  shards: z.optional(z.array(count)),
  moveCounts: z.optional(z.array(count)),
};

const header = z.object({
  version: z.int(),
  kind: z.literal("rules"),
  protocol: z.string(),
  builtIn: z.boolean(),
  seed: count,
  policy: z.string(),
  workers: count,
  allowAdjacent: z.boolean(),
  graphName: z.optional(z.string()),
  links: z.optional(z.string()),
  constantSources: z.optional(z.record(z.string(), z.enum(["graph", "default", "seed", "every"]))),
  finding: z.optional(
    z.object({
      tool: z.enum(["verify", "worst"]),
      failure: z.optional(z.enum(FAILURES)),
      byLuck: z.optional(z.boolean()),
      states: z.optional(count),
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
  z.object({ fault: z.enum(["add-leaf", "remove-leaf", "move-subtree"]), ...snapshot }),
]);

const footer = z.object({ moves: count, converged: z.boolean(), cycleLength: z.optional(count) });

function parse<Shape>(schema: z.ZodMiniType<Shape>, line: unknown, what: string): Shape {
  const { data, error } = schema.safeParse(line);
  if (error)
    throw new Malformed(
      `it is not ${what}: ${error.issues[0].path.join(".") || "the line"} is missing or of the wrong type`,
    );
  return data;
}

export function parseHeader(line: Record<string, unknown>): TraceHeader {
  if (typeof line.version === "number" && line.version > TRACE_VERSION) {
    throw new CoppiceError(
      "MISMATCH",
      `the trace has format version ${line.version}, and this Coppice reads up to ${TRACE_VERSION}: upgrade it`,
    );
  }
  if (line.kind === "floor")
    throw new Malformed("it is a trace of floor control, and only a rule protocol's can be replayed");
  return parse(header, line, "the header of a rule protocol's trace");
}

export function parseFault(line: unknown): CorruptionLine | EditLine {
  return parse(fault, line, "a fault");
}

export function parseFooter(line: unknown): TraceFooter {
  return parse(footer, line, "a move, a fault or the footer");
}

/** Moves are nearly all of a trace, and a schema would double the time that they take. */
export function parseMove(line: Record<string, unknown>): Move {
  const { node, rule, state, start, end, step = 0, draws = [] } = line;
  const named = typeof node === "string" && typeof rule === "string" && typeof state === "object" && state !== null;
  if (named && Number.isInteger(start) && Number.isInteger(end) && Number.isInteger(step) && Array.isArray(draws)) {
    return line as unknown as Move;
  }
  throw new Malformed("a move needs a node, a rule, a state, and integers for start and end");
}
