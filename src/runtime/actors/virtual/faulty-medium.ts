import { usage } from "../../../errors.js";
import { LINK_RESET, MESSAGE } from "../../../model/actors/context.js";
import { longDelay } from "../../../model/actors/delay.js";
import { checkFraction } from "../../../model/actors/wire.js";
import { type Frame, LinkLayer } from "../../../model/link.js";
import { mix, seedKey, unitOf } from "../../../random.js";
import { Draws } from "../draws.js";
import { FUTILE_TASK, type Medium, TASK, type VirtualHost } from "./host.js";
import type { NetworkFaults } from "./options.js";

const MAX_BACKOFF = 8;
/** Far above any burst, since a healthy link would lose all of one that is longer. */
const MAX_BACKLOG = 2 ** 22;
const MAX_CLOCK_ORIGIN_MS = 1e6;
const SCRIPTED_DELAY_MS = 10;

/** The network's way to run an actor's handler, and to tell whether it runs at all. */
export interface Dispatcher {
  step(kind: number, to: number, from: number, payload: unknown): void;
  isUp(id: number): boolean;
  isPaused(id: number): boolean;
}

/** Drifting clocks, and a wire that mistreats frames. On reliable links, a link layer at each actor makes up for it. */
export class FaultyMedium implements Medium {
  /** How many queued events only resend to a peer that is out of reach, and so do not keep a run going. */
  futile = 0;
  private era = 0;
  private readonly draws: Draws;
  private readonly clockKey: number;
  private loss: number;
  private duplication: number;
  private reordering: number;
  private readonly drift: number | ((id: number) => number);
  private readonly resendMs: number;
  private readonly layers: (LinkLayer<number, unknown> | undefined)[] = [];
  private readonly rates: number[] = [];
  private readonly origins: number[] = [];
  private readonly sides = new Map<number, number>();
  private readonly cuts = new Set<string>();
  private lastSide = 0;

  constructor(
    private readonly host: VirtualHost,
    private readonly dispatcher: Dispatcher,
    faults: NetworkFaults,
    seed: number,
  ) {
    this.draws = new Draws(seed, "faults");
    this.clockKey = seedKey(seed, "clocks");
    this.loss = checkFraction("loss", faults.loss);
    this.duplication = checkFraction("duplication", faults.duplication);
    this.reordering = checkFraction("reordering", faults.reordering);
    this.drift = typeof faults.drift === "function" ? faults.drift : checkFraction("drift", faults.drift);
    const delayMs = typeof host.delay === "function" ? SCRIPTED_DELAY_MS : longDelay(host.delay);
    this.resendMs = faults.resendMs ?? (3 * delayMs || 1);
    if (!(Number.isFinite(this.resendMs) && this.resendMs > 0)) usage(`resendMs must be above 0, not ${this.resendMs}`);
  }

  /** Gives a new actor its clock, which then runs through pauses and restarts. */
  addClock(id: number): void {
    const { drift, clockKey } = this;
    const own = typeof drift === "function" ? drift(id) : drift * (2 * unitOf(mix(clockKey, 2 * id)) - 1);
    checkFraction("the size of a clock's drift", Math.abs(own));
    this.rates[id] = 1 + own;
    this.origins[id] = Math.floor(MAX_CLOCK_ORIGIN_MS * unitOf(mix(clockKey, 2 * id + 1)));
    this.layers[id] = undefined;
  }

  clockOf(id: number): number {
    return this.origins[id] + this.rates[id] * this.host.time;
  }

  timeAt(id: number, clock: number): number {
    let time = (clock - this.origins[id]) / this.rates[id];
    // Rounding must not fire a timer early: its actor would set it again for the same instant, for ever.
    while (this.origins[id] + this.rates[id] * time < clock) time += Math.max(clock, Math.abs(time)) * Number.EPSILON;
    return time;
  }

  send(from: number, to: number, message: unknown): void {
    if (!this.host.reliable)
      this.carry(from, to, message, (): void => this.dispatcher.step(MESSAGE, to, from, message));
    else if (from === to)
      this.queueFor(from, this.host.time, (): void => this.dispatcher.step(MESSAGE, to, from, message));
    else this.layerOf(from).send(to, message, this.clockOf(from));
  }

  greet(from: number, to: number): void {
    this.layerOf(from).greet(to, this.clockOf(from));
  }

  resetLink(id: number, peer: number): void {
    this.queueFor(id, this.host.time, (): void => {
      this.layerOf(id).forget(peer);
      this.greet(id, peer);
      this.host.traffic.linkResets++;
      this.dispatcher.step(LINK_RESET, id, peer, undefined);
    });
  }

  dropLinksOf(id: number): void {
    this.layers[id] = undefined;
  }

  partition(ids: readonly number[]): void {
    this.lastSide++;
    for (const id of ids) this.sides.set(id, this.lastSide);
  }

  cut(from: number, to: number): void {
    this.cuts.add(`${from}>${to}`);
  }

  heal(): void {
    this.sides.clear();
    this.cuts.clear();
    this.renewHope();
  }

  calm(): void {
    this.loss = 0;
    this.duplication = 0;
    this.reordering = 0;
    this.heal();
  }

  /** Something has come back within reach, so any pending resend may matter again. */
  renewHope(): void {
    this.era++;
    this.futile = 0;
  }

  tookFutile(era: number): void {
    if (era === this.era) this.futile--;
  }

  private carries(from: number, to: number): boolean {
    if (this.sides.size > 0 && this.sides.get(from) !== this.sides.get(to)) return false;
    return this.dispatcher.isUp(to) && (this.cuts.size === 0 || !this.cuts.has(`${from}>${to}`));
  }

  private layerOf(id: number): LinkLayer<number, unknown> {
    const { host, dispatcher, resendMs, layers } = this;
    if (layers[id]) return layers[id];
    const layer: LinkLayer<number, unknown> = new LinkLayer(
      {
        transmit: (peer: number, frame: Frame<unknown>, again: boolean): void => this.transmit(id, peer, frame, again),
        deliver: (peer: number, message: unknown): void => {
          if (layers[id] === layer) dispatcher.step(MESSAGE, id, peer, message);
        },
        reset: (peer: number): void => {
          host.traffic.linkResets++;
          dispatcher.step(LINK_RESET, id, peer, undefined);
        },
        wakeAt: (peer: number, clock: number): void => this.wakeAt(id, peer, clock),
        incarnationOf: (peer: number): number => host.incarnations[peer],
      },
      {
        incarnation: host.incarnations[id],
        resendMs,
        maxResendMs: MAX_BACKOFF * resendMs,
        ackDelayMs: resendMs / 4,
        maxBacklog: MAX_BACKLOG,
      },
    );
    layers[id] = layer;
    return layer;
  }

  /** Queues a task that is void if the actor crashes first. */
  private queueFor(id: number, time: number, task: () => void): void {
    const layer = this.layerOf(id);
    this.host.queue.add(time, TASK, id, id, (): void => {
      if (this.layers[id] === layer) task();
    });
  }

  private wakeAt(id: number, peer: number, clock: number): void {
    const { era, layers, host } = this;
    const layer = layers[id];
    const futile = !this.carries(id, peer) || !this.carries(peer, id) || this.dispatcher.isPaused(peer);
    if (futile) this.futile++;
    host.queue.add(Math.max(host.time, this.timeAt(id, clock)), futile ? FUTILE_TASK : TASK, id, era, (): void => {
      if (layers[id] === layer) layer?.wake(peer, clock, this.clockOf(id));
    });
  }

  private transmit(from: number, to: number, frame: Frame<unknown>, again: boolean): void {
    const { traffic } = this.host;
    if (again) traffic.resends++;
    else if (frame.kind !== "data") traffic.control++;
    this.carry(from, to, frame.message, (): void => this.layerOf(to).receive(from, frame, this.clockOf(to)));
  }

  /** Takes a frame or a datagram over the wire. */
  private carry(from: number, to: number, message: unknown, receive: () => void): void {
    const { host, draws } = this;
    const { traffic } = host;
    const open = this.dispatcher.isUp(from) && this.carries(from, to);
    if (!open || draws.draw() < this.loss) {
      traffic[open ? "lost" : "blocked"]++;
      return;
    }
    const arrive = (): void => {
      if (this.carries(from, to)) receive();
      else traffic.blocked++;
    };
    const copies = draws.draw() < this.duplication ? 2 : 1;
    traffic.duplicated += copies - 1;
    for (let copy = 0; copy < copies; copy++) {
      const late = draws.draw() < this.reordering;
      if (late) traffic.reordered++;
      const delay = host.delayOf(from, to, message) + (late ? 2 * this.resendMs * draws.draw() : 0);
      host.queue.add(host.time + delay, TASK, to, from, arrive);
    }
  }
}
