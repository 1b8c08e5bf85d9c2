import { grown } from "../../../grown.js";
import { TimeHeap } from "../../actors/queue/time-heap.js";
import { CHUNK, CHUNK_BITS, EPOCH, EventPool, FROM, NUMBER, TAG, TO, WORD_BITS, WORDS } from "./event-pool.js";
import type { Residents } from "./residents.js";

const NEVER = Number.POSITIVE_INFINITY;
/** A bucket with this many chunks is split into lanes by family, so that each part of a full window fits the cache. */
const SPLIT_CHUNKS = 64;
const LANE_BITS = 6;
const LANES = 1 << LANE_BITS;

/**
 * A shard's pending events. Those of the near future lie unsorted in a ring of buckets, each a span of time, so adding
 * one costs a store. They are taken out a window at a time.
 */
export class Calendar {
  readonly pool = new EventPool();
  /** The events that the open window began with, in no order; or those of some families, if it comes in parts. */
  batch = new Int32Array(64);
  batchSize = 0;
  /** Events of the open window that are to be taken in order. Any that is added before its end goes here. */
  readonly current = new TimeHeap(this.pool);
  /** The open window is the time before this. */
  end = 0;
  /** The time of the event that is being added. As an argument it would be boxed, wherever a call is not inlined. */
  due = 0;
  /** Those past the end of the ring. */
  private readonly far = new TimeHeap(this.pool);
  private inRing = 0;
  private bucketsPerMs: number;
  private readonly buckets: number;
  /** The ring's first bucket: counted from time 0, and as an index. */
  private base = 0;
  private baseIndex = 0;
  /** By list of chunks: the place after its last event. Each bucket has a list, and the lanes' come after those. */
  private tails: Int32Array;
  private readonly laneShift: number;
  private readonly nodes: number;
  private readonly freeLanes: number[] = [];
  /** By bucket: its first lane's list or, negated, its number of chunks; its earliest time; and a bit if it has events. */
  private readonly lanes: Int32Array;
  private readonly earliest: Float64Array;
  private readonly occupied: Int32Array;
  /** The list of chunks that hold the batch, and the tails of the window's lanes that are yet to come. */
  private opened = 0;
  private parts: number[] = [];

  /** The first two are powers of two, so that no time is rounded into the wrong bucket. */
  constructor(bucketMs: number, buckets: number, { nodes, count }: Residents) {
    this.bucketsPerMs = 1 / bucketMs;
    this.buckets = buckets;
    this.tails = new Int32Array(buckets);
    this.lanes = new Int32Array(buckets);
    this.laneShift = Math.max(0, 32 - Math.clz32(count - 1) - LANE_BITS);
    this.nodes = nodes;
    this.earliest = new Float64Array(buckets);
    this.occupied = new Int32Array(buckets >> 5);
  }

  /** How many events wait, besides the batch. */
  get size(): number {
    return this.inRing + this.far.length + this.current.length;
  }

  /** How many families share a lane. */
  get laneWidth(): number {
    return 1 << this.laneShift;
  }

  /** When the first event after the open window is due. */
  get nextTime(): number {
    return Math.min(this.inRing > 0 ? this.earliest[this.firstBucket()] : NEVER, this.far.times[0]);
  }

  add(due: number, to: number, from: number, number: number, tag: number, epoch: number, payload: unknown): void {
    this.due = due;
    this.addDue(to, from, number, tag, epoch, payload);
  }

  /** Adds an event for the time in `due`. */
  addDue(to: number, from: number, number: number, tag: number, epoch: number, payload: unknown): void {
    const { pool, due } = this;
    const ahead = due * this.bucketsPerMs - this.base;
    const near = due >= this.end && ahead < this.buckets;
    const event = near ? this.append(((ahead | 0) + this.baseIndex) & (this.buckets - 1), to) : pool.takeLoose();
    const { words } = pool;
    const at = event << WORD_BITS;
    words[at | EPOCH] = epoch;
    words[at | TAG] = tag;
    words[at | NUMBER] = number;
    words[at | FROM] = from;
    words[at | TO] = to;
    pool.times[at >> 1] = due;
    // A free event's payload is undefined, and not writing it again spares a timer a cache miss.
    if (payload !== undefined) pool.payloads[event] = payload;
    if (!near) (due < this.end ? this.current : this.far).insert(event, due);
  }

  /**
   * Moves the events before `end` to the batch. None may be before `start`, and the last window's must all be freed.
   * With `inParts`, a full window may come a lane at a time, and the batch is empty until `openPart`.
   */
  open(start: number, end: number, inParts: boolean): void {
    const { far } = this;
    this.clearBatch();
    this.rebase(start);
    if (inParts && this.lanes[this.baseIndex] > 0 && end * this.bucketsPerMs === this.base + 1) this.makeParts(end);
    this.end = end;
    while (this.inRing > 0 && this.parts.length === 0) {
      const bucket = this.firstBucket();
      if (this.earliest[bucket] >= end) break;
      this.openBucket(bucket);
      if ((this.base + 1) / this.bucketsPerMs >= end) break;
    }
    while (far.times[0] < end) {
      if (this.batchSize === this.batch.length) this.batch = grown(this.batch, 0);
      this.batch[this.batchSize++] = far.takeFirst();
    }
  }

  /** Returns false if the window has no more parts. The last part's events must all be freed. */
  openPart(): boolean {
    if (this.parts.length === 0) return false;
    this.clearBatch();
    this.openList(this.parts.pop() as number, true);
    return true;
  }

  /** Whether any event passes the test. Those of the batch are left out. */
  some(test: (event: number) => boolean): boolean {
    const inHeap = ({ slots, length }: TimeHeap): boolean => slots.subarray(0, length).some((event) => test(event));
    return inHeap(this.current) || inHeap(this.far) || this.tails.some((tail) => this.eventsBefore(tail).some(test));
  }

  /** Frees the events that fail the test. Those of the batch are left out. */
  retain(keep: (event: number) => boolean): void {
    const loose = [this.current.takeAll(), this.far.takeAll()];
    const tails: number[] = [];
    for (let bucket = 0; bucket < this.buckets; bucket++)
      if (this.tails[bucket] !== 0) tails.push(...this.detach(bucket));
    const sift = (event: number): unknown => (keep(event) ? this.move(event) : this.pool.free(event));
    for (const events of loose) events.forEach(sift);
    for (const tail of tails) {
      const events = this.eventsBefore(tail);
      this.inRing -= events.length;
      events.forEach(sift);
      this.freeChunks((tail - 1) >> CHUNK_BITS);
    }
  }

  /** Between windows: gives the buckets another length. No event may be before `start`. */
  rescale(bucketMs: number, start: number): void {
    this.bucketsPerMs = 1 / bucketMs;
    this.rebase(start);
    this.retain(() => true);
  }

  private rebase(start: number): void {
    this.base = Math.floor(start * this.bucketsPerMs);
    this.baseIndex = this.base & (this.buckets - 1);
  }

  private clearBatch(): void {
    this.freeChunks(this.opened);
    this.opened = 0;
    this.batchSize = 0;
  }

  /** What came before the first bucket was split goes to its lanes too, so that each has all its families' events. */
  private makeParts(end: number): void {
    const { baseIndex, far } = this;
    const tail = this.tails[baseIndex];
    this.tails[baseIndex] = 0;
    for (const event of this.eventsBefore(tail)) {
      this.inRing--;
      this.move(event);
    }
    this.freeChunks((tail - 1) >> CHUNK_BITS);
    while (far.times[0] < end) this.move(far.takeFirst());
    this.parts = this.detach(baseIndex).slice(1).reverse();
  }

  private append(bucket: number, to: number): number {
    const lanes = this.lanes[bucket];
    const list =
      lanes > 0 ? lanes + (((to < this.nodes ? to : to % this.nodes) >> this.laneShift) & (LANES - 1)) : bucket;
    let event = this.tails[list];
    if ((event & (CHUNK - 1)) === 0) event = this.extend(list, event);
    this.tails[list] = event + 1;
    this.earliest[bucket] = Math.min(this.earliest[bucket], this.due);
    this.inRing++;
    return event;
  }

  private extend(list: number, tail: number): number {
    const chunk = this.pool.takeChunk();
    this.pool.links[chunk] = tail === 0 ? 0 : (tail - 1) >> CHUNK_BITS;
    if (list >= this.buckets) return chunk * CHUNK;
    if (tail === 0) {
      this.earliest[list] = NEVER;
      this.occupied[list >> 5] |= 1 << list;
    }
    if (--this.lanes[list] === -SPLIT_CHUNKS) this.lanes[list] = this.takeLanes();
    return chunk * CHUNK;
  }

  private takeLanes(): number {
    if (this.freeLanes.length === 0) {
      const { length } = this.tails;
      this.tails = grown(this.tails, length + LANES);
      for (let list = length; list + LANES <= this.tails.length; list += LANES) this.freeLanes.push(list);
    }
    return this.freeLanes.pop() as number;
  }

  /** The ring must not be empty. */
  private firstBucket(): number {
    const { occupied, baseIndex } = this;
    let word = baseIndex >> 5;
    let bits = occupied[word] & (-1 << baseIndex);
    while (bits === 0) {
      word = (word + 1) & (occupied.length - 1);
      bits = occupied[word];
    }
    return (word << 5) + 31 - Math.clz32(bits & -bits);
  }

  /** Empties a bucket, and returns the tails of its lists. */
  private detach(bucket: number): number[] {
    const { tails } = this;
    const lanes = this.lanes[bucket];
    const detached = [tails[bucket]];
    tails[bucket] = 0;
    this.lanes[bucket] = 0;
    this.occupied[bucket >> 5] &= ~(1 << bucket);
    if (lanes <= 0) return detached;
    for (const tail of tails.subarray(lanes, lanes + LANES)) if (tail !== 0) detached.push(tail);
    tails.fill(0, lanes, lanes + LANES);
    this.freeLanes.push(lanes);
    return detached;
  }

  private openBucket(bucket: number): void {
    const whole = Math.floor(this.earliest[bucket] * this.bucketsPerMs) < Math.floor(this.end * this.bucketsPerMs);
    for (const tail of this.detach(bucket)) this.openList(tail, whole);
  }

  private openList(last: number, whole: boolean): void {
    const { pool, end } = this;
    let size = this.batchSize;
    for (let tail = last; tail > CHUNK; ) {
      const chunk = (tail - 1) >> CHUNK_BITS;
      if (size + CHUNK > this.batch.length) this.batch = grown(this.batch, 0);
      const { batch } = this;
      for (let event = chunk * CHUNK; event < tail; event++) {
        if (whole || pool.timeOf(event) < end) batch[size++] = event;
        else this.move(event);
      }
      this.inRing -= tail - chunk * CHUNK;
      tail = (pool.links[chunk] + 1) * CHUNK;
      pool.links[chunk] = this.opened;
      this.opened = chunk;
    }
    this.batchSize = size;
  }

  private eventsBefore(tail: number): number[] {
    const events: number[] = [];
    for (let end = tail; end > CHUNK; end = (this.pool.links[(end - 1) >> CHUNK_BITS] + 1) * CHUNK) {
      for (let event = (end - 1) & -CHUNK; event < end; event++) events.push(event);
    }
    return events;
  }

  /** Adds an event again that is in no list or heap. */
  private move(event: number): void {
    const { pool } = this;
    const { words } = pool;
    const at = event * WORDS;
    const payload = pool.free(event);
    this.add(
      pool.timeOf(event),
      words[at + TO],
      words[at + FROM],
      words[at + NUMBER],
      words[at + TAG],
      words[at + EPOCH],
      payload,
    );
  }

  private freeChunks(first: number): void {
    for (let chunk = first; chunk !== 0; ) {
      const next = this.pool.links[chunk];
      this.pool.freeChunk(chunk);
      chunk = next;
    }
  }
}
