import type { Figure3Row } from "./figure3.js";
import type { FloorResult } from "./measure.js";
import type { FloorOptions } from "./options.js";

export { controllerOf, type FloorGrant, type FloorInput, type FloorTypes } from "../../protocols/floor/algorithm.js";
export { defineFloorAlgorithm } from "../../protocols/floor/client.js";
export type { FloorAlgorithm, FloorFaults, FloorLoad } from "./options.js";
export type { Figure3Row, FloorOptions, FloorResult };

/** Runs a floor-control algorithm on a tree under a load, checks it from outside, and reports what it cost. */
export async function measureFloor(options: FloorOptions): Promise<FloorResult> {
  (await import("./options.js")).checkFloorNames(options);
  return (await import("./measure.js")).measureFloor(options);
}

/** The ACP paper's Figure 3 as its formulas give it, beside what is measured. */
export async function figure3(): Promise<Figure3Row[]> {
  return (await import("./figure3.js")).figure3();
}
