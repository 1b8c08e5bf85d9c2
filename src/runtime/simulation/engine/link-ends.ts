import { type Graph, slotOf } from "../../../graph/graph.js";

/** No contact yet. Any other end is twice the believed incarnation plus two, and one more while a reset is owed. */
const UNMET = 0;
const OWED = 1;

/** On reliable links with restarts: the incarnation of each peer that each of a shard's actors is talking to. */
export class LinkEnds {
  private readonly graph: Graph;
  private readonly incarnations: Int32Array;
  private readonly queueReset: (id: number, peer: number) => void;
  /** By edge. Other shards' parts are never touched, and so take no memory. */
  private readonly ofEdges: Int32Array;
  /** Between actors with no edge: by peer and then by actor, and the peers of each actor. */
  private readonly ofStrangers = new Map<number, Map<number, number>>();
  private readonly strangers = new Map<number, number[]>();

  constructor(graph: Graph, incarnations: Int32Array, queueReset: (id: number, peer: number) => void) {
    this.graph = graph;
    this.incarnations = incarnations;
    this.queueReset = queueReset;
    this.ofEdges = new Int32Array(graph.targets.length);
  }

  /** -1 before their first contact. */
  believed(id: number, peer: number): number {
    return (this.get(id, peer) >> 1) - 1;
  }

  /** Returns the incarnation that the actor is talking to, which is this one if it is their first contact. */
  meet(id: number, peer: number, incarnation: number): number {
    // A spawned actor never restarts.
    if (peer >= this.graph.nodes) return 0;
    const believed = this.believed(id, peer);
    if (believed >= 0) return believed;
    this.set(id, peer, 2 * incarnation + 2);
    if (incarnation !== this.incarnations[peer]) this.oweReset(id, peer);
    return incarnation;
  }

  /** The actor has been told of the peer's latest incarnation. */
  told(id: number, peer: number): void {
    this.set(id, peer, 2 * this.incarnations[peer] + 2);
  }

  forget(id: number): void {
    const { nodes, offsets } = this.graph;
    if (id < nodes) this.ofEdges.fill(UNMET, offsets[id], offsets[id + 1]);
    for (const peer of this.strangers.get(id) ?? []) this.ofStrangers.get(peer)?.delete(id);
    this.strangers.delete(id);
  }

  restarted(peer: number): void {
    const { offsets, targets } = this.graph;
    for (let edge = offsets[peer]; edge < offsets[peer + 1]; edge++) this.oweReset(targets[edge], peer);
    for (const id of this.ofStrangers.get(peer)?.keys() ?? []) this.oweReset(id, peer);
  }

  private oweReset(id: number, peer: number): void {
    const end = this.get(id, peer);
    if (end === UNMET || end & OWED) return;
    this.set(id, peer, end | OWED);
    this.queueReset(id, peer);
  }

  private edgeOf(id: number, peer: number): number {
    return id < this.graph.nodes ? slotOf(this.graph, id, peer) : -1;
  }

  private get(id: number, peer: number): number {
    const edge = this.edgeOf(id, peer);
    return edge >= 0 ? this.ofEdges[edge] : (this.ofStrangers.get(peer)?.get(id) ?? UNMET);
  }

  private set(id: number, peer: number, end: number): void {
    const edge = this.edgeOf(id, peer);
    if (edge >= 0) {
      this.ofEdges[edge] = end;
      return;
    }
    const ends = this.ofStrangers.get(peer) ?? new Map<number, number>();
    if (!ends.has(id) && !this.strangers.get(id)?.push(peer)) this.strangers.set(id, [peer]);
    this.ofStrangers.set(peer, ends.set(id, end));
  }
}
