import { randomInt } from "node:crypto";
import { setTimeout as sleep } from "node:timers/promises";
import type { Subscription } from "@nats-io/transport-node";
import { CoppiceError } from "../../errors.js";
import type { DirectoryRequest } from "../../protocols/membership/directory.js";
import type { Seat } from "../../protocols/membership/records.js";
import { Bucket } from "../../transport/nats/bucket.js";
import { connectNats, IMPATIENT, type Nats, watchConnection } from "../../transport/nats/connect.js";
import { claimDomain } from "../../transport/nats/domains.js";
import { publishPacket, subscribeToPackets, tokenOf } from "../../transport/nats/packets.js";
import { Reassembler } from "../../transport/wire/fragments.js";
import { encodePacket, type Packet, PacketDecoder } from "../../transport/wire/packet.js";
import type { RemoteSettings } from "../messages.js";
import { DIRECTORY, type Inbox, type Network } from "../service/network.js";
import type { NetworkStatus } from "../status-types.js";
import { KvDirectory } from "./directory.js";
import { Links } from "./links.js";

/** Ids are drawn at random, so that they need no agreement and survive the loss of the directory. */
const ID_LIMIT = 2 ** 48;
/** How long a process that leaves waits for its last messages to be acknowledged. */
const FAREWELL_MS = 500;

const DROP_REPORT_MS = 1000;

interface Local {
  readonly links: Links;
  readonly reassembler: Reassembler;
  readonly subscription: Subscription;
}

class NatsNetwork implements Network {
  private readonly locals = new Map<number, Local>();
  private readonly decoder = new PacketDecoder((id) => this.locals.has(id));
  private readonly farewells = new Set<Promise<void>>();
  private readonly counts = { packetsSent: 0, packetsReceived: 0, packetsResent: 0, reconnects: 0 };
  private unsent = 0;
  private connected = true;
  private directoryAnswers = true;
  private dropReport: NodeJS.Timeout | undefined = undefined;
  private outageReport: NodeJS.Timeout | undefined = undefined;
  private members: ReadonlySet<number> = new Set();

  constructor(
    private readonly nats: Nats,
    private readonly directory: KvDirectory,
    private readonly inbox: Inbox,
    private readonly prefix: string,
    readonly leaseMs: number,
  ) {
    setInterval(() => {
      for (const { links, reassembler } of this.locals.values()) {
        links.prune(this.members);
        reassembler.keepOnly(this.members);
      }
    }, 2 * leaseMs);
    watchConnection(
      nats,
      (connected) => this.setConnected(connected),
      (error) => inbox.onFailure(error),
    );
  }

  describe(): string {
    return `${this.nats.where}: ${this.directory.trouble || "the directory does not answer"}`;
  }

  status(): NetworkStatus {
    const { connection } = this.nats;
    const { bucket, trouble, failures } = this.directory;
    const info = this.connected && connection.info;
    const packetsDropped = { ...this.decoder.dropped, offline: this.unsent };
    return {
      connection: this.connected ? "connected" : "reconnecting",
      server: info ? { address: connection.getServer(), version: info.version, maxPayload: info.max_payload } : null,
      directory: { replicas: bucket.replicas, error: trouble || null },
      counters: { ...this.counts, packetsDropped, directoryFailures: failures },
    };
  }

  attach(): number {
    const id = randomInt(DIRECTORY + 1, ID_LIMIT);
    const links = new Links(id, this.inbox, (packet, again) => this.publish(packet, again));
    const reassembler = new Reassembler();
    const subscription = subscribeToPackets(this.nats, this.prefix + id, reassembler, (bytes) => {
      this.counts.packetsReceived++;
      const packet = this.decoder.decode(bytes);
      if (!packet) this.reportDrop();
      else if (packet.to === id) links.receive(packet);
    });
    this.locals.set(id, { links, reassembler, subscription });
    return id;
  }

  detach(id: number): void {
    const farewell = this.seeOff(id).then(() => void this.farewells.delete(farewell));
    this.farewells.add(farewell);
  }

  send(from: number, to: number, message: unknown): void {
    if (to !== DIRECTORY) {
      this.locals.get(from)?.links.send(to, message as { type: string });
      return;
    }
    this.directory.handle(message as DirectoryRequest).then(
      (reply) => {
        const answers = !this.directory.trouble;
        if (this.directoryAnswers !== answers) this.inbox.onStatus("directory");
        this.directoryAnswers = answers;
        if (reply) this.inbox.receive(DIRECTORY, from, [reply]);
      },
      (error) => this.inbox.onFailure(error),
    );
  }

  setMembers(seats: readonly Seat[]): void {
    this.members = new Set(seats.map(({ id }) => id));
  }

  /** The directory's ceiling keeps fences rising, whatever the clocks say. */
  delayOf(): number {
    return 0;
  }

  async close(): Promise<void> {
    await Promise.all(this.farewells);
    await Promise.race([this.nats.connection.flush().catch(() => {}), sleep(FAREWELL_MS)]);
  }

  private async seeOff(id: number): Promise<void> {
    const local = this.locals.get(id);
    const giveUp = performance.now() + FAREWELL_MS;
    while (local?.links.owes(this.members) && performance.now() < giveUp) await sleep(5);
    local?.links.close();
    if (!this.nats.connection.isClosed()) local?.subscription.unsubscribe();
    this.locals.delete(id);
  }

  private publish(packet: Packet, again: boolean = false): void {
    const { connection } = this.nats;
    if (connection.isClosed()) return;
    // The client would keep it only until its next attempt to connect.
    if (!this.connected) {
      this.unsent++;
      this.reportDrop();
      return;
    }
    this.counts.packetsSent++;
    if (again) this.counts.packetsResent++;
    publishPacket(this.nats, this.prefix + packet.to, packet.from, encodePacket(packet));
  }

  private reportDrop(): void {
    this.dropReport ??= setTimeout(() => {
      this.dropReport = undefined;
      this.inbox.onStatus("dropped");
    }, DROP_REPORT_MS);
  }

  private setConnected(connected: boolean): void {
    if (connected === this.connected) return;
    this.connected = connected;
    clearTimeout(this.outageReport);
    if (connected) {
      this.counts.reconnects++;
      this.inbox.onOutage(undefined);
    } else {
      const problem = `NATS at ${this.nats.where} has been out of reach for longer than a lease`;
      this.outageReport = setTimeout(() => this.inbox.onOutage(new CoppiceError("UNREACHABLE", problem)), this.leaseMs);
    }
    this.inbox.onStatus("connection");
  }
}

export async function natsNetwork(
  { nats: settings, name, leaseMs, replicas }: RemoteSettings,
  inbox: Inbox,
): Promise<Network> {
  const nats = await connectNats(settings, IMPATIENT);
  const token = tokenOf(name);
  const prefix = `coppice.session.${token}.`;
  const directory = new KvDirectory(nats, new Bucket(nats, `coppice-session-${token}`, `${prefix}turn`), replicas);
  await directory.open();
  await claimDomain(nats, `${prefix}domain`, (error) => inbox.onFailure(error));
  return new NatsNetwork(nats, directory, inbox, prefix, leaseMs);
}
