// A leader is the holder of an exclusive lock whose token never lingers, so that watchers see each term begin and end.
import { addAbortListener } from "node:events";
import { OFFICE, resourceOf } from "../messages.js";
import type { Leader, Term } from "../types.js";
import { checkSignal } from "./arguments.js";
import { Claim } from "./claim.js";
import type { Connection } from "./connection.js";
import { Line } from "./line.js";
import type { Watches } from "./watches.js";

function checkName(name: unknown): string {
  if (typeof name === "string") return name;
  throw new TypeError("the name of what is led must be a string");
}

/** A member's calls of `lead`. Those for one name take turns, since a lost term rejects before its task has ended. */
export class Candidacies {
  /** For each name, when all the calls so far will be over, tasks included. */
  private readonly over = new Map<string, Promise<unknown>>();

  constructor(private readonly connection: Connection) {}

  lead(name: string, task: (term: Term) => unknown, withdrawal: unknown): Promise<unknown> {
    const { connection } = this;
    checkName(name);
    const signal = checkSignal(withdrawal);
    if (typeof task !== "function") throw new TypeError("the task must be a function");
    const earlier = this.over.get(name);
    let running: unknown;
    const run = (term: Term): unknown => {
      running = task(term);
      return running;
    };
    const result = earlier
      ? unlessAborted(earlier, [connection.signal, signal]).then(() => stand(connection, name, run, signal))
      : stand(connection, name, run, signal);
    const over: Promise<unknown> = Promise.allSettled([earlier, result])
      .then(() => Promise.allSettled([running]))
      .then(() => this.over.get(name) === over && this.over.delete(name));
    this.over.set(name, over);
    // Waiting for the result has marked it as handled, and a loss that nobody catches must not pass in silence.
    const reported = result.catch((error) => {
      if (error === connection.ending) reported.catch(() => {});
      throw error;
    });
    return reported;
  }
}

function unlessAborted(promise: Promise<unknown>, signals: (AbortSignal | undefined)[]): Promise<unknown> {
  const signal = AbortSignal.any(signals.filter((each) => each !== undefined));
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    const listening = addAbortListener(signal, () => reject(signal.reason));
    promise.then(resolve).then(() => listening[Symbol.dispose]());
  });
}

function stand(
  connection: Connection,
  name: string,
  task: (term: Term) => unknown,
  signal: AbortSignal | undefined,
): Promise<unknown> {
  if (connection.ending) throw connection.ending;
  signal?.throwIfAborted();
  const line = new Line(connection, OFFICE, name);
  const claim: Claim = new Claim(line, "exclusive", false, signal, async (): Promise<unknown> => {
    const withdraw = (): void => claim.interrupt(signal?.reason);
    const resign = (): void => claim.interrupt(new DOMException("the leader resigned", "AbortError"));
    signal?.addEventListener("abort", withdraw);
    try {
      return await task({ name, fence: claim.fence, signal: claim.signal, resign });
    } catch (error) {
      // Node's own functions throw when their signal fires, and for a leader that was asked to stop that is no failure.
      const { aborted, reason } = claim.signal;
      if (aborted && (error === reason || (error as Error | undefined)?.cause === reason)) return undefined;
      throw error;
    } finally {
      signal?.removeEventListener("abort", withdraw);
    }
  });
  return line.add(claim);
}

export function watchLeader(watches: Watches, name: string, listener: (leader: Leader | null) => void): () => void {
  if (typeof listener !== "function") throw new TypeError("the listener must be a function");
  let reported = -1;
  return watches.add(resourceOf(OFFICE, checkName(name)), ({ held }): void => {
    const holder = held.toSorted((one, other) => other.fence - one.fence).at(0);
    if ((holder?.fence ?? 0) === reported) return;
    reported = holder?.fence ?? 0;
    listener(holder ? { id: holder.id, label: holder.label, fence: holder.fence } : null);
  });
}

export function currentLeader(connection: Connection, watches: Watches, name: string): Promise<Leader | null> {
  const { signal } = connection;
  return new Promise((resolve, reject) => {
    const ended = (): void => reject(signal.reason);
    const stop = watchLeader(watches, name, (leader): void => {
      signal.removeEventListener("abort", ended);
      stop();
      if (connection.outage) reject(connection.outage);
      else resolve(leader);
    });
    signal.addEventListener("abort", ended);
  });
}
