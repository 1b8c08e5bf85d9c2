/** By the id of an actor here, and then of one in the other process. */
type Pairs = Map<number, Map<number, number>>;

function rowOf(pairs: Pairs, own: number): Map<number, number> {
  return pairs.get(own) ?? (pairs.set(own, new Map()).get(own) as Map<number, number>);
}

function remove(pairs: Pairs, own: number, other: number): void {
  const row = pairs.get(own);
  if (row?.delete(other) && row.size === 0) pairs.delete(own);
}

/** Which actors have had to do with which of one other process's, and so are owed a reset when its link has one. */
export class Contacts {
  /** The number on the link of the last message that each sent, or 0. */
  private readonly known: Pairs = new Map();
  /** How many resets each has yet to handle. Until it has, what it sends is meant for the link that has gone. */
  private readonly stale: Pairs = new Map();

  /** Returns whether the message is to go. */
  noteSent(own: number, other: number, number: number): boolean {
    if (this.stale.size > 0 && this.stale.get(own)?.has(other)) return false;
    rowOf(this.known, own).set(other, number);
    return true;
  }

  note(own: number, other: number): void {
    const row = rowOf(this.known, own);
    if (!row.has(other)) row.set(other, 0);
  }

  /** Calls `tell` for each pair, and starts afresh. */
  reset(tell: (own: number, other: number) => void): void {
    for (const [own, row] of this.known) {
      const stale = rowOf(this.stale, own);
      for (const other of row.keys()) {
        stale.set(other, (stale.get(other) ?? 0) + 1);
        tell(own, other);
      }
    }
    this.known.clear();
  }

  noteResetHandled(own: number, other: number): void {
    const left = (this.stale.get(own)?.get(other) ?? 1) - 1;
    if (left > 0) rowOf(this.stale, own).set(other, left);
    else remove(this.stale, own, other);
  }

  /** Forgets an actor that has stopped, and returns those that knew it. */
  forgetOwn(own: number): Iterable<number> {
    const row = this.known.get(own);
    this.known.delete(own);
    return row?.keys() ?? [];
  }

  /** The other has stopped. A message sent after the first `heard` may still be lost, and then the pair stays. */
  forgetOther(own: number, other: number, heard: number): void {
    if ((this.known.get(own)?.get(other) ?? 0) <= heard) remove(this.known, own, other);
  }
}
