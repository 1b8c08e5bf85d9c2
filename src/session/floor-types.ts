import type { Audience, CastOptions, Poll, Role } from "../protocols/acp/inputs.js";
import type { Lock, LockMode, MemberInfo, Waiting } from "./types.js";

export interface FloorRequestOptions {
  readonly mode?: LockMode;
  /** 0 to 255. Higher goes first among those that the token reaches together. */
  readonly priority?: number;
  /** The floor is revoked after this long. */
  readonly turnMs?: number;
  readonly ifAvailable?: boolean;
  readonly signal?: AbortSignal;
}

export interface Floor extends Lock {
  /** Sends a value under an exclusive floor. Targets get commands in the order of fence, then of sending. */
  command(to: Audience, value: unknown): void;
}

export interface FloorStanding extends MemberInfo {
  readonly mode: LockMode;
  /** 0 while it waits. */
  readonly fence: number;
  /** The duration that the request carries, if it has one. */
  readonly turnMs?: number;
}

export interface FloorQueue {
  readonly held: FloorStanding[];
  readonly pending: FloorStanding[];
}

export interface FloorState {
  readonly state: LockMode | "free";
  readonly contended: boolean;
  /** The id of the member that controls the floor. */
  readonly controller: number;
  /** Empty if it is free, between two holders, or kept for a member that has died. */
  readonly holders: MemberInfo[];
}

/** Decides on one of this member's own requests: yes, no, or by a vote. */
export type Admission = (request: {
  name: string;
  mode: LockMode;
  turnMs?: number;
}) => boolean | Poll | Promise<boolean | Poll>;

export interface FloorEvents {
  /** `group` is null for a message to this member alone. */
  message: [{ from: MemberInfo; group: string | null; value: unknown }];
  command: [{ name: string; from: MemberInfo; fence: number; sequence: number; value: unknown }];
  ballot: [{ name: string; from: MemberInfo; vote(inFavour: boolean): void }];
  /** Messages or commands may have passed this member by: it was taken for dead, or a command came after a later one. */
  missed: [];
  /** A floor was handed off. */
  controller: [{ name: string; member: MemberInfo }];
}

/** Floor control. Floors have names of their own, apart from those of locks. Members are given by id. */
export interface Floors {
  request<Result>(name: string, callback: (floor: Floor) => Result): Promise<Awaited<Result>>;
  request<Result>(
    name: string,
    options: Waiting<FloorRequestOptions>,
    callback: (floor: Floor) => Result,
  ): Promise<Awaited<Result>>;
  request<Result>(
    name: string,
    options: FloorRequestOptions,
    callback: (floor: Floor | null) => Result,
  ): Promise<Awaited<Result>>;
  /** Replaces this member's role. With `admit`, each of its requests needs that function's consent. */
  setRole(role: Omit<Role, "screened"> & { readonly admit?: Admission }): void;
  /** For moderators: refuses what a member is waiting for. */
  deny(name: string, member: number): void;
  /** For moderators: ends one member's turn, or everyone's. */
  revoke(name: string, member?: number): void;
  /** For moderators: makes a member the controller of this floor. */
  handOff(name: string, member: number): void;
  join(group: string): void;
  quit(group: string): void;
  /** Sends plain data. What would arrive as something else, such as an instance of a class, is a `TypeError`. */
  send(to: Audience, value: unknown, options?: CastOptions): void;
  /** Asks the nearest member that knows, and follows the token from there to its holders. */
  query(name: string): Promise<FloorState>;
  /** Reports the holders and the queue, at once and after each change. Returns a function that ends the reports. */
  watch(name: string, listener: (queue: FloorQueue) => void): () => void;
  on<Event extends keyof FloorEvents>(event: Event, listener: (...args: FloorEvents[Event]) => void): this;
  once<Event extends keyof FloorEvents>(event: Event, listener: (...args: FloorEvents[Event]) => void): this;
  off<Event extends keyof FloorEvents>(event: Event, listener: (...args: FloorEvents[Event]) => void): this;
}
