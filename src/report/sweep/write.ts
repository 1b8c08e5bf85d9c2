import { usage } from "../../errors.js";
import type { Figure3Row } from "../../study/floor/figure3.js";
import type { SweepSummary } from "../../study/sweep/summary.js";
import { type Markup, numeral } from "../html.js";
import { writePage } from "../page.js";
import { plural } from "../wording.js";
import { axisSections } from "./axes.js";
import { distributionSection } from "./distributions.js";
import { figure3Section } from "./figure3.js";
import { growthSection } from "./growth.js";
import { labellerOf, optionsOf, sharedSettings } from "./labels.js";
import { comparisonSection, failureSection, rankingSection, statisticsSection } from "./ranking.js";

async function paperSection({ contenders }: SweepSummary): Promise<Markup> {
  const { figure3 } = await import("../../study/floor/figure3.js");
  return figure3Section(await figure3(), contenders);
}

/** Every section caps what it shows, so that the page stays small whatever the grid. */
export async function writeSweepReport(summary: SweepSummary, path: string): Promise<void> {
  if (!summary?.scenarios) usage("writeSweepReport takes what sweep or readSweep returned");
  const { kind, protocol, trials, succeeded, trialsPerCell, seed, version } = summary;
  const label = labellerOf(summary);
  const shared = sharedSettings(summary);
  const options = optionsOf(summary);
  const failed = trials - succeeded;
  await writePage(path, {
    title: `A sweep of ${kind === "floor" ? "floor control" : protocol}`,
    verdict: {
      isGood: failed === 0,
      text: failed === 0 ? "Every trial succeeded" : `${plural(failed, "trial")} failed`,
    },
    facts: [
      ["trials", numeral(trials)],
      ["in each cell", numeral(trialsPerCell)],
      shared.length > 0 && ["throughout", shared.join(", ")],
      options.length > 0 && ["options", options.join(" ")],
      ["seed", seed],
      ["Coppice", version],
    ],
    body: [
      rankingSection(summary, label),
      failureSection(summary, label),
      await axisSections(summary, label),
      kind === "floor" && (await paperSection(summary)),
      await distributionSection(summary, label),
      await growthSection(summary, label),
      comparisonSection(summary, label),
      statisticsSection(summary, label),
    ],
  });
}

export async function writeFigureReport(rows: readonly Figure3Row[], path: string): Promise<void> {
  await writePage(path, { title: "Aggregated coordination", facts: [], body: await figure3Section(rows) });
}
