import type { QueuePolicyName } from "../protocols/acp/policies.js";
import type { NatsTarget } from "../transport/nats/options.js";

export interface MemberOptions {
  /** Shown to those who watch a leader or a floor. It need not be unique. */
  readonly label?: string;
  /** The highest fence that the application has stored. Every fence that this member gets will be higher. */
  readonly fenceFloor?: number;
}

export interface SessionOptions extends MemberOptions {
  /** The most children that a member has in the session's tree. Default: 16. The opener's value holds. */
  readonly degree?: number;
  /** The most levels below the tree's root. Default: 8. The opener's value holds. */
  readonly height?: number;
  /** The order in which waiting members get a floor, after priority. Default: "cursor". */
  readonly policy?: QueuePolicyName;
  /** How many times in a row this process's members may take a lock that another waits for. Default: 64. */
  readonly entriesPerVisit?: number;
}

export interface NatsSessionOptions extends SessionOptions {
  readonly nats: NatsTarget;
  /** The session's name: any text. */
  readonly name: string;
  /** How many servers store the directory, if this member creates it. Default: 3 if there are three, else 1. */
  readonly replicas?: number;
  /** How long a member that stops answering keeps its locks, at most. Default: 15,000. */
  readonly leaseMs?: number;
}

/** Plain data that lets any thread of this process join. */
export interface Invite {
  readonly session: string;
  readonly pid: number;
  readonly threadId: number;
  readonly inviter: number;
}

export interface MemberInfo {
  /** Unique in the session, and never used again. */
  readonly id: number;
  readonly label?: string;
}

export type LockMode = "exclusive" | "shared";

export interface Lock {
  readonly name: string;
  readonly mode: LockMode;
  /** A safe integer that rises with every exclusive grant of this name. */
  readonly fence: number;
  /** Fires if the lock is lost or stolen, or its member closes. */
  readonly signal: AbortSignal;
}

export interface LockOptions {
  readonly mode?: LockMode;
  /** Never wait for a holder: the callback gets null instead. */
  readonly ifAvailable?: boolean;
  /** Take the lock from its holders, ahead of all who wait. */
  readonly steal?: boolean;
  /** Withdraws the request while it waits. */
  readonly signal?: AbortSignal;
}

export interface LockInfo {
  readonly name: string;
  readonly mode: LockMode;
  /** The member's id, as text. */
  readonly clientId: string;
}

export interface LockSnapshot {
  readonly held: LockInfo[];
  readonly pending: LockInfo[];
}

/** The W3C `LockManager`, with fences and signals. A lock is held until its callback's promise settles. */
export interface Locks {
  request<Result>(name: string, callback: (lock: Lock) => Result): Promise<Awaited<Result>>;
  request<Result>(
    name: string,
    options: Waiting<LockOptions>,
    callback: (lock: Lock) => Result,
  ): Promise<Awaited<Result>>;
  request<Result>(
    name: string,
    options: LockOptions,
    callback: (lock: Lock | null) => Result,
  ): Promise<Awaited<Result>>;
  /** Holds several locks together, without deadlock. The callback gets them in the order of `names`. */
  requestAll<const Names extends readonly string[], Result>(
    names: Names,
    callback: (locks: LocksOf<Names>) => Result,
  ): Promise<Awaited<Result>>;
  requestAll<const Names extends readonly string[], Result>(
    names: Names,
    options: Waiting<Omit<LockOptions, "steal">>,
    callback: (locks: LocksOf<Names>) => Result,
  ): Promise<Awaited<Result>>;
  requestAll<const Names extends readonly string[], Result>(
    names: Names,
    options: Omit<LockOptions, "steal">,
    callback: (locks: LocksOf<Names> | null) => Result,
  ): Promise<Awaited<Result>>;
  query(): Promise<LockSnapshot>;
}

export type LocksOf<Names extends readonly string[]> = { -readonly [At in keyof Names]: Lock };

/** Options with which a callback never gets null. */
export type Waiting<Options> = Options & { readonly ifAvailable?: false };

export interface Term {
  readonly name: string;
  /** Higher than that of every earlier leader of this name. */
  readonly fence: number;
  /** Fires when the task must stop. The next leader starts once it has, or once the lease is over. */
  readonly signal: AbortSignal;
  /** Fires the signal. */
  resign(): void;
}

export interface Leader extends MemberInfo {
  readonly fence: number;
}

export interface CloseOptions {
  /** How long to wait for holders, who keep their locks even after it: milliseconds, or Infinity. Default: 10,000. */
  readonly graceMs?: number;
}
