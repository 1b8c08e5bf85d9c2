// What members of a live session say to each other so that a repair loses no cast. Posts follow the tree, and the
// messages here go directly.

/** "subtree" travels to `target`, and goes on from there as "below". */
export type Spread = "member" | "everyone" | "group" | "subtree" | "below" | "nearest";

/** The posts that are worth sending again. Most others describe state, which is asserted anew after a repair. */
export type Content =
  | { readonly type: "data"; readonly payload: Uint8Array }
  | {
      readonly type: "command";
      readonly resource: string;
      readonly fence: number;
      readonly sequence: number;
      readonly payload: Uint8Array;
    }
  | { readonly type: "deny"; readonly resource: string }
  | { readonly type: "revoke"; readonly resource: string }
  | { readonly type: "offer"; readonly resource: string }
  | { readonly type: "ballot"; readonly resource: string; readonly request: number }
  | { readonly type: "vote"; readonly resource: string; readonly request: number; readonly inFavour: boolean };

/** A channel is one sender's posts to one audience. Its id is the serial of the first. */
export interface Numbered {
  readonly type: "numbered";
  readonly channel: number;
  readonly serial: number;
  /** The serial of the one before it in the channel, or 0. */
  readonly previous: number;
  /** Nothing, if it only says that the channel has had no more for this receiver. */
  readonly contents: readonly Content[];
}

/** How a post was addressed, as far as its receiver needs to know. */
export interface Address {
  readonly spread: Spread;
  readonly group: string;
}

export interface ChannelEnd extends Address {
  readonly channel: number;
  readonly serial: number;
}

/** Asks whether the receiver has all of these channels. Everyone has confirmed the serials up to `floor`. */
export interface CheckMessage {
  readonly type: "check";
  readonly upTo: number;
  readonly floor: number;
  readonly ends: readonly ChannelEnd[];
}

export interface Lack {
  readonly channel: number;
  /** The last serial that the member has of it, and how long it has been in the channel's group. */
  readonly serial: number;
  readonly joinedMs: number;
}

export interface ReceiptMessage {
  readonly type: "receipt";
  readonly upTo: number;
  readonly lacks: readonly Lack[];
}

export interface OrderedCast {
  readonly sender: number;
  /** That of the root which gave it its place. Two logs that agree in that at one place agree in all before it. */
  readonly era: number;
  readonly serial: number;
  readonly group: string;
  readonly payload: Uint8Array;
}

/** An ordered cast on its way up the tree. `previous` is its sender's last that may not have a place yet, or 0. */
export interface Proposal extends Omit<OrderedCast, "sender" | "era"> {
  readonly type: "proposal";
  readonly previous: number;
}

/** From the root: the casts from the place `first` on. All members have those up to `committed`. */
export interface OrderMessage {
  readonly type: "order";
  readonly era: number;
  readonly first: number;
  readonly casts: readonly OrderedCast[];
  readonly committed: number;
  readonly committedEra: number;
  /** The serial of the receiver's own last cast among those. */
  readonly settled: number;
}

/** The member has every place up to `upTo`. With -1, it could not use what it was sent. */
export interface PlacedMessage {
  readonly type: "placed";
  readonly era: number;
  readonly upTo: number;
}

export type DeliveryMessage =
  | CheckMessage
  | ReceiptMessage
  | (Address & { readonly type: "resent"; readonly body: Numbered })
  /** A post to the nearest of a group has found its one receiver. */
  | { readonly type: "taken"; readonly channel: number }
  | OrderMessage
  | PlacedMessage;
