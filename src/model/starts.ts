// States made from the fields' bounds alone.
import { degreeOf } from "../graph/graph.js";
import { mix, seedKey, unitOf } from "../random.js";
import { cellCount, firstCell } from "./cells.js";
import { REAL_STEPS } from "./domains.js";
import { cellOf, type Domains, domainAt, highOf, lengthOf, lowOf, NO_PORT, putNumber, putReal } from "./fields.js";
import type { Setup } from "./setup.js";

/** Whether some cells within their bounds are not yet a state. */
export function needsFinishing({ fields }: Domains): boolean {
  return fields.some(({ kind, shape }) => kind === "real" || shape === "list");
}

/** Makes a node's state of any cells within their bounds: it works out the reals, and clears what lists do not use. */
export function finishSlot(domains: Domains, state: Int32Array, slot: number): void {
  const at = firstCell(domains, slot);
  const degree = degreeOf(domains.layout, slot);
  for (const field of domains.fields) {
    const length = lengthOf(field, degree, state, at);
    if (field.shape === "list")
      state.fill(0, at + cellOf(domains, field, length), at + cellOf(domains, field, field.maxLength));
    for (let nth = 0; field.kind === "real" && nth < length; nth++) {
      const cell = at + cellOf(domains, field, nth);
      const [low, high, share] = [
        lowOf(domains, field, degree),
        highOf(domains, field, degree),
        state[cell] / REAL_STEPS,
      ];
      putReal(state, cell, Math.max(low, Math.min(high, low * (1 - share) + high * share)));
    }
  }
}

/** Draws a slot's values uniformly from their domains. The draw depends on the key and the node, not on the layout. */
export function randomizeSlot(domains: Domains, state: Int32Array, slot: number, key: number): void {
  drawCells(domains, state, slot, key);
  finishSlot(domains, state, slot);
}

function drawCells(domains: Domains, state: Int32Array, slot: number, key: number): void {
  const { layout, lows, highs } = domains;
  const at = firstCell(domains, slot);
  const degree = degreeOf(layout, slot);
  const nodeKey = mix(key, layout.order[slot]);
  for (let cell = 0, count = cellCount(domains, slot); cell < count; cell++) {
    const domain = domainAt(domains, degree, cell);
    state[at + cell] = lows[domain] + Math.floor(unitOf(mix(nodeKey, cell)) * (highs[domain] - lows[domain] + 1));
  }
}

/** `drawCells` for one cell of every slot, where all have as many. */
function drawColumn({ layout, lows, highs, width }: Domains, state: Int32Array, cell: number, key: number): void {
  const { nodes, offsets, order } = layout;
  for (let slot = 0; slot < nodes; slot++) {
    const domain = (offsets[slot + 1] - offsets[slot]) * width + cell;
    const share = unitOf(mix(mix(key, order[slot]), cell));
    state[slot * width + cell] = lows[domain] + Math.floor(share * (highs[domain] - lows[domain] + 1));
  }
}

/** Makes a slot's pointers null, its lists empty, and its other values as near to 0 as their domains allow. */
export function zeroSlot(domains: Domains, state: Int32Array, slot: number): void {
  const at = firstCell(domains, slot);
  const degree = degreeOf(domains.layout, slot);
  for (let cell = cellCount(domains, slot) - 1; cell >= 0; cell--) state[at + cell] = 0;
  for (const field of domains.fields) {
    const near = Math.min(Math.max(0, lowOf(domains, field, degree)), highOf(domains, field, degree));
    for (let nth = lengthOf(field, degree, state, at) - 1; nth >= 0; nth--)
      putNumber(field, state, at + cellOf(domains, field, nth), field.kind === "pointer" ? NO_PORT : near);
  }
}

export function fillStart(setup: Setup, state: Int32Array, kind: "random" | "zero"): void {
  const key = seedKey(setup.seed, "start");
  if (kind === "random" && setup.portWidth === 0 && !needsFinishing(setup)) {
    for (let cell = 0; cell < setup.width; cell++) drawColumn(setup, state, cell, key);
    return;
  }
  const fill = kind === "zero" ? zeroSlot : needsFinishing(setup) ? randomizeSlot : drawCells;
  for (let slot = 0; slot < setup.layout.nodes; slot++) fill(setup, state, slot, key);
}
