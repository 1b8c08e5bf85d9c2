import { EventEmitter } from "eventemitter3";
import { checkInteger } from "../../errors.js";
import { checkKnown } from "../../known-options.js";
import { MAX_TIMER_MS } from "../clock.js";
import type { Floors } from "../floor-types.js";
import type { Member } from "../member-types.js";
import type { MemberEvents, MemberStatus } from "../status-types.js";
import type { CloseOptions, Invite, Leader, Locks, Term } from "../types.js";
import type { Connection } from "./connection.js";
import { FloorManager } from "./floors.js";
import { Candidacies, currentLeader, watchLeader } from "./leadership.js";
import { LockManager } from "./locks.js";
import { Watches } from "./watches.js";

/** Time for a holder's orderly shutdown. There is a limit because a callback may be written never to end. */
const CLOSE_GRACE_MS = 10_000;

export class SessionMember extends EventEmitter<MemberEvents> implements Member {
  readonly id: number;
  readonly locks: Locks;
  readonly floors: Floors;
  readonly signal: AbortSignal;
  readonly #connection: Connection;
  readonly #watches: Watches;
  readonly #candidacies: Candidacies;
  readonly #invite: Invite;

  constructor(
    connection: Connection,
    invite: Invite,
    readonly label: string | undefined,
  ) {
    super();
    this.id = invite.inviter;
    this.#connection = connection;
    this.#invite = invite;
    this.#watches = new Watches(connection);
    this.#candidacies = new Candidacies(connection);
    this.locks = new LockManager(connection, this.id);
    this.floors = new FloorManager(connection, this.#watches);
    this.signal = connection.signal;
    connection.onStatus = (event, status): void => void this.emit(event, status);
  }

  status(): Promise<MemberStatus> {
    return this.#connection.call((call) => ({ type: "status", call }), true);
  }

  invite(): Invite {
    if (this.#connection.ending) throw this.#connection.ending;
    return { ...this.#invite };
  }

  lead<Result>(
    name: string,
    task: (term: Term) => Result,
    options: { readonly signal?: AbortSignal } = {},
  ): Promise<Awaited<Result>> {
    try {
      if (options instanceof AbortSignal) throw new TypeError("lead takes its signal as { signal }");
      checkKnown("lead", options, ["signal"]);
      return this.#candidacies.lead(name, task, options.signal) as Promise<Awaited<Result>>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  leader(name: string): Promise<Leader | null> {
    return currentLeader(this.#connection, this.#watches, name);
  }

  watchLeader(name: string, listener: (leader: Leader | null) => void): () => void {
    return watchLeader(this.#watches, name, listener);
  }

  async close(options: CloseOptions = {}): Promise<void> {
    // As an event's listener it is given the event's arguments, which must not stop a shutdown.
    if (options?.constructor === Object) checkKnown("close", options, ["graceMs"]);
    const graceMs = options?.graceMs ?? CLOSE_GRACE_MS;
    return this.#connection.close(graceMs === Infinity ? graceMs : checkInteger("graceMs", graceMs, 0, MAX_TIMER_MS));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}
