// A leader is the holder of an exclusive lock whose token never lingers, so that watchers see each term begin and end.
import { OFFICE } from "../messages.js";
import type { Leader, Term } from "../types.js";
import { checkSignal } from "./arguments.js";
import { Claim } from "./claim.js";
import { type Connection, resourceOf } from "./connection.js";
import { Line } from "./line.js";
import type { Watches } from "./watches.js";

function officeOf(name: unknown): string {
  if (typeof name === "string") return resourceOf(OFFICE, name);
  throw new TypeError("the name of what is led must be a string");
}

export function lead(
  connection: Connection,
  name: string,
  task: (term: Term) => unknown,
  withdrawal: unknown,
): Promise<unknown> {
  const line = new Line(connection, officeOf(name), name);
  const signal = checkSignal(withdrawal);
  if (typeof task !== "function") throw new TypeError("the task must be a function");
  if (connection.ending) throw connection.ending;
  signal?.throwIfAborted();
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
  return watches.add(officeOf(name), ({ held }): void => {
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
