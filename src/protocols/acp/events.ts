import type { FloorMode, RequestKey } from "./inputs.js";
import type { Findings } from "./messages.js";

export interface GrantEvent extends RequestKey {
  readonly type: "grant";
  readonly mode: FloorMode;
  /** Readers that hold together share one fence. */
  readonly fence: number;
  /** A parked exclusive hold may give out every fence up to this one. For any other it equals `fence`. */
  readonly lastFence: number;
  /** On this member's clock; Infinity without leases. */
  readonly deadline: number;
  /** For a parked hold: a conflicting request is waiting already, so no `wanted` event follows. */
  readonly wanted: boolean;
}

/** `lease`: leases keep running out on their way to this member. */
export type DenialReason = "unavailable" | "moderator" | "admission" | "role" | "limit" | "lease" | "left";
export type RevocationReason = "stolen" | "moderator" | "turn";
export type LossReason =
  /** The hold's own lease ran out: on a fixed tree, or because it was revoked and not released. */
  | "expired"
  /** On a fixed tree, the controller restarted or took control back. */
  | "epoch"
  /** The member's lease ran out: it was not running, could not reach the directory, or no controller answered it. */
  | "paused"
  | "disconnected"
  | "unanswered"
  /** The directory lost writes, and a controller that does not know of the hold has taken over. */
  | "superseded"
  | "left";

/** One request, as the watchers of its resource see it. */
export interface Standing {
  readonly member: number;
  readonly request: number;
  readonly mode: FloorMode;
  /** 0 while it waits. */
  readonly fence: number;
  /** The longest that its turn may last; Infinity if there is no limit. */
  readonly turnMs: number;
}

export type AcpEvent =
  | GrantEvent
  | (RequestKey & { readonly type: "extended"; readonly deadline: number })
  /** In a live session, in place of `extended`: all of the member's holds now last until this deadline. */
  | { readonly type: "lease"; readonly deadline: number }
  /** Once for a parked hold: someone waits for it. */
  | (RequestKey & { readonly type: "wanted" })
  /** The holder must stop, and then release. Until it does, or its lease ends, nobody else is granted. */
  | (RequestKey & { readonly type: "revoking"; readonly reason: RevocationReason })
  /** The hold is over, and needs no release. */
  | (RequestKey & { readonly type: "lost"; readonly reason: LossReason })
  | (RequestKey & { readonly type: "denied"; readonly reason: DenialReason })
  | (RequestKey & { readonly type: "admission"; readonly mode: FloorMode; readonly turnMs: number })
  /** A member's request is put to this one's vote. */
  | (RequestKey & { readonly type: "ballot"; readonly member: number })
  /** At the controller, once for each ceiling: less than a full range is left under it. */
  | { readonly type: "fences-low"; readonly highWater: number }
  /** A borrower is late with its renewal. That proves nothing: the token stays lent until the lease ends. */
  | { readonly type: "suspect"; readonly member: number }
  /** The member's role does not allow that input, or it holds no floor to command with. */
  | { readonly type: "refused"; readonly input: "deny" | "revoke" | "hand-off" | "command"; readonly resource: string }
  | { readonly type: "controller"; readonly resource: string; readonly member: number }
  /** Casts or commands for this member may be lost: it was taken for dead, or a command came after a later one. */
  | { readonly type: "missed" }
  /** `group` is null for a message to one member. */
  | { readonly type: "cast"; readonly from: number; readonly group: string | null; readonly payload: Uint8Array }
  | {
      readonly type: "command";
      readonly resource: string;
      readonly from: number;
      readonly fence: number;
      readonly sequence: number;
      readonly payload: Uint8Array;
    }
  /** All that is known of a watched resource: at once, and again after each change. */
  | {
      readonly type: "update";
      readonly resource: string;
      readonly held: readonly Standing[];
      readonly pending: readonly Standing[];
    }
  /**
   * `answeredBy` is the first node on the way to the controller that has a token for the resource, or the controller.
   * The holders are found by following the loans, so there is none while the token is between two.
   */
  | (Findings & { readonly type: "answer" });
