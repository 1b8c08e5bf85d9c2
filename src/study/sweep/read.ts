import { CoppiceError, usage } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import { Analysis } from "./analysis.js";
import { checkBetter } from "./grid.js";
import { readManifest } from "./manifest.js";
import type { Ranking } from "./options.js";
import { measuredColumns } from "./plan.js";
import type { SweepSummary } from "./summary.js";
import { readTrials } from "./trials-file.js";

export async function readSweep(folder: string, options: Ranking): Promise<SweepSummary> {
  if (typeof folder !== "string") usage("readSweep takes the path of a sweep's folder");
  checkKnown("readSweep", options, ["metric", "better"]);
  checkBetter(options.better);
  const plan = await readManifest(folder);
  if (!plan) throw new CoppiceError("BAD_FILE", `${folder} holds no sweep`);
  const measured = measuredColumns(plan.survey, options.metric);
  const analysis = new Analysis(plan, measured);
  await readTrials(folder, plan, measured, (observations) => analysis.add(observations));
  if (analysis.trials === 0)
    throw new CoppiceError("BAD_FILE", `the sweep in ${folder} has yet to try every cell once`);
  return analysis.summary(options.better);
}
