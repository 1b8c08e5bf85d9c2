/** A 95% confidence interval. */
export interface Interval {
  readonly low: number;
  readonly high: number;
}

/** An interval is null where the sample is too small to give one. */
export interface Estimate {
  readonly value: number;
  readonly interval: Interval | null;
}

export interface Distribution {
  readonly count: number;
  readonly mean: number;
  readonly meanInterval: Interval | null;
  /** The sample standard deviation. */
  readonly sd: number | null;
  readonly min: number;
  readonly p5: number;
  readonly p25: number;
  readonly median: number;
  readonly medianInterval: Interval | null;
  readonly p75: number;
  readonly p95: number;
  readonly p99: number;
  readonly max: number;
}

/** Two things measured on the same cases. */
export interface PairedTest {
  readonly pairs: number;
  /** The mean of the first less that of the second. */
  readonly difference: Estimate;
  /** The mean of the first over that of the second, unless that is 0. */
  readonly ratio: Estimate | null;
  /** The pairs in which the first is lower than, equal to and higher than the second. */
  readonly lower: number;
  readonly equal: number;
  readonly higher: number;
  /** Two-sided, against equal means. */
  readonly p: number;
}

/** mean ≈ `coefficient` × nodes ^ `exponent`. */
export interface PowerLaw {
  readonly exponent: Estimate;
  readonly coefficient: number;
  /** The slope between the two largest sizes. */
  readonly lastExponent: number;
  /** Whether the means bend away from the line by more than chance explains. Null if the data cannot tell. */
  readonly curved: boolean | null;
}
