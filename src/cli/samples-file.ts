import { withDraft, writeDraft } from "../draft.js";
import { CoppiceError } from "../errors.js";
import { loadActor } from "../runtime/rules/definitions.js";
import type { SimulationResult } from "../runtime/simulation/options.js";

/** Runs a simulation and, given a path, writes a row of CSV for each sample. A bad path fails before the run. */
export async function withSamplesFile(
  path: string | undefined,
  actor: string,
  simulate: () => Promise<SimulationResult>,
): Promise<SimulationResult> {
  if (path === undefined) return simulate();
  const [{ name, metrics }, { csvText }] = await Promise.all([loadActor(actor), import("../study/sweep/csv.js")]);
  const columns = Object.keys(metrics);
  if (columns.length === 0) throw new CoppiceError("USAGE", `--metrics has nothing to write: ${name} has no metrics`);
  return withDraft(path, async (draft) => {
    const result = await simulate();
    const rows = result.samples.map(({ timeMs, values }) => [timeMs, ...columns.map((column) => values[column])]);
    if (draft) writeDraft(draft, [csvText([["timeMs", ...columns], ...rows])]);
    return result;
  });
}
