import { usage } from "../../errors.js";

export type Distribution =
  | { readonly kind: "uniform"; readonly min: number; readonly max: number }
  | { readonly kind: "exponential"; readonly mean: number; readonly min?: number }
  | { readonly kind: "lognormal"; readonly median: number; readonly sigma: number };

/** In milliseconds: a constant, a distribution, or either as text (`5`, `uniform:1,10`, `exponential:5`). */
export type Delay = number | string | Distribution;

const parameterNames = {
  uniform: ["min", "max"],
  exponential: ["mean", "min"],
  lognormal: ["median", "sigma"],
} as const;

function parse(text: string): unknown {
  const toNumber = (digits: string): number => (digits.trim() === "" ? Number.NaN : Number(digits));
  const [kind, ...values] = text.trim().toLowerCase().split(/[:,]/);
  if (!Object.hasOwn(parameterNames, kind)) return toNumber(text);
  const names = parameterNames[kind as Distribution["kind"]];
  if (kind === "exponential" && values.length === 1) values.push("0");
  if (values.length !== names.length) return undefined;
  return { kind, ...Object.fromEntries(names.map((name, at) => [name, toNumber(values[at])])) };
}

function isDuration(value: unknown): value is number {
  return Number.isFinite(value) && (value as number) >= 0;
}

export function checkDelay(delay: Delay): number | Distribution {
  const value = typeof delay === "string" ? parse(delay) : delay;
  if (isDuration(value)) return value;
  const least = (value as Distribution | undefined)?.kind === "exponential" && { min: 0 };
  const distribution = { ...least, ...(value as object) } as Distribution & Record<string, unknown>;
  const valid =
    Object.hasOwn(parameterNames, distribution?.kind) &&
    parameterNames[distribution.kind].every((name) => isDuration(distribution[name])) &&
    (distribution.kind !== "uniform" || distribution.min <= distribution.max);
  if (valid) return distribution;
  const shown = typeof delay === "number" ? delay : JSON.stringify(delay);
  usage(
    `a delay is MS, uniform:MIN,MAX, exponential:MEAN[,MIN] or lognormal:MEDIAN,SIGMA, with no number negative, not ${shown}`,
  );
}

export function drawDelay(delay: Distribution, source: { draw(): number }): number {
  if (delay.kind === "uniform") return delay.min + (delay.max - delay.min) * source.draw();
  const exponential = -Math.log(1 - source.draw());
  if (delay.kind === "exponential") return (delay.min ?? 0) + delay.mean * exponential;
  return delay.median * Math.exp(delay.sigma * Math.sqrt(2 * exponential) * Math.cos(2 * Math.PI * source.draw()));
}

/** No delay is shorter. */
export function leastDelay(delay: number | Distribution): number {
  if (typeof delay === "number") return delay;
  if (delay.kind !== "lognormal") return delay.min ?? 0;
  // The bound that draws of 32 bits set, less a margin for rounding.
  return delay.median === 0 ? 0 : 0.999 * delay.median * (delay.median / longestDelay(delay));
}

/** A time that about nine messages in ten stay under. */
export function longDelay(delay: number | Distribution): number {
  if (typeof delay === "number") return delay;
  if (delay.kind === "uniform") return delay.max;
  if (delay.kind === "exponential") return (delay.min ?? 0) + delay.mean * Math.LN10;
  return delay.median * Math.exp(1.28 * delay.sigma);
}

/** No delay is longer, since draws have 32 bits. */
export function longestDelay(delay: number | Distribution): number {
  if (typeof delay === "number" || delay.kind === "uniform") return longDelay(delay);
  const exponential = 32 * Math.LN2;
  if (delay.kind === "exponential") return (delay.min ?? 0) + delay.mean * exponential;
  return delay.median * Math.exp(delay.sigma * Math.sqrt(2 * exponential));
}
