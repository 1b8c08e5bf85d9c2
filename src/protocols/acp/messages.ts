import type { Content, DeliveryMessage, Numbered, Proposal, Spread } from "./delivery/messages.js";
import type { FloorMode } from "./inputs.js";
import type { LiveMessage } from "./live/messages.js";

/** The bits of a demand. A steal is always exclusive too. */
export const EXCLUSIVE = 1;
export const SHARED = 2;
export const STEAL = 4;

/** How badly a lender needs its token back: not at all, after this pass, or as soon as the holders can be revoked. */
export const UNWANTED = 0;
export const WANTED = 1;
export const URGENT = 2;

/** Names one loan of a token. A round is known by its first fence; a step is the lender's count of its loans. */
export interface Stamp {
  /** The controller's epoch, or in a live session with leases the number of its roll call. */
  readonly epoch: number;
  readonly round: number;
  /** 0 for a loan that a roll call adopted. */
  readonly step: number;
}

/** All that the sender's side of the tree waits for. It replaces what was sent before, so no demand cancels. */
export interface Demand {
  readonly resource: string;
  readonly modes: number;
  readonly priority: number;
  /** The shortest duration that one of those requests allows itself. */
  readonly turnMs: number;
  /** The lowest fence that one of the writers last held: 0 if it never has, and UNRANKED if no record is kept. */
  readonly lastServed: number;
  /** The sender's clock, which anchors the next lease. */
  readonly clock: number;
}

export const UNRANKED = -1;
export const NO_DEMAND = { modes: 0, priority: 0, turnMs: Number.POSITIVE_INFINITY, lastServed: UNRANKED } as const;

interface RequestMessage extends Demand {
  readonly type: "request";
  /** The last roll call that the sender answered; 0 where there are none. */
  readonly epoch: number;
}

export interface GrantMessage extends Stamp {
  readonly type: "grant";
  readonly resource: string;
  readonly mode: number;
  /** The highest fence used so far. The borrower may use those above it, up to `lastFence`. */
  readonly fence: number;
  readonly lastFence: number;
  /** On the borrower's clock. */
  readonly deadline: number;
  readonly recall: number;
  /** Under least-recently-served, a node last served above this fence must wait: someone elsewhere is ahead of it. */
  readonly cutoff: number;
}

export interface ReturnMessage extends Stamp, Demand {
  readonly type: "return";
  readonly fence: number;
}

export interface RecallMessage extends Stamp {
  readonly type: "recall";
  readonly resource: string;
  readonly recall: number;
  readonly cutoff: number;
}

export interface RenewMessage extends Stamp {
  readonly type: "renew";
  readonly resource: string;
  readonly clock: number;
}

export interface ExtendMessage extends Stamp {
  readonly type: "extend";
  readonly resource: string;
  readonly deadline: number;
}

export interface ProbeMessage extends Stamp {
  readonly type: "probe";
  readonly resource: string;
}

/** The sender has no room for the resource, or no lease reaches it, so all who wait behind the receiver are denied. */
export interface FullMessage {
  readonly type: "full";
  readonly resource: string;
  readonly reason: "limit" | "lease";
}

/** Climbs until it meets the token's trail, then follows the loans down to the holders. */
export interface SeekMessage {
  readonly type: "seek";
  readonly purpose: "try-exclusive" | "try-shared" | "revoke" | "query";
  readonly resource: string;
  readonly origin: number;
  /** The request or query that it serves, or the member to revoke, where -1 is everyone. */
  readonly subject: number;
  readonly descending: boolean;
  readonly ttl: number;
}

export interface ClaimSummary {
  readonly request: number;
  readonly mode: FloorMode;
  readonly fence: number;
  readonly turnMs: number;
}

/** What a query has found out. */
export interface Findings {
  readonly query: number;
  readonly answeredBy: number;
  readonly controller: number;
  readonly state: FloorMode | "free";
  readonly contended: boolean;
  readonly holders: readonly number[];
}

/** What a post carries. */
export type Body =
  | Content
  | { readonly type: "busy"; readonly resource: string; readonly request: number }
  | {
      readonly type: "delegation";
      readonly resource: string;
      readonly controller: number;
      readonly term: number;
      readonly epoch: number;
    }
  | {
      readonly type: "standing";
      readonly resource: string;
      readonly serial: number;
      readonly claims: readonly ClaimSummary[];
    }
  | { readonly type: "resync"; readonly resource: string; readonly known: readonly number[] }
  | { readonly type: "repaired" }
  | Numbered
  | Proposal
  /** A query that follows the loans to their holders. `ahead` has the borrowers that it has yet to visit. */
  | (Findings & {
      readonly type: "inquiry";
      readonly resource: string;
      readonly asker: number;
      readonly ahead: readonly number[];
    })
  | (Findings & { readonly type: "answer" })
  /** A cast on its way to the root. It has its sender's count and tree, and the era of the last cast it got. */
  | {
      readonly type: "submission";
      readonly group: string;
      readonly serial: number;
      readonly version: number;
      readonly era: number;
      readonly payload: Uint8Array;
    }
  /** A cast to which the root has given its place in the total order. */
  | {
      readonly type: "ordered";
      readonly sender: number;
      readonly era: number;
      readonly sequence: number;
      readonly payload: Uint8Array;
    };

/** Anything that is routed by labels or by group. */
export interface PostMessage {
  readonly type: "post";
  readonly spread: Spread;
  readonly origin: number;
  readonly target: number;
  readonly group: string;
  readonly ttl: number;
  readonly body: Body;
}

/** How many links away the nearest member of a group is on the sender's side; Infinity if there is none. */
export interface GroupMessage {
  readonly type: "group";
  readonly group: string;
  readonly distance: number;
}

/** The link is new or was reset: the receiver says again all that the sender should know. */
interface HelloMessage {
  readonly type: "hello";
}

export type AcpMessage =
  | RequestMessage
  | GrantMessage
  | ReturnMessage
  | RecallMessage
  | RenewMessage
  | ExtendMessage
  | ProbeMessage
  | FullMessage
  | SeekMessage
  | PostMessage
  | GroupMessage
  | HelloMessage
  | LiveMessage
  | DeliveryMessage;
