/** No event has this slot. */
const UNSET = 0;
/** An actor with no more names than this keeps them all: deleting from a map and adding again makes it reallocate. */
const KEPT_NAMES = 8;

/** Which event in an `EventQueue` stands for each pending timer. An event that is not listed was replaced or cleared. */
export class TimerTable {
  pending = 0;
  private readonly slots = new Map<number, Map<string, number>>();

  set(id: number, timer: string, slot: number): void {
    const own = this.slots.get(id);
    if (!own?.get(timer)) this.pending++;
    if (own) own.set(timer, slot);
    else this.slots.set(id, new Map<string, number>().set(timer, slot));
  }

  isLive(id: number, timer: string, slot: number): boolean {
    return this.slots.get(id)?.get(timer) === slot;
  }

  clear(id: number, timer: string): void {
    const own = this.slots.get(id);
    if (!own?.get(timer)) return;
    this.pending--;
    if (own.size > KEPT_NAMES) own.delete(timer);
    else own.set(timer, UNSET);
  }

  /** For an event that is due: whether it fires. */
  take(id: number, timer: string, slot: number): boolean {
    const live = this.isLive(id, timer, slot);
    if (live) this.clear(id, timer);
    return live;
  }

  clearAll(id: number): void {
    for (const slot of this.slots.get(id)?.values() ?? []) if (slot !== UNSET) this.pending--;
    this.slots.delete(id);
  }
}
