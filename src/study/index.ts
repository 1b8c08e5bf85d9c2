import { importOwn } from "../own-files.js";
import type { Step, Stepper, StepperOptions } from "../runtime/stepper.js";
import type { ReplayOptions, ReplayResult, TraceKind } from "./replay.js";

export type { ReplayOptions, ReplayResult, Step, Stepper, StepperOptions, TraceKind };

/**
 * Re-executes a trace on the calling thread, in bounded memory, and audits every step. For the type of another kind's
 * result, write `replay<"actors">(...)`, or `replay<TraceKind>(...)` and test its `kind`.
 */
export async function replay<Kind extends TraceKind = "rules">(
  path: string,
  options?: ReplayOptions,
): Promise<ReplayResult<Kind>> {
  const { replay } = await importOwn<typeof import("./replay.js")>("./replay.js", import.meta.url);
  return replay(path, options) as Promise<unknown> as Promise<ReplayResult<Kind>>;
}

/** Starts a rule protocol or an actor on a graph, to be taken forward and back one chosen step at a time. */
export async function createStepper<State = unknown>(options: StepperOptions): Promise<Stepper<State>> {
  const { createStepper } = await importOwn<typeof import("../runtime/stepper.js")>(
    "../runtime/stepper.js",
    import.meta.url,
  );
  return createStepper(options);
}
