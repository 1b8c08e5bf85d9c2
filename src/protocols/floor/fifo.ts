/** A queue as plain data. `Array.shift` takes linear time on the long queue of a star's hub. */
export interface Fifo<Item> {
  /** The next item is the last of `front`; the newest is the last of `back`. */
  front: Item[];
  back: Item[];
}

export function emptyFifo<Item>(): Fifo<Item> {
  return { front: [], back: [] };
}

export function isEmpty({ front, back }: Fifo<unknown>): boolean {
  return front.length + back.length === 0;
}

export function enqueue<Item>(queue: Fifo<Item>, item: Item): void {
  queue.back.push(item);
}

export function dequeue<Item>(queue: Fifo<Item>): Item | undefined {
  const { front, back } = queue;
  if (front.length === 0) {
    queue.front = back.reverse();
    queue.back = front;
  }
  return queue.front.pop();
}
