import { shared } from "../../../shared-memory.js";
import { powerOfTwoFrom } from "./border.js";
import type { ShardPlan } from "./plan.js";

/** Keeps the counts that different threads write on different cache lines. */
const PADDING = 16;
/** Each incarnation of a process has ids of its own, however many threads it has. They come round again after 2,048. */
const IDS_AN_INCARNATION = 2 ** 42;
const INCARNATIONS = 2 ** 11;

export function idMemory(workers: number): Float64Array {
  return shared(Float64Array, (workers + 1) * (workers + PADDING));
}

/**
 * The ids of spawned actors. None is used twice, and each says where its actor lives, so routing needs no table.
 * Past the nodes, an id's bits are, from the lowest: its process, its thread, whether another thread sent it there,
 * and a serial number. The serial of one that was sent also says who sent it. The main thread counts as the last.
 */
export class Ids {
  /** An id's serial is above this many bits. */
  readonly shift: number;
  readonly firstSerial: number;
  private readonly nodes: number;
  private readonly workers: number;
  private readonly process: number;
  private readonly processes: number;
  private readonly count: number;
  private readonly lanes: number;
  /** For each thread: how many actors it has sent to each worker, and then how many serials it has used itself. */
  private readonly issued: Float64Array;
  /** What this thread last read there. */
  private readonly known: Float64Array;
  private readonly row: number;

  constructor(
    { setup, router, site, issued }: ShardPlan,
    private readonly thread: number,
  ) {
    this.nodes = setup.graph.nodes;
    this.workers = router.shards - 1;
    this.process = site?.index ?? 0;
    this.count = site?.count ?? 1;
    this.processes = powerOfTwoFrom(this.count) | 0;
    this.lanes = (this.processes * powerOfTwoFrom(this.workers)) | 0;
    this.shift = (Math.log2(this.lanes) + 1) | 0;
    this.firstSerial = (((site?.incarnation ?? 0) % INCARNATIONS) * IDS_AN_INCARNATION) / (2 * this.lanes);
    this.issued = issued;
    this.known = new Float64Array(issued.length);
    this.row = this.workers + PADDING;
  }

  /** The thread that a spawned actor's mail goes to: the main one, if it lives in another process. */
  homeOf(id: number): number {
    const lane = (id - this.nodes) & (this.lanes - 1);
    return (lane & (this.processes - 1)) === this.process ? (lane / this.processes) | 0 : this.workers;
  }

  wasSent(id: number): boolean {
    return ((id - this.nodes) & this.lanes) !== 0;
  }

  /** The id of an actor that stays on this thread. `count` rises from one to the next. */
  issueOwn(count: number): number {
    this.issued[this.thread * this.row + this.workers] = count + 1;
    return this.idOf(this.firstSerial + count, 0, this.thread);
  }

  /** The id of the next actor that this thread sends to another. It exists once `noteSent` has been called. */
  nextSent(home: number): number {
    const count = this.issued[this.thread * this.row + home];
    return this.idOf(this.firstSerial + count * (this.workers + 1) + this.thread, 1, home);
  }

  noteSent(home: number): void {
    this.issued[this.thread * this.row + home]++;
  }

  /** Counts from this incarnation's first. */
  serialOf(id: number): number {
    return Math.floor((id - this.nodes) / (2 * this.lanes)) - this.firstSerial;
  }

  /** Whether an id past the nodes has been given out. Those of other processes are taken on trust. */
  exists(id: number): boolean {
    const { workers, known } = this;
    const process = (id - this.nodes) & (this.processes - 1);
    if (process !== this.process) return process < this.count;
    const home = this.homeOf(id);
    const serial = this.serialOf(id);
    if (home >= workers || serial < 0) return home < workers;
    const sent = this.wasSent(id);
    const count = sent ? Math.floor(serial / (workers + 1)) : serial;
    const at = sent ? (serial - count * (workers + 1)) * this.row + home : home * this.row + workers;
    if (count >= known[at]) known[at] = this.issued[at];
    return count < known[at];
  }

  private idOf(serial: number, sent: number, home: number): number {
    const id = this.nodes + (2 * serial + sent) * this.lanes + home * this.processes + this.process;
    // A small integer takes no memory of its own in a state or a message.
    return id < 2 ** 31 ? id | 0 : id;
  }
}
