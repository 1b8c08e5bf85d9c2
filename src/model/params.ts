import { usage } from "../errors.js";
import { strictCopy } from "./slip.js";

export interface GraphSize {
  readonly nodes: number;
  readonly edges: number;
  readonly maxDegree: number;
}

type Sized = number | ((graph: GraphSize) => number);

/** A number (an integer unless `real`), a switch, or one of several words. */
export type ParamSpec =
  | { readonly default: Sized; readonly min?: Sized; readonly max?: Sized; readonly real?: boolean }
  | { readonly default: boolean }
  | { readonly default: string; readonly choices: readonly string[] };

export const PARAM_KEYS = "default min max real choices";

export type ParamSpecs = Readonly<Record<string, ParamSpec>>;
export type ParamValue = number | boolean | string;
export type ParamValues = Readonly<Record<string, ParamValue>>;

/**
 * Parameters as an author writes them. TypeScript infers nothing from an object that holds unannotated functions, so
 * the names and the plain values are inferred apart.
 */
export type DeclaredParams<Name extends string, Values> = Readonly<Record<Name, ParamSpec>> & {
  readonly [Key in keyof Values]: {
    readonly default: Values[Key] | ((graph: GraphSize) => number);
    readonly choices?: readonly Values[Key][];
  };
};

type ValueOf<Value> = [Value] extends [string] ? Value : [Value] extends [boolean] ? boolean : number;

export type ParamsOf<Name extends string, Values> = {
  readonly [Key in Name]: Key extends keyof Values ? ValueOf<Values[Key]> : number;
};

/** Fills in defaults and checks each value. Values may be text, as the command line gives them. */
export function resolveParams(owner: string, specs: ParamSpecs, given: ParamValues, size: GraphSize): ParamValues {
  for (const name of Object.keys(given)) {
    if (Object.hasOwn(specs, name)) continue;
    const known = Object.keys(specs).join(", ") || "none";
    usage(`${owner} has no parameter ${name} (it has: ${known})`);
  }
  const values: Record<string, ParamValue> = {};
  for (const [name, spec] of Object.entries(specs))
    values[name] = resolve(`${owner}: ${name}`, spec, given[name], size);
  return values;
}

function resolve(label: string, spec: ParamSpec, given: ParamValue | undefined, size: GraphSize): ParamValue {
  const sized = (bound: Sized): number => (typeof bound === "function" ? bound(size) : bound);
  const text = String(given ?? (typeof spec.default === "function" ? spec.default(size) : spec.default));
  const refuse = (wanted: string): never => {
    usage(`${label} must be ${wanted}, not ${text || "empty"}`);
  };
  if ("choices" in spec) return spec.choices.includes(text) ? text : refuse(`one of ${spec.choices.join(", ")}`);
  if (typeof spec.default === "boolean") return text === "true" || (text === "false" ? false : refuse("true or false"));

  const { min = -Infinity, max = Infinity, real } = spec as Extract<ParamSpec, { default: Sized }>;
  const here = (bound: Sized): string => (typeof bound === "function" ? ` on a graph of ${size.nodes} nodes` : "");
  const value = text.trim() === "" ? Number.NaN : Number(text);
  if (!(real ? Number.isFinite(value) : Number.isInteger(value))) refuse(real ? "a number" : "an integer");
  if (value < sized(min)) refuse(`at least ${sized(min)}${here(min)}`);
  if (value > sized(max)) refuse(`at most ${sized(max)}${here(max)}`);
  return value;
}

const strict = new WeakMap<ParamValues, ParamValues>();

/** Parameters as a definition's code should see them: read-only, and with no answer for a misspelt name. */
export function strictParams(params: ParamValues): ParamValues {
  const known = strict.get(params);
  if (known) return known;
  const copy = Object.freeze(strictCopy("params", params));
  strict.set(params, copy);
  return copy;
}
