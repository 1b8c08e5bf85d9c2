export type FloorMode = "exclusive" | "shared";

/** A request is known by its resource and by a number that the member does not use twice. */
export interface RequestKey {
  readonly resource: string;
  readonly request: number;
}

export interface RequestInput extends RequestKey {
  readonly type: "request";
  /** Default: exclusive. */
  readonly mode?: FloorMode;
  /** 0 to 255, default 0. Higher goes first within a visit. */
  readonly priority?: number;
  /** The longest that the turn may last. The role's and the session's caps apply too. */
  readonly turnMs?: number;
  /** Deny it rather than wait for a holder. */
  readonly ifAvailable?: boolean;
  /** Revoke the holders, and go next. */
  readonly steal?: boolean;
  /**
   * One long hold that owns the rest of the token's fences, and hears when it is `wanted`. Locks are built on it, so no
   * role or session cap applies. Needs `parkMs`.
   */
  readonly parked?: boolean;
}

/** Ends a hold, or withdraws a request that is still waiting. It does nothing to one that is already over. */
export interface ReleaseInput extends RequestKey {
  readonly type: "release" | "cancel";
  /** The highest fence that a parked hold gave out. Without it, the hold's whole range counts as used. */
  readonly lastFence?: number;
  /** The number of a like request, made in the same step. */
  readonly next?: number;
  /** The mode of that request, if it differs. */
  readonly nextMode?: FloorMode;
}

/** The tree of a live session. Member ids are never reused. */
export interface TreeInput {
  readonly type: "tree";
  /** Each member with its parent, which is -1 for the root. Children are labelled in this order. */
  readonly parents: readonly (readonly [member: number, parent: number])[];
  /** Rises with every change to the tree. */
  readonly version: number;
  /** -1 while there is none. */
  readonly controller: number;
  /** The members that left cleanly of late. Any other that is gone from the tree may still have a lease. */
  readonly left?: readonly number[];
}

/** The controller's right to make tokens. Give it again whenever a renewal moves `until` or the ceiling. */
export interface Authority {
  readonly epoch: number;
  /** On the controller's own clock. */
  readonly until: number;
  /** Every fence of this epoch is higher. */
  readonly fenceStart: number;
  readonly fenceCeiling: number;
  /** In a live session with leases: the write to the directory that conferred it. */
  readonly record?: Omit<HandoverState, "lastFence"> & {
    /** Higher for every later write, whoever makes it. */
    readonly serial: number;
    readonly sentAt: number;
    readonly authorityMs: number;
  };
}

/**
 * A member that may have a lease; how long after the write that lease may end; and which of the filters has every name
 * that it may hold, or -1 if none does.
 */
export type StoredLessee = readonly [id: number, forMs: number, filter: number];

/** What a controller keeps in the directory for its successor. */
export interface HandoverState {
  /** No fence so far is higher. */
  readonly lastFence: number;
  readonly lessees: readonly StoredLessee[];
  /** Bloom filters of names, in base 64. */
  readonly filters: readonly string[];
}

/** Who gets a message to a group: all its members, those in the subtree of one node, or the nearest. */
export type Audience =
  | { readonly group: string; readonly under?: number }
  | { readonly group: string; readonly nearest: true }
  | { readonly member: number };

export interface CastOptions {
  /** For a whole group: all its members get such casts in one order, which respects causality. */
  readonly ordered?: boolean;
  /** The most links of the tree that the cast may cross. Default: as many as it needs. */
  readonly ttl?: number;
}

/** Admits a request once `needed` members of a group have voted for it. A member's first vote is its only one. */
export interface Poll {
  readonly group: string;
  readonly needed: number;
  /** It is denied after this many votes against it, or this long. */
  readonly against?: number;
  readonly withinMs: number;
}

export interface Role {
  /** May deny, revoke and hand off. */
  readonly moderator?: boolean;
  /** May not ask for a floor. */
  readonly listener?: boolean;
  /** Its requests raise an `admission` event, and wait for `decide`. */
  readonly screened?: boolean;
  /** For requests that give none. */
  readonly priority?: number;
  readonly turnMs?: number;
}

export type AcpInput =
  | RequestInput
  | ReleaseInput
  | TreeInput
  | { readonly type: "authority"; readonly authority: Authority | null }
  /** Ends this member's requests and holds, and gives back each token as soon as it can. It goes on as a hop. */
  | { readonly type: "leave" }
  /** The member is awake for a heartbeat, which is a cheap moment to renew its lease. */
  | { readonly type: "pulse" }
  /** Its clock has just stood still for this long, as when a machine is suspended. */
  | { readonly type: "woke"; readonly sleptMs: number }
  | { readonly type: "role"; readonly role: Role }
  | (RequestKey & { readonly type: "decide"; readonly verdict: boolean | Poll })
  | (RequestKey & { readonly type: "vote"; readonly member: number; readonly inFavour: boolean })
  /** Denies all that a member is waiting for on a resource. */
  | { readonly type: "deny"; readonly resource: string; readonly member: number }
  /** Revokes one member's holds on a resource, or everyone's. */
  | { readonly type: "revoke"; readonly resource: string; readonly member?: number }
  /** Makes a member the controller of one resource. */
  | { readonly type: "hand-off"; readonly resource: string; readonly member: number }
  | { readonly type: "join" | "quit"; readonly group: string }
  | (CastOptions & { readonly type: "cast"; readonly to: Audience; readonly payload: Uint8Array })
  /** From an exclusive holder. */
  | (RequestKey & { readonly type: "command"; readonly to: Audience; readonly payload: Uint8Array })
  | { readonly type: "watch" | "unwatch"; readonly resource: string }
  | { readonly type: "query"; readonly resource: string; readonly query: number };
