/** Which event in an `EventQueue` stands for each pending timer. An event that is not listed was replaced or cleared. */
export class TimerTable {
  pending = 0;
  private readonly slots = new Map<number, Map<string, number>>();

  set(id: number, timer: string, slot: number): void {
    const own = this.slots.get(id) ?? new Map<string, number>();
    if (own.size === 0) this.slots.set(id, own);
    this.pending -= own.size;
    this.pending += own.set(timer, slot).size;
  }

  isLive(id: number, timer: string, slot: number): boolean {
    return this.slots.get(id)?.get(timer) === slot;
  }

  clear(id: number, timer: string): void {
    if (this.slots.get(id)?.delete(timer)) this.pending--;
  }

  /** For an event that is due: whether it fires. */
  take(id: number, timer: string, slot: number): boolean {
    const live = this.isLive(id, timer, slot);
    if (live) this.clear(id, timer);
    return live;
  }

  clearAll(id: number): void {
    this.pending -= this.slots.get(id)?.size ?? 0;
    this.slots.delete(id);
  }
}
