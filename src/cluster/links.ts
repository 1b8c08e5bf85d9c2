// One process's links to the others: the link layer over core NATS.
import { type Frame, LinkLayer, type LinkOwner } from "../model/link.js";
import type { Site } from "../runtime/actors/threads/border.js";
import type { Nats } from "../transport/nats/connect.js";
import { publishPacket, subscribeToPackets } from "../transport/nats/packets.js";
import { Reassembler } from "../transport/wire/fragments.js";
import { encodePacket, type Packet, PacketDecoder } from "../transport/wire/packet.js";
import { layout, type Parcel, type Status } from "./wire.js";

export const ACK_DELAY_MS = 10;
/** Credit bounds the backlog, so the link layer never has to give up. */
const LINK = { resendMs: 250, maxResendMs: 1000, ackDelayMs: ACK_DELAY_MS, maxBacklog: Number.POSITIVE_INFINITY };

export interface LinksOwner {
  /** While it is false, packets are dropped. */
  readonly online: boolean;
  /** Comes after all else that a packet brings. */
  onHeard(peer: number, status: Status | undefined): void;
  onParcel(peer: number, parcel: Parcel): void;
  onReset(peer: number): void;
  onFailure(error: unknown): void;
}

export class ClusterLinks implements LinkOwner<number, readonly Parcel[]> {
  readonly layer: LinkLayer<number, readonly Parcel[]>;

  /** A process listens on the prefix followed by its index. Statuses go to the index past the last. */
  constructor(
    private readonly nats: Nats,
    private readonly prefix: string,
    private readonly site: Site,
    private readonly owner: LinksOwner,
  ) {
    const { index, count, incarnation } = site;
    this.layer = new LinkLayer(this, { ...LINK, incarnation });
    for (const address of [index, count]) {
      const decoder = new PacketDecoder<Parcel | Status>((to) => to === address, layout);
      subscribeToPackets(nats, prefix + address, new Reassembler(), (bytes) => {
        const packet = decoder.decode(bytes);
        if (packet && packet.from !== index && packet.from < count) this.receive(packet);
      });
    }
  }

  announce(status: Status): void {
    this.publish({ from: this.site.index, to: this.site.count, bare: status });
  }

  transmit(to: number, frame: Frame<readonly Parcel[]>): void {
    this.publish({ from: this.site.index, to, frame });
  }

  deliver(peer: number, [parcel]: readonly Parcel[]): void {
    this.owner.onParcel(peer, parcel);
  }

  reset(peer: number): void {
    this.owner.onReset(peer);
  }

  wakeAt(peer: number, at: number): void {
    setTimeout(() => this.layer.wake(peer, at, performance.now()), Math.max(1, at - performance.now())).unref();
  }

  private receive(packet: Packet<Parcel | Status>): void {
    try {
      if ("frame" in packet) this.layer.receive(packet.from, packet.frame as Frame<Parcel[]>, performance.now());
      this.owner.onHeard(packet.from, "bare" in packet ? (packet.bare as Status) : undefined);
    } catch (error) {
      this.owner.onFailure(error);
    }
  }

  private publish(packet: Packet): void {
    if (!this.owner.online || this.nats.connection.isClosed()) return;
    publishPacket(this.nats, this.prefix + packet.to, packet.from, encodePacket(packet, layout));
  }
}
