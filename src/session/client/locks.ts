import { realTimers } from "../clock.js";
import { LOCK, resourceOf } from "../messages.js";
import type { Lock, LockInfo, LockMode, LockOptions, LockSnapshot, Locks } from "../types.js";
import { notSupported, type Parsed, parseRequest } from "./arguments.js";
import { Claim, type ClaimList } from "./claim.js";
import type { Connection } from "./connection.js";
import { Line } from "./line.js";

function lockName(name: unknown): string {
  // As text, a list would be one name that guards none of its parts.
  if (Array.isArray(name)) throw new TypeError("request takes one name; use requestAll for several");
  const text = `${name}`;
  if (text.startsWith("-")) throw notSupported('names that start with "-" are reserved');
  return text;
}

/** Whether the member's own requests already show that this one would have to wait. */
function isBlocked({ holding, waiting }: Line, mode: LockMode): boolean {
  if (mode === "exclusive") return holding.size + waiting.size > 0;
  const undecided = waiting.first?.ifAvailable && waiting.first.mode === "exclusive" ? 1 : 0;
  return holding.exclusive + waiting.exclusive > undecided;
}

export class LockManager implements Locks {
  readonly #connection: Connection;
  readonly #clientId: string;
  readonly #lines: Map<string, Line>;

  constructor(connection: Connection, id: number) {
    this.#connection = connection;
    this.#lines = connection.locks;
    this.#clientId = String(id);
  }

  request<Result>(name: string, second: unknown, third?: unknown): Promise<Result> {
    try {
      const parsed = parseRequest<LockOptions>(second, third);
      return this.#request(lockName(name), parsed) as Promise<Result>;
    } catch (error) {
      return Promise.reject(error);
    }
  }

  /** Everyone takes their names in the same order, so no cycle of waiting can form. */
  requestAll<Result>(names: readonly string[], second: unknown, third?: unknown): Promise<Result> {
    return new Promise((resolve, reject) => {
      const parsed = parseRequest<LockOptions>(second, third);
      if (!Array.isArray(names)) throw new TypeError("requestAll takes an array of names");
      if (parsed.options.steal) throw notSupported("requestAll cannot steal");
      this.#holdAll(names.map(lockName), parsed, reject).then(resolve as (value: unknown) => void, reject);
    });
  }

  async query(): Promise<LockSnapshot> {
    const others = await this.#connection.call<LockSnapshot>((call) => ({ type: "snapshot", call }));
    const lines = this.#connection.allLines.filter((line) => line.kind === LOCK);
    const own = (list: (line: Line) => ClaimList): LockInfo[] =>
      lines.flatMap((line) =>
        list(line)
          .toArray()
          .map(({ mode }) => ({ name: line.name, mode, clientId: this.#clientId })),
      );
    return {
      held: own((line) => line.holding).concat(others.held),
      pending: own((line) => line.waiting).concat(others.pending),
    };
  }

  #request(name: string, { options, mode, ifAvailable, signal, callback }: Parsed<LockOptions>): Promise<unknown> {
    const connection = this.#connection;
    const { steal } = options;
    if (steal && (ifAvailable || signal || mode === "shared")) {
      throw notSupported("steal takes an exclusive lock, and cannot be used with ifAvailable or signal");
    }
    if (connection.ending) throw connection.ending;
    signal?.throwIfAborted();
    let line = this.#lines.get(name);
    if (line && ifAvailable && isBlocked(line, mode)) {
      return new Promise((resolve) => realTimers.setImmediate(resolve, null)).then(callback);
    }
    if (steal) return this.#steal(name, callback);
    // A try may wait behind other tries, but behind a reader that may be blocked it needs a line to itself.
    if (ifAvailable && line?.waiting.last?.ifAvailable === false) line = new Line(connection, LOCK, name);
    line ??= new Line(connection, LOCK, name, this.#lines);
    return line.add(new Claim(line, mode, ifAvailable, signal, callback));
  }

  async #steal(name: string, callback: Parsed<LockOptions>["callback"]): Promise<unknown> {
    const connection = this.#connection;
    const resource = resourceOf(LOCK, name);
    // An earlier request may be on its way to a free lock. It gets there before a question that follows it.
    if (this.#lines.get(name)?.waiting.first) await connection.query(resource).catch(() => undefined);
    if (connection.ending) throw connection.ending;
    this.#lines.get(name)?.endTurn();
    const line = new Line(connection, LOCK, name, undefined, { steal: true });
    return line.add(new Claim(line, "exclusive", false, undefined, callback));
  }

  /** Losing one lock is reported at once, through `onLoss`, but the rest stay held until the callback is done. */
  async #holdAll(names: string[], parsed: Parsed<LockOptions>, onLoss: (error: unknown) => void): Promise<unknown> {
    const { callback } = parsed;
    const broken = new AbortController();
    const signal = parsed.signal ? AbortSignal.any([parsed.signal, broken.signal]) : broken.signal;
    const locks = new Map<string, Lock | null>();
    const releases: (() => void)[] = [];
    const holds: Promise<unknown>[] = [];
    let running = false;
    const take = (name: string): Promise<Lock | null> =>
      new Promise((resolve, reject) => {
        const keep = (lock: unknown): Promise<void> => {
          resolve(lock as Lock | null);
          return new Promise((release) => releases.push(release));
        };
        const hold = this.#request(name, { ...parsed, signal, callback: keep });
        const fail = (error: unknown): void => {
          broken.abort(error);
          reject(error);
          if (running) onLoss(error);
        };
        holds.push(hold.catch(fail));
      });
    try {
      let available = true;
      for (const name of [...new Set(names)].sort()) {
        const lock = await take(name);
        available = lock !== null;
        if (!available) break;
        locks.set(name, lock);
      }
      signal.throwIfAborted();
      running = available;
      if (available) return await callback(names.map((name) => locks.get(name)));
    } finally {
      for (const release of releases) release();
      await Promise.all(holds);
    }
    return callback(null);
  }
}
