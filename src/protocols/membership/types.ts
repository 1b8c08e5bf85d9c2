import type { ActorContext } from "../../model/actor.js";
import type { RuleMessage } from "../../model/rule-actor.js";
import type { HandoverState } from "../acp/inputs.js";
import type { DirectoryReply, DirectoryRequest } from "./directory.js";
import type { AuthorityRecord, Entry, TreeLimits, TreeRecord } from "./records.js";

export interface MembershipConfig {
  /** The directory's address. */
  readonly directory: number;
  /** How long a write lets the controller act. Every other period follows. With Infinity nobody is ever suspected. */
  readonly authorityMs: number;
  readonly wallMicros: (() => number) | undefined;
  /** ρ, the bound on clock drift. */
  readonly drift: number;
  /** They apply if this member opens the session. */
  readonly limits: TreeLimits;
}

const TICKS_PER_AUTHORITY = 6;

/** Heartbeats, renewals and retries happen once a tick. */
export function tickMs({ config }: Self): number {
  return config.authorityMs / TICKS_PER_AUTHORITY;
}

/** A heartbeat. It may be lost or repeated without harm. */
export interface Beat {
  readonly type: "beat";
  readonly wantsReply: boolean;
  readonly version: number;
  readonly authority: Entry<AuthorityRecord>;
  /** The record's lists are left out, since they have long been the same. */
  readonly abridged: boolean;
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
}

export type MembershipInput =
  | Bind
  /** A controller that will lend no more says what it leaves behind, so that its successor need not wait. */
  | { readonly type: "unbind"; readonly handover: HandoverState }
  /** The controller writes its record again, with a serial number above every roll call that it knows of. */
  | { readonly type: "renew"; readonly handover: HandoverState; readonly lastRoll: number };

export type MembershipEvent =
  /** The tree or the controller has changed. */
  | { readonly type: "view"; readonly tree: TreeRecord; readonly authority: AuthorityRecord | undefined }
  /** This member may lend until `until` on its own clock. */
  | { readonly type: "authority"; readonly record: AuthorityRecord; readonly sentAt: number; readonly until: number }
  /** It is in the tree: for the first time, or again after being taken for dead. */
  | { readonly type: "bound" }
  /** It gave up control, because it reaches the directory and none of the members that are alive there. */
  | { readonly type: "yielded" }
  | { readonly type: "full"; readonly limits: TreeLimits }
  /** The directory has never answered in time, so with these periods this member could not work. */
  | { readonly type: "too-slow" }
  | { readonly type: "left" };

export interface MembershipTypes {
  readonly message: MembershipMessage;
  readonly input: MembershipInput;
  readonly event: MembershipEvent;
  readonly timer: string;
  readonly config: MembershipConfig;
}

export type Self = ActorContext<MembershipTypes>;
