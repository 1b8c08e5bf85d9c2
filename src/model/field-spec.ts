// Fields as an author declares them, and the types that follow from that.
import { strayKeyOf } from "../known-options.js";
import type { PerPort } from "./node-view.js";
import type { GraphSize } from "./params.js";

/** What a field's bounds may depend on. */
export interface BoundContext<Params, Constant extends string> extends GraphSize {
  readonly params: Params;
  /** The degree of the node that holds the field. */
  readonly degree: number;
  /** Each constant's largest value in the graph. */
  readonly largest: Readonly<Record<Constant, number>>;
}

export type Bound<Params, Constant extends string> = number | ((context: BoundContext<Params, Constant>) => number);

/** A number between inclusive bounds. */
export interface NumberSpec<Params, Constant extends string> {
  /** Default: 0. */
  readonly min?: Bound<Params, Constant>;
  readonly max: Bound<Params, Constant>;
  /** Allow fractions. */
  readonly real?: boolean;
  /** An integer's start value past `max` is taken modulo the size of the domain instead of being refused. */
  readonly wrap?: boolean;
}

/** A pointer is one of the node's ports, or null. */
export type ValueSpec<Params, Constant extends string> =
  NumberSpec<Params, Constant> | "boolean" | "pointer" | { readonly choices: readonly (string | number)[] };

/** One value, a list of up to `maxLength` values, or one value for each port. */
export type FieldSpec<Params = unknown, Constant extends string = string> =
  | ValueSpec<Params, Constant>
  | { readonly list: ValueSpec<Params, Constant>; readonly maxLength: Bound<Params, Constant> }
  | { readonly perPort: ValueSpec<Params, Constant> };

type ValueOf<Spec> = Spec extends "boolean"
  ? boolean
  : Spec extends "pointer"
    ? number | null
    : Spec extends { readonly choices: readonly (infer Choice)[] }
      ? Choice
      : number;

type FieldOf<Spec> = Spec extends { readonly list: infer Each }
  ? ValueOf<Each>[]
  : Spec extends { readonly perPort: infer Each }
    ? PerPort<ValueOf<Each>>
    : ValueOf<Spec>;

/** TypeScript first checks a definition knowing only the names. `never` lets any helper pass until it knows the rest. */
export type StateOf<Name extends string, Specs> = {
  [Key in Name]: Key extends keyof Specs ? FieldOf<Specs[Key]> : never;
};

export type Shape = "one" | "list" | "ports";

export function takeApart(spec: FieldSpec): [shape: Shape, each: ValueSpec<unknown, string>] {
  if (typeof spec !== "object" || spec === null) return ["one", spec];
  return "list" in spec ? ["list", spec.list] : "perPort" in spec ? ["ports", spec.perPort] : ["one", spec];
}

/** Says what is wrong with a field's declaration, if anything. */
export function fieldProblem(name: string, spec: FieldSpec): string | undefined {
  const [shape, each] = takeApart(spec);
  const stray = (part: unknown, keys: string): string | undefined => strayKeyOf("field", { [name]: part }, keys);
  if (shape === "list" && Object(spec).maxLength === undefined) return `the list ${name} needs a maxLength`;
  const outer = shape === "one" ? undefined : stray(spec, shape === "list" ? "list maxLength" : "perPort");
  if (outer || each === "pointer" || each === "boolean") return outer;
  const { choices, max, real, wrap } = Object(each);
  if (takeApart(each)[0] !== "one") return `the field ${name} must hold single values, not lists`;
  if (choices !== undefined) {
    const plain = Array.isArray(choices) && choices.every((one) => typeof one === "string" || Number.isFinite(one));
    const distinct = plain && choices.length > 0 && new Set(choices.map(String)).size === choices.length;
    return distinct ? stray(each, "choices") : `the choices of ${name} must be a list of different words or numbers`;
  }
  if (max === undefined) return `the field ${name} needs a max or choices, or to be "boolean" or "pointer"`;
  return real && wrap ? `the real field ${name} cannot wrap` : stray(each, "min max real wrap");
}
