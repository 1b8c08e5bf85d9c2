// The baselines: one thread, one heap in typed arrays, and the model inline. They keep no order among equal times, and
// draw from one stream.
import type { Graph } from "coppice";
import type { Sample } from "../support/compare.js";

/** Four-way, and with the earliest event replaced in one pass, which are each faster than a binary heap's pop and push. */
class Heap {
  size = 0;
  readonly times: Float64Array;
  readonly items: Int32Array;

  constructor(capacity: number) {
    this.times = new Float64Array(capacity);
    this.items = new Int32Array(capacity);
  }

  push(time: number, item: number): void {
    const { times, items } = this;
    let at = this.size++;
    for (let parent = (at - 1) >> 2; at > 0 && times[parent] > time; at = parent, parent = (at - 1) >> 2) {
      times[at] = times[parent];
      items[at] = items[parent];
    }
    times[at] = time;
    items[at] = item;
  }

  replaceFirst(time: number, item: number): void {
    const { times, items, size } = this;
    let at = 0;
    for (let first = 1; first < size; first = 4 * at + 1) {
      let least = first;
      if (first + 3 < size) {
        const left = first + Number(times[first + 1] < times[first]);
        const right = first + 2 + Number(times[first + 3] < times[first + 2]);
        least = left + (right - left) * Number(times[right] < times[left]);
      } else for (let child = first + 1; child < size; child++) if (times[child] < times[least]) least = child;
      if (times[least] >= time) break;
      times[at] = times[least];
      items[at] = items[least];
      at = least;
    }
    times[at] = time;
    items[at] = item;
  }

  dropFirst(): void {
    this.size--;
    this.replaceFirst(this.times[this.size], this.items[this.size]);
  }
}

const bits = Int32Array.of(1);

/** Xorshift. */
function draw(): number {
  let next = bits[0];
  next ^= next << 13;
  next ^= next >>> 17;
  next ^= next << 5;
  bits[0] = next;
  return (next >>> 0) / 2 ** 32;
}

export function barePhold(actors: number, until: number): Sample {
  const heap = new Heap(actors);
  const handled = new Int32Array(actors);
  let work = actors;
  for (let actor = 0; actor < actors; actor++) heap.push(1 - Math.log(1 - draw()), actor);
  for (; heap.times[0] <= until; work++) {
    const actor = heap.items[0];
    handled[actor]++;
    heap.replaceFirst(heap.times[0] + 1 - Math.log(1 - draw()), draw() < 0.25 ? (draw() * actors) | 0 : actor);
  }
  return { work };
}

const TIMER = 0;
const PUSH = 1;
const PULL = 2;

/** A node has one exchange under way at a time, so an event is its kind and the node that began it. */
export function bareAveraging({ nodes, offsets, targets }: Graph, until: number): Sample {
  const heap = new Heap(2 * nodes);
  const values = new Float64Array(nodes).map(() => 100 * draw());
  const amounts = new Float64Array(nodes);
  const peers = new Int32Array(nodes);
  let work = nodes;
  for (let node = 0; node < nodes; node++) heap.push(1000 * draw(), 4 * node + TIMER);
  for (; heap.times[0] <= until; work++) {
    const now = heap.times[0];
    const node = heap.items[0] >> 2;
    const kind = heap.items[0] & 3;
    if (kind === TIMER) {
      peers[node] = targets[offsets[node] + ((draw() * (offsets[node + 1] - offsets[node])) | 0)];
      amounts[node] = values[node];
      heap.replaceFirst(now + 1 + 9 * draw(), 4 * node + PUSH);
      heap.push(now + 1000, 4 * node + TIMER);
    } else if (kind === PUSH) {
      amounts[node] = (amounts[node] - values[peers[node]]) / 2;
      values[peers[node]] += amounts[node];
      heap.replaceFirst(now + 1 + 9 * draw(), 4 * node + PULL);
    } else {
      values[node] -= amounts[node];
      heap.dropFirst();
    }
  }
  return { work };
}
