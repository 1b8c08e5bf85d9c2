import { Decoder, Encoder } from "../../actors/threads/codec.js";
import { type Link, type Receiver, Router, type RouterPlan } from "../../router/router.js";
import type { Calendar } from "./calendar.js";

// The kinds of record, besides the codec's own.
/** A message, and after it when it is due and its number. The second kind has its tag and epoch before those. */
const LETTER = 7;
const TAGGED_LETTER = 8;
const MEETING = 9;
/** A value for the shard's listener. */
const NOTICE = 10;

// The figures of a meeting. Each shard learns the most of each, and from `STEPS` on the sum.
/** Negated, to give the earliest. */
export const NEXT_TIME = 0;
export const LAST_TIME = 1;
export const FLAG = 2;
export const STEPS = 3;
export const MESSAGES = 4;
export const FIGURES = 5;

/**
 * A shard that sleeps wakes so late that the others fall asleep too, window after window, so it spins for longer while
 * that pays. A long wait means that the cores are taken, and then spinning only keeps the others from them.
 */
const MAX_PATIENCE = 16;
const LONG_WAIT_MS = 1;

const doubles = new Float64Array(FIGURES);
const doubleWords = new Int32Array(doubles.buffer);

// The topics of notices, each about one actor.
export const STOP_TOPIC = 0;
export const STATE_TOPIC = 1;
export const ABSENCE_TOPIC = 2;
export const SPAWNED_TOPIC = 3;
export const ROWS_TOPIC = 4;

/** One shard's links to the others: they carry mail and notices, and let the shards meet between windows. */
export class Peers implements Receiver {
  /** When the earliest message that was sent since this was last reset is due. */
  earliestSent = Number.POSITIVE_INFINITY;
  waitedMs = 0;
  /** By topic. */
  readonly listeners: ((id: number, value: never) => void)[] = [];
  readonly shards: number;
  private readonly router: Router;
  private readonly calendar: Calendar;
  private readonly links: Link[];
  private readonly encoders: Encoder[];
  private readonly inboxes: Inbox[];
  /** A peer can be one meeting ahead, so there are two of these, used in turn. */
  private readonly tallies = [new Tally(), new Tally()];
  private meetings = 0;
  private patience = MAX_PATIENCE;

  constructor(plan: RouterPlan, shard: number, calendar: Calendar) {
    this.shards = plan.shards;
    this.router = new Router(plan, shard);
    this.calendar = calendar;
    this.links = this.router.to.filter(Boolean);
    this.encoders = this.router.to.map((link) => new Encoder(link));
    this.inboxes = this.router.to.map(() => new Inbox());
  }

  mail(
    shard: number,
    to: number,
    from: number,
    number: number,
    tag: number,
    epoch: number,
    message: unknown,
    { due }: { due: number },
  ): void {
    const encoder = this.encoders[shard];
    const tagged = (tag | epoch) !== 0;
    encoder.send(tagged ? TAGGED_LETTER : LETTER, to, from, message);
    const end = encoder.link.lengthen(tagged ? 5 : 3);
    const { words } = encoder.link;
    if (tagged) {
      words[end - 5] = tag;
      words[end - 4] = epoch;
    }
    doubles[0] = due;
    words[end - 3] = doubleWords[0];
    words[end - 2] = doubleWords[1];
    words[end - 1] = number;
    if (due < this.earliestSent) this.earliestSent = due;
  }

  /** It has arrived by the end of the next meeting. */
  notify(shard: number, topic: number, id: number, value: unknown): void {
    this.encoders[shard].send(NOTICE, topic, id, value);
  }

  notifyAll(topic: number, id: number, value: unknown): void {
    for (const { peer } of this.links) this.notify(peer, topic, id, value);
  }

  /** Moves mail along, so that little is left to wait for at the next meeting. */
  poll(): void {
    this.router.flush();
    this.router.drain(this);
  }

  /** Waits for every shard and all that it has sent, and replaces this shard's figures by those of all. */
  meet(figures: Float64Array = new Float64Array(FIGURES)): void {
    const { router } = this;
    const tally = this.tallies[this.meetings++ & 1];
    for (let figure = 0; figure < FIGURES; figure++) doubles[figure] = figures[figure];
    tally.add();
    for (const link of this.links) {
      const at = link.record(1 + 2 * FIGURES);
      link.words[at] = MEETING;
      for (let word = 0; word < 2 * FIGURES; word++) link.words[at + 1 + word] = doubleWords[word];
    }
    for (router.flush(); ; this.wait()) {
      router.drain(this);
      if (router.flush() && tally.arrived === this.shards) break;
    }
    for (let figure = 0; figure < FIGURES; figure++) figures[figure] = tally.figures[figure];
    tally.arrived = 0;
  }

  private wait(): void {
    const began = performance.now();
    const slept = !this.router.spin(this.patience);
    if (slept) this.router.sleep();
    const waitedMs = performance.now() - began;
    const { patience } = this;
    this.waitedMs += waitedMs;
    if (waitedMs > LONG_WAIT_MS) this.patience = patience / 4;
    else if (patience < 1) this.patience = 1.02 * patience + 0.001;
    else this.patience = slept ? Math.max(1, 0.7 * patience) : Math.min(MAX_PATIENCE, 1.2 * patience);
  }

  receive(words: Int32Array, at: number, length: number, shard: number): void {
    const inbox = this.inboxes[shard];
    const kind = words[at];
    if (kind === MEETING) {
      for (let word = 0; word < 2 * FIGURES; word++) doubleWords[word] = words[at + 1 + word];
      this.tallies[inbox.meetings++ & 1].add();
      return;
    }
    const value = inbox.decoder.decode(words, at);
    if (kind === LETTER || kind === TAGGED_LETTER) {
      const end = at + length;
      const tag = kind === LETTER ? 0 : words[end - 5];
      const epoch = kind === LETTER ? 0 : words[end - 4];
      doubleWords[0] = words[end - 3];
      doubleWords[1] = words[end - 2];
      this.calendar.due = doubles[0];
      this.calendar.addDue(words[at + 1], words[at + 2], words[end - 1], tag, epoch, value);
    } else if (kind === NOTICE) this.listeners[words[at + 1]](words[at + 2], value as never);
  }
}

class Inbox {
  readonly decoder = new Decoder();
  meetings = 0;
}

class Tally {
  readonly figures = new Float64Array(FIGURES);
  arrived = 0;

  /** Takes in the figures that are in `doubles`. */
  add(): void {
    const { figures } = this;
    const first = this.arrived++ === 0;
    for (let at = 0; at < STEPS; at++) figures[at] = first ? doubles[at] : Math.max(figures[at], doubles[at]);
    for (let at = STEPS; at < FIGURES; at++) figures[at] = doubles[at] + (first ? 0 : figures[at]);
  }
}
