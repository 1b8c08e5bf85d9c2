import type { DefinedActor } from "../actor.js";
import type { Subject } from "./evaluator.js";
import { Entry, ReadyList } from "./pending.js";
import type { Topology } from "./topology.js";
import type { Wire } from "./wire.js";

/** One actor's end of a reliable link. */
interface LinkEnd {
  /** The incarnation of the peer that it is talking to, once the two have had to do with each other. */
  believed: number | undefined;
  /** The last one that a reset told it of. */
  told: number;
  reset: Entry | undefined;
  /** What the peer has sent, oldest first, and when the last of it is due. */
  readonly incoming: Set<Entry>;
  lastDue: number;
}

export class Resident implements Subject {
  state: unknown = undefined;
  handled = 0;
  incarnation = 0;
  status: "new" | "up" | "down" | "gone" | "stopped" = "new";
  paused = false;
  /** How many messages, timers and spawns it has numbered. */
  numbered = 0;
  /** All that is pending for it. */
  readonly inbox = new Set<Entry>();
  readonly timers = new Map<string, Entry>();
  /** Its messages in flight, by number. A duplicate shares the number, and heads the chain of copies. */
  readonly outbox = new Map<number, Entry>();
  readonly ends = new Map<number, LinkEnd>();
  /** The actors that believe in one of its incarnations. */
  readonly believers = new Set<number>();

  constructor(
    readonly id: number,
    readonly slot: number,
    readonly actor: DefinedActor,
    readonly config: unknown,
  ) {}
}

/** Takes one copy out of a chain, and returns the chain's head. */
function without(head: Entry | undefined, entry: Entry): Entry | undefined {
  if (head === entry) return entry.copy;
  for (let copy = head; copy; copy = copy.copy) if (copy.copy === entry) copy.copy = entry.copy;
  return head;
}

/** All that is pending, and the rules for what may happen next on each kind of link. */
export class Mail {
  readonly residents = new Map<number, Resident>();
  readonly ready = new ReadyList();
  /** Until every node has started, nothing else happens. */
  open = false;

  constructor(
    private readonly reliable: boolean,
    private readonly topology: Topology,
    private readonly wire: Wire,
  ) {}

  at(id: number): Resident {
    return this.residents.get(id) as Resident;
  }

  /** Whether a datagram that came now would be lost. */
  isDoomed({ kind, from, node }: Entry): boolean {
    if (this.reliable || kind !== "message") return false;
    const { status } = this.at(node);
    return (status !== "up" && status !== "new") || !this.topology.connects(from, node);
  }

  add(entry: Entry): Entry {
    const { kind, node, from, number, payload } = entry;
    const receiver = this.at(node);
    receiver.inbox.add(entry);
    if (kind === "timer") receiver.timers.set(payload as string, entry);
    if (kind === "reset") this.endOf(receiver, from).reset = entry;
    if (kind === "message") {
      const { outbox } = this.at(from);
      entry.copy = outbox.get(number);
      outbox.set(number, entry);
      if (this.reliable) this.endOf(receiver, from).incoming.add(entry);
    }
    this.refresh(entry);
    return entry;
  }

  remove(entry: Entry | undefined): void {
    if (!entry) return;
    const { kind, node, from, number, payload } = entry;
    const receiver = this.at(node);
    receiver.inbox.delete(entry);
    this.ready.set(entry, false);
    if (kind === "timer") receiver.timers.delete(payload as string);
    if (kind === "reset") this.endOf(receiver, from).reset = undefined;
    if (kind !== "message") return;
    const { outbox } = this.at(from);
    const others = without(outbox.get(number), entry);
    if (others) outbox.set(number, others);
    else outbox.delete(number);
    if (!this.reliable) return;
    const end = this.endOf(receiver, from);
    end.incoming.delete(entry);
    this.refreshFirst(end);
  }

  /** Returns the message. On a reliable link, one for an incarnation that has ended is never in flight. */
  send(sender: Resident, to: number, message: unknown, now: number): Entry {
    const receiver = this.at(to);
    const number = sender.numbered++;
    let due = now + this.wire.delayOf(sender.id, number);
    let lost = false;
    if (this.reliable) {
      due += this.wire.resendingMs(this.wire.resendsOf(sender.id, number));
      const believed = this.believe(sender, receiver, receiver.incarnation, now);
      lost = believed < receiver.incarnation || (receiver.status !== "up" && receiver.status !== "new");
      const end = lost ? undefined : this.endOf(receiver, sender.id);
      if (end) due = end.lastDue = Math.max(due, end.lastDue);
    }
    const entry = new Entry("message", to, sender.id, number, message, due);
    entry.incarnation = sender.incarnation;
    return lost ? entry : this.add(entry);
  }

  delivered({ node, from, incarnation }: Entry, now: number): void {
    if (this.reliable) this.believe(this.at(node), this.at(from), incarnation, now);
  }

  /** The actor loses its timers and its ends of links. Datagrams stay in flight, and so does all that it has sent. */
  crashed(resident: Resident): void {
    for (const entry of resident.inbox) if (this.reliable || entry.kind !== "message") this.remove(entry);
    for (const peer of resident.ends.keys()) this.at(peer).believers.delete(resident.id);
    resident.ends.clear();
    this.refreshAll(resident);
  }

  restarted(resident: Resident, now: number): void {
    for (const believer of resident.believers) this.oweReset(this.at(believer), resident, now);
  }

  /** A link layer may report a restart to an actor that is owed no reset, so any that is news is allowed. */
  isNews(resident: Resident, peer: Resident, incarnation: number): boolean {
    const told = resident.ends.get(peer.id)?.told ?? 0;
    return this.reliable && incarnation > told && incarnation <= peer.incarnation;
  }

  /** What the actor sent before, and what the peer's earlier incarnations sent, will never arrive. */
  reset(resident: Resident, peer: Resident, incarnation: number, now: number): void {
    const end = this.endOf(resident, peer.id);
    this.remove(end.reset);
    for (const entry of peer.ends.get(resident.id)?.incoming ?? []) this.remove(entry);
    end.believed = undefined;
    end.told = incarnation;
    this.believe(resident, peer, incarnation, now);
    this.refreshFirst(end);
  }

  /** Call it when a fault may have changed what can reach an actor. */
  refreshAll(resident: Resident): void {
    for (const entry of resident.inbox) this.refresh(entry);
  }

  private refresh(entry: Entry): void {
    this.ready.set(entry, this.canHappen(entry));
  }

  private refreshFirst({ incoming }: LinkEnd): void {
    const [first] = incoming;
    if (first) this.refresh(first);
  }

  private canHappen(entry: Entry): boolean {
    const { kind, node, from } = entry;
    const { status, paused, ends } = this.at(node);
    if (kind === "start") return this.open || from < 0;
    if (!this.open) return false;
    if (this.isDoomed(entry)) return true;
    if (status !== "up" || paused) return false;
    if (kind === "timer" || !this.reliable) return true;
    if (!this.topology.connects(from, node)) return false;
    if (kind === "reset") return true;
    const { incoming, believed = entry.incarnation } = ends.get(from) as LinkEnd;
    const [first] = incoming;
    return entry === first && entry.incarnation === believed;
  }

  private endOf({ ends }: Resident, peer: number): LinkEnd {
    const end = ends.get(peer) ?? { believed: undefined, told: 0, reset: undefined, incoming: new Set(), lastDue: 0 };
    ends.set(peer, end);
    return end;
  }

  /** Returns the incarnation of the peer that the actor is talking to, which is this one if it is their first contact. */
  private believe(resident: Resident, peer: Resident, incarnation: number, now: number): number {
    const end = this.endOf(resident, peer.id);
    if (end.believed !== undefined) return end.believed;
    end.believed = incarnation;
    peer.believers.add(resident.id);
    for (const entry of end.incoming) if (entry.incarnation < incarnation) this.remove(entry);
    this.refreshFirst(end);
    this.oweReset(resident, peer, now);
    return incarnation;
  }

  private oweReset(resident: Resident, peer: Resident, now: number): void {
    const { believed = peer.incarnation, reset } = this.endOf(resident, peer.id);
    if (reset || believed === peer.incarnation) return;
    // A reset takes none of the peer's numbers, since it is not the peer's doing.
    const number = -1 - resident.id;
    this.add(new Entry("reset", resident.id, peer.id, number, undefined, now + this.wire.delayOf(peer.id, number)));
  }
}
