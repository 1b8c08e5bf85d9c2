/** A message in flight, a timer that is set, an actor that has yet to start, or a link reset that is owed. */
export interface Pending {
  readonly kind: "message" | "timer" | "start" | "reset";
  /** The actor that will handle it. */
  readonly node: number;
  /** The sender; for a timer its own actor, for a start the parent, and for a reset the peer. */
  readonly from: number;
  /** Its place among the messages, timers and spawns of `from`. */
  readonly number: number;
  /** The message, or the timer's name. */
  readonly payload: unknown;
  /** The virtual time at which it comes, if nothing holds it up. */
  readonly due: number;
  /** Whether it can happen now. */
  readonly ready: boolean;
}

/** Hears each time that something becomes ready. It stops being so without notice. */
export type OnReady = (pending: Pending) => void;

export class Entry implements Pending {
  /** Its index among those that are ready, or -1. */
  place = -1;
  /** For a message: its sender's incarnation. */
  incarnation = 0;
  /** For a message that was duplicated: another copy in flight. The copies form a chain. */
  copy: Entry | undefined = undefined;

  constructor(
    readonly kind: Pending["kind"],
    readonly node: number,
    readonly from: number,
    readonly number: number,
    readonly payload: unknown,
    readonly due: number,
  ) {}

  get ready(): boolean {
    return this.place >= 0;
  }
}

/** The order of events in virtual time: by time, then by sender, then by the sender's numbering. */
export function compareDue(one: Pending, other: Pending): number {
  return one.due - other.due || one.from - other.from || one.number - other.number || one.node - other.node;
}

/** The entries that can happen now, in no particular order. */
export class ReadyList {
  readonly entries: Entry[] = [];
  onReady: OnReady | undefined = undefined;

  set(entry: Entry, ready: boolean): void {
    const { entries } = this;
    if (ready === entry.ready) return;
    if (ready) {
      entry.place = entries.push(entry) - 1;
      this.onReady?.(entry);
      return;
    }
    const last = entries.pop() as Entry;
    if (last !== entry) {
      entries[entry.place] = last;
      last.place = entry.place;
    }
    entry.place = -1;
  }
}
