import { withDraft, writeDraft } from "../draft.js";

type Sampled<Clock extends string> = {
  readonly samples?: readonly (Record<Clock, number> & { readonly values: Readonly<Record<string, number>> })[];
};

/** Does a run and, given a path, writes a row of CSV for each sample. A bad path fails before the run. */
export async function withSamplesFile<Clock extends string, Result extends Sampled<Clock>>(
  path: string | undefined,
  clock: Clock,
  run: () => Promise<Result>,
): Promise<Result> {
  if (path === undefined) return run();
  const { csvText } = await import("../study/sweep/csv.js");
  return withDraft(path, async (draft) => {
    const result = await run();
    const { samples = [] } = result;
    const columns = Object.keys(samples[0]?.values ?? {});
    const rows = samples.map((sample) => [sample[clock], ...columns.map((column) => sample.values[column])]);
    writeDraft(draft, [csvText([[clock, ...columns], ...rows])]);
    return result;
  });
}
