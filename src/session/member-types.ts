import type { Floors } from "./floor-types.js";
import type { MemberEvents, MemberStatus } from "./status-types.js";
import type { CloseOptions, Invite, Leader, Locks, MemberInfo, Term } from "./types.js";

/** One participant of a session. It belongs to the thread that made it, and keeps that thread alive until closed. */
export interface Member extends MemberInfo {
  readonly locks: Locks;
  readonly floors: Floors;
  /** Fires when the member closes, or its session ends. */
  readonly signal: AbortSignal;
  invite(): Invite;
  /** Waits to lead, and leads until the task ends. `signal` withdraws the candidate, or makes the leader resign. */
  lead<Result>(
    name: string,
    task: (term: Term) => Result,
    options?: { readonly signal?: AbortSignal },
  ): Promise<Awaited<Result>>;
  /** Who leads now, if anyone does. */
  leader(name: string): Promise<Leader | null>;
  /** Reports who leads, at once and after each change. Returns a function that ends the reports. */
  watchLeader(name: string, listener: (leader: Leader | null) => void): () => void;
  /** The member's connection, epoch, controller and counters. It answers even while NATS is away. */
  status(): Promise<MemberStatus>;
  on<Event extends keyof MemberEvents>(event: Event, listener: (status: MemberStatus) => void): this;
  once<Event extends keyof MemberEvents>(event: Event, listener: (status: MemberStatus) => void): this;
  off<Event extends keyof MemberEvents>(event: Event, listener: (status: MemberStatus) => void): this;
  /** Rejects waiting requests, signals the holders, waits for them to finish, and leaves. */
  close(options?: CloseOptions): Promise<void>;
  /** Closes the member at the end of an `await using` block. */
  [Symbol.asyncDispose](): Promise<void>;
}
