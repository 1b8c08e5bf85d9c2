// One member's links to the members of other processes: the link layer over core NATS, which may lose messages.
import { type Frame, LinkLayer, type LinkOptions, type LinkOwner } from "../../model/link.js";
import type { Packet } from "../../transport/wire/packet.js";
import { monotonicMs } from "../clock.js";
import type { Inbox } from "../service/network.js";

type Batch = readonly unknown[];

const LINK: LinkOptions = { incarnation: 0, resendMs: 100, maxResendMs: 400, ackDelayMs: 20, maxBacklog: 65536 };
const MAX_BATCH = 64;
/** A batch holds at most one of these, so that few packets need fragments. */
const bulky: ReadonlySet<string> = new Set(["post", "resent", "order", "tree", "surveyed"]);

export class Links implements LinkOwner<number, Batch> {
  private readonly layer: LinkLayer<number, Batch> = new LinkLayer(this, LINK);
  private readonly batches = new Map<number, unknown[]>();
  /** Each peer with a link, and whether the last pruning found it outside the session. */
  private readonly peers = new Map<number, boolean>();

  constructor(
    private readonly id: number,
    private readonly inbox: Inbox,
    private readonly publish: (packet: Packet, again?: boolean) => void,
  ) {}

  /** Whether a member of the session has yet to acknowledge something. */
  owes(members: ReadonlySet<number>): boolean {
    return this.batches.size > 0 || [...members].some((peer) => this.layer.backlog(peer) > 0);
  }

  send(peer: number, message: { readonly type: string; readonly routine?: boolean }): void {
    if (message.type === "beat" || message.routine) {
      // A heartbeat, or the routine renewal of a lease, is not worth acknowledging or resending.
      this.publish({ from: this.id, to: peer, bare: message });
      return;
    }
    if (this.batches.size === 0) setImmediate(() => this.flush());
    const batch = this.batches.get(peer) ?? [];
    this.batches.set(peer, batch);
    if (batch.push(message) === MAX_BATCH || bulky.has(message.type)) this.flush();
  }

  receive(packet: Packet): void {
    if ("bare" in packet) this.inbox.receive(packet.from, this.id, [packet.bare]);
    else {
      this.note(packet.from);
      this.layer.receive(packet.from, packet.frame, monotonicMs());
    }
  }

  /** Forgets the peers that two prunings in a row have found outside the session. */
  prune(members: ReadonlySet<number>): void {
    for (const [peer, wasOutside] of this.peers) {
      this.peers.set(peer, !members.has(peer));
      if (members.has(peer) || !wasOutside) continue;
      this.peers.delete(peer);
      this.layer.forget(peer);
      this.reset(peer);
    }
  }

  close(): void {
    for (const peer of this.peers.keys()) this.layer.forget(peer);
  }

  transmit(to: number, frame: Frame<Batch>, again: boolean): void {
    this.publish({ from: this.id, to, frame }, again);
  }

  deliver(peer: number, batch: Batch): void {
    this.inbox.receive(peer, this.id, batch);
  }

  reset(peer: number): void {
    this.inbox.resetLink(this.id, peer);
  }

  wakeAt(peer: number, at: number): void {
    setTimeout(() => this.layer.wake(peer, at, monotonicMs()), Math.max(1, Math.ceil(at - monotonicMs())));
  }

  private flush(): void {
    for (const [peer, batch] of this.batches) {
      this.note(peer);
      this.layer.send(peer, batch, monotonicMs());
    }
    this.batches.clear();
  }

  private note(peer: number): void {
    if (!this.peers.has(peer)) this.peers.set(peer, false);
  }
}
