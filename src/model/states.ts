import { degreeOf } from "../graph/graph.js";
import { portTo } from "../graph/layout.js";
import { nodeName } from "../graph/names.js";
import { mix, seedKey, unitOf } from "../random.js";
import type { Protocol } from "./protocol.js";
import { NO_PORT, type Setup } from "./setup.js";

/** A node's fields as users see them: a pointer is a neighbour's name, or null. */
export type NamedState = Record<string, number | string | null>;

export function slotName({ graph, layout }: Setup, slot: number): string {
  return nodeName(graph, layout.order[slot]);
}

export function portName(setup: Setup, slot: number, port: number | null): string | null {
  const { offsets, targets } = setup.layout;
  return port === null || port === NO_PORT ? null : slotName(setup, targets[offsets[slot] + port]);
}

/** Names the fields that start at `values[at]`. */
export function nameState(
  protocol: Pick<Protocol, "fields">,
  setup: Setup,
  slot: number,
  values: ArrayLike<number>,
  at: number = slot * setup.width,
): NamedState {
  const named: NamedState = {};
  let field = at;
  for (const name in protocol.fields) {
    const value = values[field++];
    named[name] = protocol.fields[name] === "pointer" ? portName(setup, slot, value) : value;
  }
  return named;
}

/**
 * The reverse of `nameState`, taking numbers or their text. Returns what is wrong, if anything.
 * `indexOf` finds a node by name, as `nodeLookup` does.
 */
export function storeState(
  protocol: Protocol,
  setup: Setup,
  indexOf: (name: string) => number,
  slot: number,
  named: Readonly<Record<string, unknown>>,
  into: Int32Array,
  at: number = slot * setup.width,
): string | undefined {
  const { layout, lows, highs, width } = setup;
  let field = 0;
  for (const name in protocol.fields) {
    const spec = protocol.fields[name];
    const given = named[name];
    if (given === undefined) return `${name} is missing`;
    if (spec === "pointer") {
      const target = given === null ? -1 : indexOf(String(given));
      const port = target < 0 ? NO_PORT : portTo(layout, slot, layout.slots[target]);
      if (port === NO_PORT && given !== null && given !== "") return `${name} must name a neighbour, not ${given}`;
      into[at + field++] = port;
      continue;
    }
    const domain = degreeOf(layout, slot) * width + field;
    const low = lows[domain];
    const high = highs[domain];
    const value = typeof given === "string" && /^\s*[-+]?\d+(\.0{0,2})?\s*$/.test(given) ? Number(given) : given;
    if (typeof value !== "number" || !Number.isSafeInteger(value) || value < low || (value > high && !spec.wrap)) {
      const range = spec.wrap ? `of at least ${low}` : `from ${low} to ${high}`;
      return `${name} must be an integer ${range}, not ${given === "" ? "empty" : given}`;
    }
    into[at + field++] = low + ((value - low) % (high - low + 1));
  }
  return undefined;
}

/** Draws a slot's fields uniformly from their domains. The draw depends on the key and the node, not on the layout. */
export function randomizeSlot(
  { layout, lows, highs, width }: Setup,
  state: Int32Array,
  slot: number,
  key: number,
): void {
  const domain = degreeOf(layout, slot) * width;
  const nodeKey = mix(key, layout.order[slot]);
  for (let field = 0; field < width; field++) {
    const size = highs[domain + field] - lows[domain + field] + 1;
    state[slot * width + field] = lows[domain + field] + Math.floor(unitOf(mix(nodeKey, field)) * size);
  }
}

/** Sets a slot's pointers to null, and its integers as near to 0 as their domains allow. */
export function zeroSlot(
  protocol: Protocol,
  { layout, lows, highs, width }: Setup,
  state: Int32Array,
  slot: number,
): void {
  let domain = degreeOf(layout, slot) * width;
  let at = slot * width;
  for (const name in protocol.fields) {
    state[at++] = protocol.fields[name] === "pointer" ? NO_PORT : Math.min(Math.max(0, lows[domain]), highs[domain]);
    domain++;
  }
}

export function fillStart(protocol: Protocol, setup: Setup, state: Int32Array, kind: "random" | "zero"): void {
  const key = seedKey(setup.seed, "start");
  for (let slot = 0; slot < setup.layout.nodes; slot++) {
    if (kind === "random") randomizeSlot(setup, state, slot, key);
    else zeroSlot(protocol, setup, state, slot);
  }
}
