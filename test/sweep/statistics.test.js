// Reference figures are SciPy's, for the same data.
import fc from "fast-check";
import { mean, quantile, sampleStandardDeviation } from "simple-statistics";
import { test } from "uvu";
import * as assert from "uvu/assert";
import { Random } from "#internal/random";
import { holm, medianDepth, proportion } from "#internal/study/statistics/inference";
import { Pairs } from "#internal/study/statistics/pairs";
import { fitPowerLaw } from "#internal/study/statistics/power-law";
import { Sample } from "#internal/study/statistics/sample";
import { Contest } from "#internal/study/sweep/contest";

const A = [412, 388, 530, 471, 402, 655, 399, 447, 512, 388, 420, 701];
const B = [398, 391, 488, 450, 410, 590, 380, 447, 470, 371, 415, 640];

function near(actual, expected, tolerance = 1e-7) {
  for (const [at, value] of [expected].flat().entries()) {
    const got = [actual].flat()[at];
    assert.ok(Math.abs(got - value) <= tolerance * Math.max(1, Math.abs(value)), `${got} is not ${value}`);
  }
}

const ends = ({ low, high }) => [low, high];
const covers = ({ low, high }, value) => low <= value && value <= high;
const normal = (random) => Math.sqrt(-2 * Math.log(1 - random.unit())) * Math.cos(2 * Math.PI * random.unit());

function describe(values) {
  const sample = new Sample();
  for (const value of values) sample.add(value);
  return sample.distribution();
}

function paired(first, second) {
  const pairs = new Pairs();
  for (const [at, value] of first.entries()) pairs.add(value, second[at]);
  return pairs;
}

/** The share of 2,000 seeded experiments in which `holds` does. Its standard error near 95% is 0.5%. */
function frequency(holds) {
  const random = new Random(1, "experiments");
  return Array.from({ length: 2000 }, () => holds(random)).filter(Boolean).length / 2000;
}

test("a distribution matches the reference", () => {
  const { mean, sd, meanInterval, medianInterval, p5, p25, median, p75, p95, p99, min, max } = describe(A);
  near([mean, sd, ...ends(meanInterval)], [477.0833333333, 105.2507467763, 410.2101992628, 543.9564674039]);
  near([min, p5, p25, median, p75, p95, p99, max], [388, 388, 401.25, 433.5, 516.5, 675.7, 695.94, 701]);
  assert.equal(medianInterval, { low: 399, high: 530 });
  assert.equal([5, 6, 12, 30, 100, 1000, 1e6].map(medianDepth), [0, 1, 3, 10, 40, 469, 499020]);
  near(ends(proportion(47, 50).interval), [0.8378290831, 0.9793850297]);
  near(ends(proportion(30, 30).interval), [0.8864866068, 1]);
});

test("a streamed sample agrees with one held whole, however large its values", () => {
  const values = fc.array(fc.integer({ min: -50, max: 50 }), { minLength: 2, maxLength: 200 });
  const property = fc.property(values, fc.constantFrom(0, 1e9), (small, offset) => {
    const found = describe(small.map((value) => value + offset));
    near(
      [found.mean, found.median, found.p99].map((value) => value - offset),
      [mean(small), quantile(small, 0.5), quantile(small, 0.99)],
      1e-6,
    );
    near(found.sd, sampleStandardDeviation(small), 1e-6);
  });
  fc.assert(property, { seed: 1 });
});

test("too few values give no interval rather than a false one", () => {
  assert.is(describe([]), null);
  const { sd, meanInterval, medianInterval, median } = describe([7]);
  assert.equal([sd, meanInterval, medianInterval, median], [null, null, null, 7]);
  const { p, difference, ratio } = paired([5], [4]).test();
  assert.equal([p, difference.interval, ratio.interval], [1, null, null]);
  assert.is(paired([10, 11, 12], [1, 9, 0]).test().ratio.interval, null);
  assert.is(paired([1, 2], [0, 0]).test().ratio, null);
});

test("very many distinct values keep their quantiles to five digits", () => {
  const random = new Random(1, "values");
  const values = Array.from({ length: 200_000 }, () => 1 + random.unit());
  const found = describe(values);
  near([found.median, found.p99], [quantile(values, 0.5), quantile(values, 0.99)], 5e-5);
  near(found.mean, mean(values), 1e-12);
});

test("a paired comparison matches the reference, either way round", () => {
  const pairs = paired(A, B);
  const { p, difference, ratio, lower, equal, higher } = pairs.test();
  near([p, ...ends(difference.interval)], [0.0077141398, 7.4042314481, 38.4291018852]);
  near(ends(ratio.interval), [1.0180604896, 1.0774479613]);
  assert.equal([lower, equal, higher], [2, 1, 9]);
  assert.equal(pairs.test(true).difference, paired(B, A).test().difference);
  near(ends(pairs.test(true).ratio.interval), [1 / 1.0774479613, 1 / 1.0180604896]);
});

test("identical differences are no more convincing than that many coin tosses", () => {
  assert.is(paired([5, 9], [4, 8]).test().p, 0.5);
  assert.is(
    paired(
      A,
      A.map((value) => value + 1),
    ).test().p,
    2 ** -11,
  );
  const { p, ratio } = paired(A, A).test();
  assert.equal([p, ratio], [1, { value: 1, interval: { low: 1, high: 1 } }]);
});

test("Holm's correction", () => {
  near(holm([0.04, 0.01, 0.03, 0.005, 0.9]), [0.09, 0.04, 0.09, 0.025, 0.9]);
});

test("intervals cover the truth 95% of the time", () => {
  const draws = (random, count) => Array.from({ length: count }, () => 100 + 10 * normal(random));
  near(
    frequency((random) => covers(describe(draws(random, 5)).meanInterval, 100)),
    0.95,
    0.015,
  );
  const skewed = (random) => draws(random, 17).map((value) => Math.exp(value / 10 - 10));
  near(
    frequency((random) => covers(describe(skewed(random)).medianInterval, 1)),
    0.951,
    0.015,
  );
  const ratioCovered = (random) => {
    const shared = draws(random, 6);
    const [first, second] = [3, 2].map((factor) => shared.map((value) => factor * value + 5 * normal(random)));
    return covers(paired(first, second).test().ratio.interval, 1.5);
  };
  near(frequency(ratioCovered), 0.95, 0.015);
});

test("among equal policies, a false winner is found at most 5% of the time", () => {
  const comparisons = (random) => {
    const contest = new Contest(["a", "b", "c", "d"], ["moves"]);
    for (let trial = 0; trial < 8; trial++) {
      const shared = 50 * normal(random);
      contest.addTrial(Float64Array.from([0, 1, 2, 3].flatMap(() => [0, 500 + shared + normal(random)])), 0);
    }
    return contest.standings(8, "lower").comparisons;
  };
  assert.ok(frequency((random) => comparisons(random).some(({ adjustedP }) => adjustedP < 0.05)) < 0.06);
  assert.ok(frequency((random) => comparisons(random).some(({ p }) => p < 0.05)) > 0.15);
});

test("a growth exponent's interval covers a true power law, with two sizes or more", () => {
  for (const sizes of [
    [10, 100],
    [10, 20, 40],
    [10, 20, 40, 80, 1000],
  ]) {
    const fit = (random) =>
      fitPowerLaw(
        sizes.map((nodes) => {
          const values = Array.from({ length: 10 }, () => 3 * nodes ** 1.5 * (1 + normal(random) / Math.sqrt(nodes)));
          return { nodes, ...describe(values) };
        }),
      );
    near(
      frequency((random) => covers(fit(random).exponent.interval, 1.5)),
      0.955,
      0.015,
    );
    assert.ok(frequency((random) => fit(random).curved) < 0.09);
  }
});

test("a curve is called one, and endless trials do not shrink its interval to nothing", () => {
  const points = (law) => [10, 20, 40, 80, 160].map((nodes) => ({ nodes, mean: law(nodes), sd: 1, count: 1e6 }));
  const { exponent, curved, lastExponent } = fitPowerLaw(points((nodes) => nodes * Math.log(nodes)));
  near([exponent.value, exponent.interval.high - exponent.value], [1.2829095076, 0.0606842076]);
  assert.ok(curved && lastExponent < exponent.value);
  const straight = fitPowerLaw(points((nodes) => nodes ** 2 / 8).map((point) => ({ ...point, sd: 0 })));
  near([straight.coefficient, ...ends(straight.exponent.interval)], [0.125, 2, 2]);
  assert.is(straight.curved, false);
});

test.run();
