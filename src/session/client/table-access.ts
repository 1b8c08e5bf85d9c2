import { FenceCounters } from "../fence-counters.js";
import type { TablePass } from "../messages.js";
import { NameTable } from "../name-table.js";

/** A member's way into its session's name table. */
export interface TableAccess {
  readonly names: NameTable;
  readonly fences: FenceCounters;
  readonly tenant: number;
}

export function tableAccess({ names, fences, fenceFloor, tenant }: TablePass): TableAccess {
  return { names: new NameTable(names), fences: new FenceCounters(fences, fenceFloor), tenant };
}
