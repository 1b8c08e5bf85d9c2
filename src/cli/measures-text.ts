import { count, plural } from "../report/wording.js";
import type { Verdict } from "../study/verify/options.js";
import { startRow } from "./witness-text.js";

function stepsText(steps: number | null | undefined): string {
  return typeof steps === "number" ? String(Number(steps.toFixed(6))) : "unbounded";
}

/** The rows for whichever exact measures were asked for. */
export function measureRows(verdict: Verdict, within: number | undefined): string[][] {
  const { expectedSteps, bestDaemonSteps, bestExpectedSteps, errorBound = 0, worstStart, worstRounds } = verdict;
  const rows: string[][] = [];
  if (worstRounds !== undefined) rows.push(["worst rounds", worstRounds === null ? "unbounded" : count(worstRounds)]);
  if (expectedSteps !== undefined) {
    // The sixth decimal is rounded.
    const margin = expectedSteps === null ? "" : ` (to within ${Math.max(1e-6, errorBound + 5e-7).toExponential(0)})`;
    rows.push(["expected steps", `${stepsText(expectedSteps)}${margin} from the worst start, under the worst daemon`]);
    if (worstStart) rows.push(startRow({ start: worstStart, steps: [] }, "  that start"));
    if (bestDaemonSteps !== null) {
      const best = bestExpectedSteps === null ? "" : `, ${stepsText(bestExpectedSteps)} from the best`;
      rows.push(["  under the best daemon", `${stepsText(bestDaemonSteps)} from its worst start${best}`]);
    }
  }
  if (within !== undefined) {
    const [least, best] = [verdict.probabilityWithin, verdict.bestDaemonProbability].map((p = 0) => +p.toPrecision(9));
    const helped = best === least ? "" : `, and ${best} under the best daemon`;
    rows.push([`within ${plural(within, "step")}`, `converges with probability at least ${least}${helped}`]);
  }
  return rows;
}
