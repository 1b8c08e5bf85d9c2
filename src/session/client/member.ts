import type { Floors } from "../floor-types.js";
import type { Invite, Leader, Locks, Member, Term } from "../types.js";
import type { Connection } from "./connection.js";
import { FloorManager } from "./floors.js";
import { currentLeader, lead, watchLeader } from "./leadership.js";
import { LockManager } from "./locks.js";
import { Watches } from "./watches.js";

export class SessionMember implements Member {
  readonly id: number;
  readonly label: string | undefined;
  readonly locks: Locks;
  readonly floors: Floors;
  readonly signal: AbortSignal;
  readonly #connection: Connection;
  readonly #watches: Watches;
  readonly #invite: Invite;

  constructor(connection: Connection, invite: Invite, label: string | undefined) {
    this.id = invite.inviter;
    this.label = label;
    this.#connection = connection;
    this.#invite = invite;
    this.#watches = new Watches(connection);
    this.locks = new LockManager(connection, this.id);
    this.floors = new FloorManager(connection, this.#watches);
    this.signal = connection.signal;
  }

  invite(): Invite {
    if (this.#connection.ending) throw this.#connection.ending;
    return { ...this.#invite };
  }

  lead<Result>(
    name: string,
    task: (term: Term) => Result,
    options?: { readonly signal?: AbortSignal },
  ): Promise<Awaited<Result>> {
    try {
      return lead(this.#connection, name, task, options?.signal) as Promise<Awaited<Result>>;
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

  close(): Promise<void> {
    return this.#connection.close();
  }
}
