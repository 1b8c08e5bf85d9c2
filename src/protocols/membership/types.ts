import type { ActorContext } from "../../model/actor.js";
import type { RuleMessage } from "../../model/rule-actor.js";
import type { OutstandingLoan } from "../acp/inputs.js";
import type { DirectoryReply, DirectoryRequest } from "./directory.js";
import type { AuthorityRecord, Entry, TreeLimits, TreeRecord } from "./records.js";

export interface MembershipConfig {
  /** The directory's address. */
  readonly directory: number;
  /** E, from which every other period follows. With Infinity nobody is ever suspected, and no timer runs. */
  readonly leaseMs: number;
  /** ρ, the bound on clock drift. */
  readonly drift: number;
  /** They apply if this member opens the session. */
  readonly limits: TreeLimits;
}

/** Heartbeats, renewals and retries happen once a tick. */
export const TICKS_PER_LEASE = 6;

/** A heartbeat. It may be lost or repeated without harm. */
export interface Beat {
  readonly type: "beat";
  readonly wantsReply: boolean;
  readonly version: number;
  readonly authority: Entry<AuthorityRecord>;
}

export type MembershipMessage =
  | Beat
  | ({ readonly type: "tree" } & Entry<TreeRecord>)
  | { readonly type: "election"; readonly message: RuleMessage }
  | DirectoryRequest
  | DirectoryReply;

export interface Bind {
  readonly type: "bind";
  readonly label?: string;
  /** The member to bind under, if it has room. */
  readonly near?: number;
  readonly fenceFloor?: number;
  /** The wall clock. No epoch that this member claims starts its fences below it. */
  readonly wallMicros?: number;
}

export interface Estate {
  /** No fence of the epoch is higher. */
  readonly lastFence: number;
  readonly loans: readonly OutstandingLoan[];
}

export type MembershipInput =
  | Bind
  /** A controller that will lend no more says what it leaves behind, so that its successor need not wait. */
  | { readonly type: "unbind"; readonly estate?: Estate }
  | { readonly type: "fences"; readonly highWater: number };

export type MembershipEvent =
  /** The tree or the controller has changed. */
  | { readonly type: "view"; readonly tree: TreeRecord; readonly authority: AuthorityRecord | undefined }
  /** This member may lend until `until` on its own clock. */
  | { readonly type: "authority"; readonly record: AuthorityRecord; readonly until: number }
  /** It is in the tree: for the first time, or again after being taken for dead. */
  | { readonly type: "bound" }
  /** It gave up control, because it reaches the directory and none of the members that are alive there. */
  | { readonly type: "yielded" }
  | { readonly type: "full"; readonly limits: TreeLimits }
  | { readonly type: "left" };

export interface MembershipTypes {
  readonly message: MembershipMessage;
  readonly input: MembershipInput;
  readonly event: MembershipEvent;
  readonly timer: string;
  readonly config: MembershipConfig;
}

export type Self = ActorContext<MembershipTypes>;
