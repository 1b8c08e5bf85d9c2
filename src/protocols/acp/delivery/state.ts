import type { Audience } from "../inputs.js";
import type { Labels } from "../labels.js";
import type { Address, CheckMessage, Numbered, OrderedCast, Proposal } from "./messages.js";

export interface Channel extends Address {
  readonly id: number;
  readonly key: string;
  readonly to: Audience;
  readonly ttl: number | undefined;
  /** The serial of its latest post. */
  last: number;
  /** For the nearest of a group: a member has it; or one has said that it would take it. */
  taken: boolean;
  wanted: boolean;
}

/** A post that not everyone has confirmed, with the tree that it was sent on. */
export interface Sent {
  readonly channel: Channel;
  readonly body: Numbered;
  readonly at: number;
  readonly tree: Labels;
}

/** What a sender knows of a member: the serial that it has confirmed, and the check that it has yet to answer. */
export interface Recipient {
  confirmed: number;
  check: CheckMessage | null;
  checkedAt: number;
}

/** What a receiver knows of a sender. */
export interface Source {
  floor: number;
  /** By channel: the last serial that was read. */
  readonly read: Map<number, number>;
  /** Those of them that were for the nearest, and that this member has said it did not get. */
  readonly refused: Set<number>;
  /** The posts that have overtaken an earlier one. */
  readonly early: Map<number, (Address & { readonly body: Numbered })[]>;
}

/** A member's copy of the one order of casts. */
export interface Order {
  era: number;
  /** How many places it has delivered, the era of the last, and the casts of the places that follow. */
  delivered: number;
  deliveredEra: number;
  log: OrderedCast[];
  /** By sender: the serial of its last cast that was delivered. */
  readonly serials: Map<number, number>;
  /** Its own casts that are not yet delivered, and when it last proposed them all. */
  pending: Omit<Proposal, "type" | "previous">[];
  proposedAt: number;
  /** At the root: how many places each other member has, and each sender's last serial with a place. */
  lead: { readonly placed: Map<number, number>; readonly serials: Map<number, number> } | null;
}

/** A live member's part in the delivery of casts. */
export interface Delivery {
  /** Its last serial, and the last as of the previous round of checks. */
  serial: number;
  aged: number;
  outbox: Sent[];
  readonly channels: Map<string, Channel>;
  readonly recipients: Map<number, Recipient>;
  readonly sources: Map<number, Source>;
  /** When it joined each of its groups. */
  readonly joinedAt: Map<string, number>;
  order: Order | null;
  ticking: boolean;
  /** It has been taken out of the tree, and is not back yet. */
  absent: boolean;
}

export function newDelivery(): Delivery {
  return {
    serial: 0,
    aged: 0,
    outbox: [],
    channels: new Map(),
    recipients: new Map(),
    sources: new Map(),
    joinedAt: new Map(),
    order: null,
    ticking: false,
    absent: false,
  };
}
