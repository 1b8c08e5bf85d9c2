// What a sweep and its workers say to each other, as JSON. A sweep offers itself every second; each worker answers
// whether it has the code; those that do pull its jobs, send it the rows, and only then acknowledge the jobs.
import { z } from "zod";
import type { Batch, Rows } from "../batch.js";
import type { Code } from "../code.js";
import { MAX_BATCH_ROWS } from "../schedule.js";
import { axisValues, code, digest, kind, natural, settings, texts } from "../schemas.js";

export const STREAM = "COPPICE_TRIALS";
export const BEAT_MS = 1000;
/** A worker that is silent about a job for this long is taken for dead, and the job goes to another. */
export const SILENCE_MS = 4 * BEAT_MS;

export const subjects = {
  offers: "coppice.sweeps.offers",
  /** A new worker asks for offers at once. */
  hello: "coppice.sweeps.hello",
  jobs: (sweep: string): string => `coppice.trials.${sweep}`,
  answers: (sweep: string): string => `coppice.sweeps.${sweep}.answers`,
  results: (sweep: string): string => `coppice.sweeps.${sweep}.results`,
  inputs: (sweep: string): string => `coppice.sweeps.${sweep}.inputs`,
};

/** Every release must read offers and answers, if only to refuse: add to these two, and change nothing. */
export const offer = z.object({ sweep: z.uuid(), code, over: z.boolean() });
export const answer = z.object({ worker: z.string(), threads: natural.max(1 << 16), refusal: z.string().optional() });

const batch: z.ZodType<Batch> = z.object({
  kind,
  protocol: z.string(),
  modules: code.shape.modules,
  settings,
  contenders: texts.min(1),
  columns: texts,
  measured: texts,
  scenarioCount: natural.min(1),
  scenarios: z.record(
    z.string(),
    z.object({
      graph: z.string(),
      family: z.string().nullable(),
      nodes: natural,
      params: z.record(z.string(), z.string()),
      ...axisValues,
      maxMoves: natural.optional(),
      grants: natural.optional(),
      seedKey: z.number().int(),
      graphDigest: digest.optional(),
      startDigest: digest.optional(),
    }),
  ),
  first: natural,
  count: natural.min(1).max(MAX_BATCH_ROWS),
});

export const job = z.object({ id: natural, version: z.string(), engine: digest, batch });

const rows: z.ZodType<Rows> = z.object({
  text: z.string(),
  values: z.array(z.number().nullable()),
  errors: z.record(z.string(), z.string()),
  seconds: z.array(z.number()),
});

export const result = z.union([
  z.object({ id: natural, rows }),
  z.object({ id: natural, problem: z.enum(["died", "too-large", "refused"]), message: z.string() }),
]);

/** The reply is the next bytes of the input, and empty at its end. */
export const inputRequest = z.object({ digest, offset: natural });

export type Offer = z.infer<typeof offer>;
export type Answer = z.infer<typeof answer>;
export type Job = z.infer<typeof job>;
export type Result = z.infer<typeof result>;

/** Undefined if the message is not of this shape. */
export function decode<Shape>(schema: z.ZodType<Shape>, message: { json(): unknown }): Shape | undefined {
  try {
    return schema.parse(message.json());
  } catch {
    return undefined;
  }
}

/** Why a worker that has `own` cannot run what needs `wanted`, if it cannot. */
export function refusalOf(wanted: Code, own: Code): string | undefined {
  if (wanted.engine !== own.engine) {
    return wanted.version === own.version
      ? `it runs a different build of Coppice ${own.version}`
      : `it runs Coppice ${own.version}, and the sweep needs ${wanted.version}`;
  }
  const have = Object.values(own.modules);
  const lacking = Object.keys(wanted.modules).find((source) => !have.includes(wanted.modules[source]));
  return lacking && `it was not started with the same code as ${lacking}: give it that file with --module`;
}
