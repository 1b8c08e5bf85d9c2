import { fitPowerLaw, type SizedMean } from "../statistics/power-law.js";
import { axesOf } from "./kinds.js";
import type { SweepGrowth, SweepScenario } from "./summary.js";

/** A fit for each contender on each series of scenarios that differ only in size. */
export function growthOf(
  scenarios: readonly SweepScenario[],
  contenders: readonly string[],
  metric: string,
  trials: number,
): SweepGrowth[] {
  const series = new Map<string, Map<number, SweepScenario>>();
  for (const scenario of scenarios) {
    const { family, params, nodes } = scenario;
    const key = JSON.stringify([family, params, axesOf(scenario)]);
    if (family !== null) series.set(key, (series.get(key) ?? new Map()).set(nodes, scenario));
  }
  return [...series.values()].flatMap((bySize) => {
    const rising = [...bySize.values()].sort((one, other) => one.nodes - other.nodes);
    const { family, params } = rising[0];
    return contenders.flatMap((contender) => {
      const points: SizedMean[] = [];
      const omittedSizes: number[] = [];
      for (const { nodes, cells } of rising) {
        const distribution = cells.find((cell) => cell.contender === contender)?.metrics[metric];
        // A mean over the survivors of a budget would flatten the curve.
        if (distribution?.count === trials && distribution.mean > 0) points.push({ nodes, ...distribution });
        else omittedSizes.push(nodes);
      }
      if (points.length < 2) return [];
      const conditions = { family: family as string, params, ...axesOf(rising[0]) };
      return {
        ...conditions,
        contender,
        sizes: points.map(({ nodes }) => nodes),
        omittedSizes,
        ...fitPowerLaw(points),
      };
    });
  });
}
