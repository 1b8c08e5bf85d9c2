import { BELIEFS, columnOf, INBOX } from "./columns.js";
import { BELIEF_BITS, type Reactions } from "./reactions.js";
import { CLOSED } from "./sorted-lists.js";
import type { StateSet } from "./state-set.js";

const INCARNATION = (1 << BELIEF_BITS) - 1;

/**
 * What crashes do to reliable links, by the rules of the reference machine's `Mail`. Actors are known by their slots.
 * `owed` and `admits` read the state at hand, and the others change the draft.
 */
export class LinkEnds {
  constructor(
    private readonly reactions: Reactions,
    private readonly set: StateSet,
  ) {}

  /** The peers whose restart the actor has yet to learn of. */
  owed(slot: number): number[] {
    const { first, rest } = this.reactions.tables[slot].beliefs;
    const peers: number[] = [];
    for (let on = this.set.values[columnOf(slot) + BELIEFS]; on > CLOSED; on = rest[on]) {
      const peer = first[on] >> BELIEF_BITS;
      if ((first[on] & INCARNATION) < this.incarnationIn(peer, this.set.values[columnOf(peer)])) peers.push(peer);
    }
    return peers;
  }

  /** Whether a message can arrive with no reset before it. */
  admits(slot: number, letter: number): boolean {
    const { senders, incarnations } = this.reactions;
    const believed = this.beliefIn(slot, this.set.values[columnOf(slot) + BELIEFS], senders[letter]);
    return believed < 0 || believed === incarnations[letter];
  }

  delivered(slot: number, letter: number): void {
    this.believe(slot, this.reactions.senders[letter], this.reactions.incarnations[letter]);
  }

  /** Whether a message that is sent now is for the incarnation that would get it. */
  reaches(slot: number, peer: number): boolean {
    const incarnation = this.incarnationIn(peer, this.set.get(columnOf(peer)));
    return this.believe(slot, peer, incarnation) === incarnation;
  }

  reset(slot: number, peer: number): void {
    const { set, reactions } = this;
    const column = columnOf(slot) + BELIEFS;
    this.discard(peer, slot, Number.POSITIVE_INFINITY);
    set.set(
      column,
      reactions.tables[slot].beliefs.filter(set.get(column), (belief) => belief >> BELIEF_BITS !== peer),
    );
    this.reaches(slot, peer);
  }

  private believe(slot: number, peer: number, incarnation: number): number {
    const { set } = this;
    const column = columnOf(slot) + BELIEFS;
    const believed = this.beliefIn(slot, set.get(column), peer);
    if (believed >= 0) return believed;
    set.set(column, this.reactions.tables[slot].beliefs.with(set.get(column), (peer << BELIEF_BITS) | incarnation));
    if (incarnation > 0) this.discard(slot, peer, incarnation);
    return incarnation;
  }

  /** Takes from an actor's mail what a peer sent before an incarnation. */
  private discard(slot: number, peer: number, incarnation: number): void {
    const { tables, senders, incarnations } = this.reactions;
    const column = columnOf(slot) + INBOX;
    const keeps = (letter: number): boolean => senders[letter] !== peer || incarnations[letter] >= incarnation;
    this.set.set(column, tables[slot].inboxes.filter(this.set.get(column), keeps));
  }

  private beliefIn(slot: number, beliefs: number, peer: number): number {
    const { first, rest } = this.reactions.tables[slot].beliefs;
    for (let on = beliefs; on > CLOSED; on = rest[on])
      if (first[on] >> BELIEF_BITS === peer) return first[on] & INCARNATION;
    return -1;
  }

  private incarnationIn(slot: number, local: number): number {
    return this.reactions.tables[slot].locals[local].incarnation;
  }
}
