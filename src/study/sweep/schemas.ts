// The shapes of what comes from outside the process: manifests and jobs. Unknown keys are dropped.
import { z } from "zod";
import type { Settings } from "./grid.js";
import { AXIS_NAMES } from "./kinds.js";
import type { Plan } from "./plan.js";

export const digest = z.string().regex(/^[0-9a-f]{64}$/);
export const texts = z.array(z.string());
export const natural = z.number().int().nonnegative();

export const kind = z.enum(["rules", "actors", "floor"]);
export const axisValues = Object.fromEntries(AXIS_NAMES.map((name) => [name, z.string().optional()]));

export const settings: z.ZodType<Settings> = z
  .object({
    format: z.string(),
    spanningTree: z.boolean(),
    constants: z.record(z.string(), z.string()),
    maxMoves: natural,
    rounds: z.boolean(),
    allowAdjacent: z.boolean(),
    continueSteps: natural,
    sampleMoves: natural,
    until: z.number(),
    sampleMs: z.number(),
    faults: texts,
    calmAfter: z.number(),
    grants: natural,
    resources: natural,
    entries: natural,
    holdMs: z.number(),
    delay: z.union([z.string(), z.number()]),
  })
  .partial();

export const code = z.object({ version: z.string(), engine: digest, modules: z.record(z.string(), digest) });

export const plan: z.ZodType<Plan> = z
  .object({
    grid: z.object({
      kind,
      protocol: z.string(),
      policies: texts,
      algorithms: texts,
      graphs: texts.min(1),
      params: z.record(z.string(), texts),
      axes: z.partialRecord(z.enum(AXIS_NAMES), texts.min(1)),
      settings,
      trials: natural.min(1),
      seed: natural,
    }),
    survey: z.object({
      contenders: texts.min(1),
      columns: texts,
      metrics: texts.min(1),
      outputs: texts,
      graphs: z.array(
        z.object({
          nodes: natural,
          digest: digest.optional(),
          starts: z.record(z.string(), digest),
          grants: z.array(natural).optional(),
        }),
      ),
    }),
    code,
  })
  .refine(({ grid, survey }) => grid.graphs.length === survey.graphs.length);
