// The service thread's side of an embedded session's name table.
import type { Cell } from "../cell.js";
import { FenceCounters, type FenceMemory, fenceMemory } from "../fence-counters.js";
import type { TablePass, ToMember } from "../messages.js";
import { NameTable, type TableMemory, type Tenancy, tableMemory } from "../name-table.js";

/** With 32 slots in each, enough for 100,000 names at once. One that finds no slot is served by a visit. */
const BUCKETS = 4096;

export interface Tenant {
  readonly id: number;
  readonly fenceFloor: number;
  tell(message: ToMember): void;
}

function addTo<Key, Value>(sets: Map<Key, Set<Value>>, key: Key, value: Value): () => void {
  const set = sets.get(key) ?? new Set();
  sets.set(key, set.add(value));
  return (): void => {
    if (set.delete(value) && set.size === 0) sets.delete(key);
  };
}

export class TableKeeper {
  readonly names: NameTable;
  /** By their numbers in the table, which start at 1 and are used again. */
  private readonly tenants: (Tenant | undefined)[] = [undefined];
  /** What to do when each slot is vacated. */
  private readonly awaited = new Map<number, Set<() => void>>();
  /** Each name's shared visits, which must agree on a fence. */
  private readonly readers = new Map<string, Set<{ readonly cell: Cell; readonly fence: number }>>();

  constructor(
    /** The wall clock when the session opened, in microseconds. */
    private readonly firstFence: number,
    private readonly memory: TableMemory = tableMemory(BUCKETS),
    private readonly fences: FenceMemory = fenceMemory(BUCKETS),
  ) {
    this.names = new NameTable(memory);
  }

  enrol(member: Tenant): TablePass {
    const vacant = this.tenants.indexOf(undefined, 1);
    const tenant = vacant < 0 ? this.tenants.length : vacant;
    this.tenants[tenant] = member;
    this.fencesOf(member).startClock();
    return { names: this.memory, fences: this.fences, fenceFloor: this.floorOf(member), tenant };
  }

  /** Its thread may have died between vacating a slot and saying so, so all who wait look again. */
  discharge(member: Tenant): void {
    const tenant = this.tenants.indexOf(member);
    if (tenant < 0) return;
    this.names.vacateAll(tenant);
    this.tenants[tenant] = undefined;
    for (const slot of [...this.awaited.keys()]) this.onVacated(slot);
  }

  memberOf({ tenant }: Tenancy): Tenant {
    return this.tenants[tenant] as Tenant;
  }

  fencesOf(member: Tenant): FenceCounters {
    return new FenceCounters(this.fences, this.floorOf(member));
  }

  /** Calls back whenever the slot may be free, until the function that it returns is called. */
  watch(slot: number, retry: () => void): () => void {
    return addTo(this.awaited, slot, retry);
  }

  onVacated(slot: number): void {
    for (const retry of [...(this.awaited.get(slot) ?? [])]) retry();
  }

  /** The fence of the readers that hold a name by a visit. One that is still counted has kept every writer out. */
  readersFence(name: string): number | undefined {
    for (const { cell, fence } of this.readers.get(name) ?? []) if (cell.counted) return fence;
    return undefined;
  }

  /** Returns a function that takes the reader out again. */
  addReader(name: string, cell: Cell, fence: number): () => void {
    return addTo(this.readers, name, { cell, fence });
  }

  private floorOf({ fenceFloor }: Tenant): number {
    return Math.max(this.firstFence, fenceFloor);
  }
}
