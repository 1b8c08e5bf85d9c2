// Makes one protocol of two, so that every tool takes a composition as it takes any other.
import type { Choices } from "./choices.js";
import { noteTexts, textsOf } from "./copies.js";
import { type Field, isByPort, layOutFields, sameValue } from "./fields.js";
import {
  createLayer,
  type Layer,
  LayerSystem,
  type Members,
  nextFor,
  type Restricted,
  restrictedClass,
  type View,
  widen,
} from "./layer-view.js";
import { ruleIndex } from "./move-checks.js";
import type { System } from "./node-view.js";
import type { Protocol } from "./protocol.js";
import { kindOf, Slip, shareOf, slip } from "./slip.js";
import { hasProperty, holds } from "./system.js";

export type EdgeTest = (node: unknown, port: number) => unknown;
type Move = (node: View, next: Members) => string | undefined;

/** A composition needs the most that either layer does. */
const FAIRNESS = ["strong", "weak"] as const;
const UNLINK = "unlink";
const DEMANDS = ["any", "connected"];

function portsOf(node: View, edges: EdgeTest | undefined): number[] {
  const ports: number[] = [];
  for (let port = 0; port < node.degree; port++) {
    const selected = edges ? edges(node, port) : true;
    if (typeof selected !== "boolean") throw new Slip(`edges must return true or false, not ${kindOf(selected)}`);
    if (selected) ports.push(port);
  }
  return ports;
}

/** Whether a pointer leads along an edge that is not selected. The node reads it as null, but its neighbours cannot. */
function isDangling(pointers: readonly Field[], node: View, seen: Restricted): boolean {
  const valuesIn = (view: View, { name, shape }: Field): unknown[] =>
    view === node && shape === "ports"
      ? Array.from({ length: seen.degree }, (_, port) => (node[name] as unknown[])[seen.$port(port)])
      : [view[name]].flat();
  const countIn = (view: View, field: Field): number => valuesIn(view, field).filter((port) => port !== null).length;
  return pointers.some((field) => countIn(node, field) !== countIn(seen, field));
}

function pointersOf({ fields }: Protocol): Field[] {
  return layOutFields(fields).fields.filter(({ kind }) => kind === "pointer");
}

/** The upper layer's move, in the node's own numbering of its ports. Any move clears the pointers that dangle. */
function moveOnEdges({ protocol, view }: Layer): Move {
  const { fields } = layOutFields(protocol.fields);
  const pointers = pointersOf(protocol);
  if (!fields.some(isByPort)) return (node, next) => protocol.move(view(node), next);
  return (node, next) => {
    const seen = view(node);
    const own = nextFor(protocol, seen);
    const rule = protocol.move(seen, own);
    if (rule === undefined && fields.some(({ name }) => !sameValue(own[name], seen[name]))) slip("noRule");
    if (rule === undefined && !isDangling(pointers, node, seen)) return undefined;
    for (const field of fields) widen(field, own[field.name], seen, next);
    return rule ?? UNLINK;
  };
}

/**
 * A base that falls silent goes first at each node. One that never does would then starve the upper layer, so there
 * both move at once, which is Dolev's fair composition.
 */
function joinedMove(base: Protocol, top: Protocol, above: Move, baseRules: readonly string[]): Move {
  const below = Object.keys(base.fields);
  const moveTop = (node: View, next: Members): string | undefined => {
    const rule = above(node, next);
    if (rule === undefined) return rule;
    ruleIndex(top, rule);
    const written = below.find((name) => !sameValue(next[name], node[name]));
    if (written) throw new Slip(`${written} belongs to ${base.name}, so ${top.name} may only read it`);
    return rule;
  };
  const moveBase = (node: View, next: Members): string | undefined => {
    const rule = base.move(node, next);
    return rule === undefined ? rule : baseRules[ruleIndex(base, rule)];
  };
  if (base.silent) return (node, next) => moveBase(node, next) ?? moveTop(node, next);
  return (node, next) => {
    const rule = moveTop(node, next);
    const lower = moveBase(node, next);
    return rule ?? lower;
  };
}

/** Says why two checked protocols cannot be composed, if they cannot. */
export function clashOf(base: Protocol, top: Protocol, edges: EdgeTest | undefined): string | undefined {
  const taken = Object.keys({ ...base.fields, ...base.pointers });
  const name = Object.keys({ ...top.fields, ...top.pointers }).find((each) => taken.includes(each));
  if (name) return `its base ${base.name} has a field or pointer called ${name} too: rename one`;
  const shapes = new Set([base.topology, top.topology].filter((topology) => !DEMANDS.includes(topology)));
  return !edges && shapes.size > 1 ? `it needs a ${top.topology}, and its base a ${base.topology}` : undefined;
}

/** `top` runs over `base`, reads its fields and, given `edges`, sees only the ports that pass. */
export function compose(base: Protocol, top: Protocol, edges: EdgeTest | undefined): Protocol {
  const fields = { ...base.fields, ...top.fields };
  const nodeConstants = { ...base.nodeConstants, ...top.nodeConstants };
  const Bound = restrictedClass(fields, Object.keys(nodeConstants));
  const layerOf = (protocol: Protocol, test: EdgeTest | undefined): Layer =>
    createLayer(protocol, (node: View, choices?: Choices): Restricted => new Bound(node, portsOf(node, test), choices));
  const layers = [layerOf(base, undefined), layerOf(top, edges)];
  const pointers = edges ? pointersOf(top) : [];
  const topRules = [...new Set([...top.rules, ...(pointers.length > 0 ? [UNLINK] : [])])];
  const isLinked = (node: unknown): boolean => !isDangling(pointers, node as View, layers[1].view(node as View));
  const baseRules = base.rules.map((rule) => (topRules.includes(rule) ? `${base.name}.${rule}` : rule));

  type Reading<Seen, Value> = (seen: Seen) => Value;
  const ofSystem = <Value>(
    key: "outputs" | "metrics" | "invariants",
  ): Record<string, Reading<System<unknown>, Value>> =>
    joined(layers, key, (read, layer) => (system) => read(new LayerSystem(system, layer)));
  const ofNode = <Value>(key: "pointers" | "marks"): Record<string, Reading<unknown, Value>> =>
    joined(layers, key, (read, layer) => (node) => {
      const view = layer.view(node as View);
      const answer = read(view);
      return (typeof answer === "number" && answer >= 0 ? view.$port(answer) : answer) as Value;
    });
  // The invariants are asked by their names, and not again with the property.
  const conditions = layers.map(({ protocol }) => ({ ...protocol, invariants: {} }));
  const both =
    (condition: "legitimate" | "property" | "mayStart") =>
    (system: System<unknown>): boolean =>
      layers.every((layer, at) => holds(conditions[at], condition, new LayerSystem(system, layer)));
  const potential = (node: unknown): number =>
    shareOf("potential", base.potential?.(node)) + shareOf("potential", top.potential?.(layers[1].view(node as View)));
  const looser = edges || DEMANDS.indexOf(top.topology) === 0 || !DEMANDS.includes(base.topology);

  const composed: Protocol = {
    kind: "protocol",
    name: top.name,
    topology: looser ? base.topology : top.topology,
    minNodes: Math.max(base.minNodes, top.minNodes),
    refuse: (size) => base.refuse?.(size) ?? (edges ? undefined : top.refuse?.(size)),
    exclusive: base.exclusive || top.exclusive,
    silent: base.silent && top.silent,
    randomized: base.randomized || top.randomized,
    chooses: base.chooses || top.chooses,
    policy: top.policy === "fifo" ? base.policy : top.policy,
    fairness: FAIRNESS.find((each) => each === base.fairness || each === top.fairness) ?? "none",
    params: { ...base.params, ...top.params },
    nodeConstants,
    edgeConstants: { ...base.edgeConstants, ...top.edgeConstants },
    fields,
    rules: [...baseRules, ...topRules],
    move: joinedMove(
      base,
      { ...top, rules: topRules },
      edges ? moveOnEdges(layers[1]) : top.move,
      baseRules,
    ) as Protocol["move"],
    legitimate: (system) => both("legitimate")(system) && (pointers.length === 0 || system.every(isLinked)),
    ...((hasProperty(base) || hasProperty(top)) && { property: both("property") }),
    ...((base.mayStart || top.mayStart) && { mayStart: both("mayStart") }),
    ...((base.potential || top.potential) && { potential }),
    invariants: ofSystem("invariants"),
    metrics: ofSystem("metrics"),
    outputs: ofSystem("outputs"),
    pointers: ofNode("pointers"),
    marks: ofNode("marks"),
  };
  noteTexts(composed, [...textsOf(base), ...textsOf(top), String(edges)]);
  return composed;
}

/** The named functions of both layers, each wrapped for its own. The upper one's replace those of the same name. */
function joined<Seen, Value>(
  layers: readonly Layer[],
  key: "outputs" | "metrics" | "invariants" | "pointers" | "marks",
  wrap: (read: (seen: unknown) => Value, layer: Layer) => (seen: Seen) => Value,
): Record<string, (seen: Seen) => Value> {
  const readings: Record<string, (seen: Seen) => Value> = {};
  for (const layer of layers) {
    for (const [name, read] of Object.entries(layer.protocol[key])) {
      // An invariant must not be lost, so the base's stays under a longer name.
      if (key === "invariants" && name in readings) readings[`${layers[0].protocol.name}.${name}`] = readings[name];
      readings[name] = wrap(read as (seen: unknown) => Value, layer);
    }
  }
  return readings;
}
