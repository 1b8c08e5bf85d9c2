import { availableParallelism } from "node:os";
import { sharedPart } from "../../shared-memory.js";
import { RecordQueue, Ring, ringMemory } from "./ring.js";

/** Busy shards plus words in flight. Nothing can raise it from zero, so zero means that the run is over. */
const UNFINISHED = 0;
const ENDED = 16;
const LINE = 16;

const SILENT = 0;
const RUNG = 1;
const ASLEEP = 2;

/** About 50 µs: a reply from a running shard comes sooner than a sleeping thread wakes. */
const SPINS = 4000;
const MAX_SPINS_SKIPPED = 16;
const ALL_RINGS_WORDS = 1 << 22;
const cores = availableParallelism();

/** The shared memory of one router. Each shard opens its own `Router` on it. */
export interface RouterPlan {
  readonly shards: number;
  readonly control: Int32Array;
  readonly links: readonly { readonly from: number; readonly to: number; readonly memory: Int32Array }[];
}

export interface Receiver {
  /** A record's words are valid only during the call. */
  receive(words: Int32Array, at: number, length: number, fromShard: number): void;
}

/** `pairs` lists, once each, the shards that talk to each other. */
export function planRouter(shards: number, pairs: readonly (readonly [number, number])[]): RouterPlan {
  const control = sharedPart(Int32Array, bellOf(shards));
  control[UNFINISHED] = shards;
  const capacity = 2 ** Math.max(6, Math.min(16, Math.floor(Math.log2(ALL_RINGS_WORDS / (2 * pairs.length)))));
  const link = (from: number, to: number): RouterPlan["links"][number] => ({ from, to, memory: ringMemory(capacity) });
  return { shards, control, links: pairs.flatMap(([one, other]) => [link(one, other), link(other, one)]) };
}

export function everyPair(shards: number): [number, number][] {
  const pairs: [number, number][] = [];
  for (let one = 0; one < shards; one++) for (let other = one + 1; other < shards; other++) pairs.push([one, other]);
  return pairs;
}

/** Ends the run for every shard, from any thread, whatever is in flight. */
export function endRouter({ control, shards }: Pick<RouterPlan, "control" | "shards">): void {
  Atomics.store(control, ENDED, 1);
  for (let shard = 0; shard < shards; shard++) ringBell(control, shard);
}

export function hasEnded({ control }: Pick<RouterPlan, "control">): boolean {
  return Atomics.load(control, ENDED) === 1;
}

function bellOf(shard: number): number {
  return (shard + 2) * LINE;
}

function ringBell(control: Int32Array, shard: number): void {
  if (Atomics.exchange(control, bellOf(shard), RUNG) === ASLEEP) Atomics.notify(control, bellOf(shard));
}

/** One end of a link. Records wait in its queue, so a full ring never blocks a sender. */
export class Link extends RecordQueue {
  readonly peer: number;
  readonly ring: Ring;

  constructor(peer: number, memory: Int32Array) {
    super();
    this.peer = peer;
    this.ring = new Ring(memory);
  }
}

/** One shard's part of the router: ordered, lossless links to other shards, and exact detection of the end. */
export class Router {
  /** By peer. */
  readonly to: Link[] = [];
  private readonly outbound: Link[] = [];
  private readonly inbound: Link[] = [];
  protected readonly plan: RouterPlan;
  protected readonly control: Int32Array;
  protected readonly bell: number;
  private readonly spins: number;
  private spinGap = 0;
  private spinsToSkip = 0;

  /** `threads` counts the shards that want a core each. */
  constructor(plan: RouterPlan, shard: number, threads: number = plan.shards) {
    this.plan = plan;
    this.control = plan.control;
    this.bell = bellOf(shard);
    this.spins = threads <= cores ? SPINS : 0;
    for (const { from, to, memory } of plan.links) {
      if (to === shard) this.inbound.push(new Link(from, memory));
      if (from !== shard) continue;
      this.to[to] = new Link(to, memory);
      this.outbound.push(this.to[to]);
    }
  }

  get ended(): boolean {
    return hasEnded(this.plan);
  }

  /** Sends as much as the rings take, and returns whether that was everything. */
  flush(): boolean {
    let complete = true;
    for (const link of this.outbound) {
      if (link.length === 0) continue;
      if (link.ring.room() < link.length) link.ring.wantRoom();
      const count = Math.min(link.length, link.ring.room());
      if (count < link.length) complete = false;
      if (count === 0) continue;
      Atomics.add(this.control, UNFINISHED, count);
      link.ring.write(link, count);
      ringBell(this.control, link.peer);
    }
    return complete;
  }

  /** Hands over every record that has arrived. With none, it costs one load. */
  drain(receiver: Receiver): void {
    if (Atomics.load(this.control, this.bell) === SILENT) return;
    Atomics.store(this.control, this.bell, SILENT);
    for (const link of this.inbound) {
      const count = link.ring.read(link);
      if (count === 0) continue;
      if (link.ring.takeRoomRequest()) ringBell(this.control, link.peer);
      Atomics.sub(this.control, UNFINISHED, count);
      const { words, end } = link;
      while (link.start < end && link.start + words[link.start] < end) {
        const at = link.start + 1;
        link.start = at + words[at - 1];
        receiver.receive(words, at, words[at - 1], link.peer);
      }
    }
  }

  /** Sleeps until there is mail, room or an end, or the time is up. The shard still counts as busy. */
  wait(timeoutMs: number = Number.POSITIVE_INFINITY): void {
    if (!this.spin(1)) this.sleep(timeoutMs);
  }

  /** Returns whether anything came within so many of the usual spells. */
  spin(spells: number): boolean {
    for (let spin = (spells * this.spins) | 0; spin > 0; spin--)
      if (Atomics.load(this.control, this.bell) !== SILENT) return true;
    return false;
  }

  /** Whether the last `spinIfItPays` that spun got mail. It fails when the peer is slow, or waits for this very core. */
  get spinningPays(): boolean {
    return this.spinGap === 0;
  }

  /** One spell, which is left out ever more often while nothing comes of it. */
  spinIfItPays(): boolean {
    if (this.spinsToSkip-- > 0) return false;
    this.spinGap = this.spin(1) ? 0 : Math.min(2 * this.spinGap + 1, MAX_SPINS_SKIPPED);
    this.spinsToSkip = this.spinGap;
    return this.spinningPays;
  }

  sleep(timeoutMs: number = Number.POSITIVE_INFINITY): void {
    if (this.ended || Atomics.compareExchange(this.control, this.bell, SILENT, ASLEEP) === RUNG) return;
    Atomics.wait(this.control, this.bell, ASLEEP, timeoutMs);
  }

  /** For a shard with nothing to do until mail comes. The last to rest, with nothing in flight, ends the run. */
  rest(thrifty: boolean = false): void {
    if (!this.flush()) {
      this.wait();
      return;
    }
    if (Atomics.sub(this.control, UNFINISHED, 1) === 1) endRouter(this.plan);
    else if (!(thrifty ? this.spinIfItPays() : this.spin(1))) this.sleep();
    Atomics.add(this.control, UNFINISHED, 1);
  }
}

/** The main thread's part of a router, as its last shard. It never blocks, and it can take an ended run up again. */
export class MainThreadRouter extends Router {
  /** As `rest`, with the event loop left free. */
  async restAsync(): Promise<void> {
    const { control } = this;
    const flushed = this.flush();
    if (flushed && Atomics.sub(control, UNFINISHED, 1) === 1) endRouter(this.plan);
    if (!this.ended && Atomics.compareExchange(control, this.bell, SILENT, ASLEEP) !== RUNG) {
      await Atomics.waitAsync(control, this.bell, ASLEEP).value;
    }
    if (flushed) Atomics.add(control, UNFINISHED, 1);
  }

  /** As `sleep`, with the event loop left free. */
  async sleepAsync(timeoutMs: number): Promise<void> {
    if (this.ended || Atomics.compareExchange(this.control, this.bell, SILENT, ASLEEP) === RUNG) return;
    await Atomics.waitAsync(this.control, this.bell, ASLEEP, timeoutMs).value;
  }

  /** Cuts a rest short. */
  rouse(): void {
    ringBell(this.control, this.plan.shards - 1);
  }

  /** Once every shard has stopped: whether words were sent too late for their receivers to see. */
  get undelivered(): boolean {
    return Atomics.load(this.control, UNFINISHED) > this.plan.shards;
  }

  reopen(): void {
    Atomics.store(this.control, ENDED, 0);
  }
}
