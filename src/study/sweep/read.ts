import { CoppiceError } from "../../errors.js";
import { Analysis } from "./analysis.js";
import { readManifest } from "./manifest.js";
import { measuredColumns } from "./plan.js";
import type { SweepSummary } from "./summary.js";
import { readTrials } from "./trials-file.js";

export async function readSweep(folder: string, metric?: string): Promise<SweepSummary> {
  const plan = await readManifest(folder);
  if (!plan) throw new CoppiceError("BAD_FILE", `${folder} holds no sweep`);
  const measured = measuredColumns(plan.survey, metric);
  const analysis = new Analysis(plan, measured);
  await readTrials(folder, plan, measured, (observations) => analysis.add(observations));
  if (analysis.trials === 0)
    throw new CoppiceError("BAD_FILE", `the sweep in ${folder} has yet to try every cell once`);
  return analysis.summary();
}
