import { setTimeout as sleep } from "node:timers/promises";
import { CoppiceError } from "../errors.js";
import type { Graph } from "../graph/graph.js";
import { type Border, type Inland, processOf, type Site } from "../runtime/actors/threads/border.js";
import type { Nats } from "../transport/nats/connect.js";
import { watchConnection } from "../transport/nats/connect.js";
import { Claim } from "./claim.js";
import { DurableStore } from "./durable-store.js";
import { ACK_DELAY_MS, ClusterLinks, type LinksOwner } from "./links.js";
import type { Manifest } from "./manifest.js";
import type { ClusterSettings } from "./options.js";
import { Peer, type PeerOwner } from "./peer.js";
import type { Parcel, Status } from "./wire.js";

const STATUSES_A_LEASE = 10;
/** The actors wait while this much is held back for the store. */
const MAX_HELD_BYTES = 2 ** 22;

/** What is known of a run before it has joined the others. */
export interface BorderPlan {
  readonly settings: ClusterSettings;
  readonly manifest: Manifest;
  /** Of the subjects that carry packets. */
  readonly prefix: string;
  readonly graph: Graph;
  readonly owners: Int32Array;
  readonly reliable: boolean;
  readonly durable: boolean;
  readonly mailBudgetMb: number;
}

/** Joins a run to the other processes, and decides when its actors may run: with a valid claim, and room on the links. */
export class NatsBorder implements Border, PeerOwner, LinksOwner {
  site!: Site;
  run!: Inland;
  readonly store: DurableStore;
  private readonly claim: Claim;
  private links: ClusterLinks | undefined;
  /** By index, with none for this process. */
  private readonly peers: (Peer | undefined)[];
  private readonly others: Peer[];
  /** Each returns whether what it waits for has come. */
  private waiters: (() => boolean)[] = [];
  private waitsFor: readonly number[] = [];
  private ticker: NodeJS.Timeout | undefined;
  private connected = true;
  private scheduled = false;
  private phase: "open" | "finishing" | "closed" = "open";
  private failure: { readonly error: unknown } | undefined;
  private closing: Promise<void> | undefined;

  constructor(
    private readonly nats: Nats,
    private readonly plan: BorderPlan,
  ) {
    const { settings, manifest, reliable } = plan;
    const fail = (error: unknown): void => this.onFailure(error);
    this.claim = new Claim(nats, settings, manifest, fail);
    this.claim.onRenewed = (): void => this.schedule();
    this.store = new DurableStore(this.claim, () => this.schedule(), fail);
    this.peers = Array.from({ length: settings.count }, (_, index) =>
      index === settings.index ? undefined : new Peer(index, reliable, this),
    );
    this.others = this.peers.filter((peer) => peer !== undefined);
    watchConnection(nats, (connected) => this.setConnected(connected), fail);
  }

  get online(): boolean {
    return this.connected && this.claim.leftMs > 0;
  }

  /** Claims the index, and reads back what was stored under it. */
  async open(): Promise<void> {
    const { settings, owners, durable } = this.plan;
    await this.claim.acquire(durable);
    const { incarnation, failures } = this.claim;
    const restored = durable && incarnation > 0 ? await this.store.restore() : new Map();
    if (this.failure) throw this.failure.error;
    this.claim.mendFromNowOn(durable ? (): Uint8Array => this.store.everything() : undefined);
    this.site = { index: settings.index, count: settings.count, incarnation, failures, owners, restored };
  }

  attach(run: Inland): void {
    const { prefix, settings } = this.plan;
    if (this.failure) throw this.failure.error;
    this.run = run;
    this.links = new ClusterLinks(this.nats, prefix, { ...this.site, incarnation: this.claim.epoch }, this);
    for (const peer of this.others) {
      peer.heardAt = performance.now();
      this.links.layer.greet(peer.index, peer.heardAt);
    }
    this.ticker = setInterval(() => this.tick(), settings.leaseMs / STATUSES_A_LEASE);
    this.flush();
  }

  send(to: number, from: number, payload: unknown): void {
    this.peerOf(to).send(to, from, payload);
  }

  request(id: number, mark: number, input: unknown): Promise<unknown> {
    return this.peerOf(id).request(id, mark, input);
  }

  room(id: number): Promise<void> | undefined {
    const peer = this.peerOf(id);
    if (!peer.full) return undefined;
    const { resets } = peer;
    return this.until(() => !peer.full).then(() => {
      if (peer.resets === resets) return;
      const cause = `process ${peer.index} was silent for too long, or has restarted`;
      throw new CoppiceError("STOPPED", `${cause}, and the inputs that waited to go there were dropped`);
    });
  }

  noteEnd(id: number): void {
    for (const peer of this.others) peer.noteEnd(id);
  }

  settled(): Promise<void> | undefined {
    const isSettled = (): boolean => !this.store.holding && this.others.every((peer) => !this.owes(peer));
    return this.phase === "closed" || isSettled() ? undefined : this.until(isSettled);
  }

  async finish(): Promise<void> {
    if (this.phase !== "open") return;
    this.phase = "finishing";
    this.flush();
    const giveUp = performance.now() + this.plan.settings.leaseMs;
    // What the threads did last is still on its way here, and the others wait for acknowledgements.
    await sleep(2 * ACK_DELAY_MS);
    const isDone = (): boolean =>
      !this.store.holding && this.others.every((peer) => !this.owes(peer) || this.isSilent(peer));
    await this.until(() => isDone() || performance.now() > giveUp);
  }

  close(): Promise<void> {
    this.closing ??= this.leave();
    return this.closing;
  }

  schedule(): void {
    if (this.scheduled) return;
    this.scheduled = true;
    setImmediate(() => this.flush());
  }

  onHeard(index: number, status: Status | undefined): void {
    const peer = this.peers[index] as Peer;
    peer.heardAt = performance.now();
    peer.waitsFor = status?.waitsFor ?? peer.waitsFor;
    peer.closed = status?.closed ?? peer.closed;
    if (this.waiters.length > 0 || this.waitsFor.length > 0) this.schedule();
  }

  onParcel(index: number, parcel: Parcel): void {
    if (this.phase !== "closed") this.peers[index]?.receive(parcel);
  }

  onReset(index: number): void {
    const peer = this.peers[index] as Peer;
    peer.closed = false;
    if (this.phase !== "closed") peer.reset(this.edgesTo(index));
  }

  onFailure(error: unknown): void {
    if (this.phase === "closed") return;
    this.failure ??= { error };
    this.run?.fail(error);
  }

  private peerOf(id: number): Peer {
    return this.peers[processOf(id, this.plan.graph.nodes, this.site)] as Peer;
  }

  private *edgesTo(index: number): Iterable<[own: number, other: number]> {
    const { graph, owners, settings } = this.plan;
    for (let node = 0; node < graph.nodes; node++) {
      if (owners[node] !== settings.index) continue;
      for (let edge = graph.offsets[node]; edge < graph.offsets[node + 1]; edge++) {
        if (owners[graph.targets[edge]] === index) yield [node, graph.targets[edge]];
      }
    }
  }

  private owes(peer: Peer): boolean {
    return !peer.closed && (peer.unsentBytes > 0 || this.links?.layer.backlog(peer.index) !== 0);
  }

  private isSilent({ closed, heardAt }: Peer): boolean {
    return closed || performance.now() - heardAt > this.plan.settings.leaseMs;
  }

  private until(holds: () => boolean): Promise<void> {
    this.schedule();
    return new Promise((resolve) => {
      this.waiters.push(() => {
        const isOver = this.phase === "closed" || holds();
        if (isOver) resolve();
        return isOver;
      });
    });
  }

  private setConnected(connected: boolean): void {
    this.connected = connected;
    this.schedule();
  }

  private tick(): void {
    // Others are not silent just because this process cannot hear.
    if (!this.online) for (const peer of this.others) peer.heardAt = performance.now();
    this.announce();
    this.schedule();
  }

  private announce(): void {
    this.links?.announce({ type: "status", waitsFor: this.waitsFor, closed: this.phase === "closed" });
  }

  private flush(): void {
    const { links } = this;
    this.scheduled = false;
    if (links && this.phase !== "closed") {
      for (const peer of this.others) {
        peer.flush((parcel) => links.layer.send(peer.index, [parcel], performance.now()));
        if (!(peer.full && this.online && this.isSilent(peer))) continue;
        // A process that is down must not hold up the others for ever.
        links.layer.forget(peer.index);
        links.layer.greet(peer.index, performance.now());
        peer.reset(this.edgesTo(peer.index));
      }
      this.regulate();
    }
    if (this.waiters.length > 0) this.waiters = this.waiters.filter((isOver) => !isOver());
  }

  private regulate(): void {
    const { mailBudgetMb } = this.plan;
    const full = this.others.filter((peer) => peer.full);
    const waitsFor = full.map(({ index }) => index);
    const isNews = String(waitsFor) !== String(this.waitsFor);
    this.waitsFor = waitsFor;
    if (isNews) this.announce();
    const waits = (full.length > 0 && !this.waitsForItself()) || this.store.heldBytes > MAX_HELD_BYTES;
    this.run.permit(waits || this.phase !== "open" ? 0 : this.claim.leftMs);
    const over = full.find(({ unsentBytes }) => unsentBytes > mailBudgetMb * 2 ** 20 + MAX_HELD_BYTES);
    if (!over) return;
    const problem = `the mail that waits to go to process ${over.index} outgrew the budget of ${mailBudgetMb} MB`;
    this.onFailure(new CoppiceError("ACTOR_FAILED", problem));
  }

  /** Processes that wait for each other in a circle must go on, or none would ever get through its mail. */
  private waitsForItself(): boolean {
    const reached = new Set(this.waitsFor);
    for (const index of reached) {
      const peer = this.peers[index];
      if (peer && !this.isSilent(peer)) for (const next of peer.waitsFor) reached.add(next);
    }
    return reached.has(this.site.index);
  }

  private async leave(): Promise<void> {
    const { connection } = this.nats;
    this.phase = "closed";
    clearInterval(this.ticker);
    this.announce();
    for (const { index } of this.others) this.links?.layer.forget(index);
    this.flush();
    if (this.connected) {
      const patience = sleep(this.plan.settings.leaseMs, undefined, { ref: false });
      await Promise.race([this.claim.release().catch(() => {}), patience]);
    } else this.claim.release().catch(() => {});
    await connection.close();
  }
}
