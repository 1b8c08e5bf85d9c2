import { holm, proportion } from "../statistics/inference.js";
import { Pairs } from "../statistics/pairs.js";
import { Sample } from "../statistics/sample.js";
import { STATUSES } from "./batch.js";
import type { SweepCell, SweepComparison, SweepSummary } from "./summary.js";

const QUANTILES = Array.from({ length: 41 }, (_, step) => step / 40);

interface Tally {
  /** By the index of the status. */
  readonly statuses: number[];
  /** By measured column. */
  readonly samples: readonly Sample[];
  /** With each contender before this one. */
  readonly pairs: readonly Pairs[];
}

type Unranked = Omit<SweepCell, "rank" | "firstFailure">;

/** The contenders' trials on one scenario. The first measured column ranks them. */
export class Contest {
  private readonly tallies: readonly Tally[];

  constructor(
    private readonly contenders: readonly string[],
    private readonly measured: readonly string[],
  ) {
    this.tallies = contenders.map((_, index) => ({
      statuses: STATUSES.map(() => 0),
      samples: measured.map(() => new Sample()),
      pairs: Array.from({ length: index }, () => new Pairs()),
    }));
  }

  /** From `values[from]` on, each contender has its status and then its measured columns, NaN where one is empty. */
  addTrial(values: Float64Array, from: number): void {
    const width = 1 + this.measured.length;
    for (let index = 0, at = from; index < this.tallies.length; index++, at += width) {
      const { statuses, samples, pairs } = this.tallies[index];
      statuses[values[at]]++;
      if (values[at] !== 0) continue;
      for (let column = 0; column < samples.length; column++) {
        if (!Number.isNaN(values[at + 1 + column])) samples[column].add(values[at + 1 + column]);
      }
      if (Number.isNaN(values[at + 1])) continue;
      for (let earlier = 0, other = from; earlier < index; earlier++, other += width) {
        if (values[other] === 0 && !Number.isNaN(values[other + 1]))
          pairs[earlier].add(values[at + 1], values[other + 1]);
      }
    }
  }

  /**
   * Failures rank before means: the trials that fail tend to be the long ones, so leaving them out flatters a mean.
   */
  standings(trials: number, better: SweepSummary["better"]): { cells: SweepCell[]; comparisons: SweepComparison[] } {
    const cells = this.contenders.map((_, index) => this.cellOf(index, trials));
    const mean = (cell: Unranked): number | undefined => cell.metrics[this.measured[0]]?.mean;
    const behind = (one: Unranked, other: Unranked): number =>
      other.succeeded - one.succeeded || (better === "lower" ? 1 : -1) * (Number(mean(one)) - Number(mean(other)));
    const ranked = cells.filter((cell) => mean(cell) !== undefined).sort(behind);
    const tests = ranked.flatMap((second, place) =>
      ranked.slice(place + 1).flatMap((first) => {
        const [one, other] = [cells.indexOf(first), cells.indexOf(second)];
        const test = this.tallies[Math.max(one, other)].pairs[Math.min(one, other)].test(one < other);
        return test ? { first: first.contender, second: second.contender, ...test } : [];
      }),
    );
    const adjusted = holm(tests.map(({ p }) => p));
    return {
      cells: [
        ...ranked.map((cell) => ({ ...cell, rank: 1 + ranked.findIndex((other) => behind(cell, other) === 0) })),
        ...cells.filter((cell) => !ranked.includes(cell)).map((cell) => ({ ...cell, rank: null })),
      ],
      comparisons: tests.map((test, at) => ({ ...test, adjustedP: adjusted[at] })),
    };
  }

  private cellOf(index: number, trials: number): Unranked {
    const { statuses, samples } = this.tallies[index];
    const failures = STATUSES.map((status, at) => [status, statuses[at]] as const).slice(1);
    const metrics = this.measured.map((name, column) => [name, samples[column].distribution()] as const);
    return {
      contender: this.contenders[index],
      succeeded: statuses[0],
      successRate: proportion(statuses[0], trials),
      failures: Object.fromEntries(failures.filter(([, count]) => count > 0)),
      metrics: Object.fromEntries(
        metrics.flatMap(([name, distribution]) => (distribution ? [[name, distribution]] : [])),
      ),
      quantiles: samples[0].quantiles(QUANTILES),
    };
  }
}
