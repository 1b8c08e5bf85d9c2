import { setTimeout as sleep } from "node:timers/promises";
import type { Standing } from "../../protocols/acp/events.js";
import type { FloorQueue, FloorStanding } from "../floor-types.js";
import type { FloorNews } from "../messages.js";
import type { MemberInfo } from "../types.js";
import type { Connection } from "./connection.js";

interface Listener {
  readonly report: (queue: FloorQueue) => void;
  reported: FloorQueue | undefined;
}

interface Watch {
  readonly listeners: Set<Listener>;
  latest: FloorQueue | undefined;
  /** Whether the holder, if there is one, has been heard from. */
  informed: boolean;
}

const RECHECK_MS = 20;

export function durationOf(turnMs: number): { turnMs?: number } {
  return Number.isFinite(turnMs) ? { turnMs } : {};
}

function report(watch: Watch): void {
  for (const listener of watch.listeners) {
    if (!watch.informed || !watch.latest || listener.reported === watch.latest) continue;
    listener.reported = watch.latest;
    listener.report(watch.latest);
  }
}

/** A member subscribes to a resource once, however many listeners it has. */
export class Watches {
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly connection: Connection) {
    connection.onOutage = (): void => {
      for (const [resource, watch] of this.watches) if (!connection.ending) this.begin(resource, watch);
    };
  }

  add(resource: string, onChange: (queue: FloorQueue) => void): () => void {
    const { connection, watches } = this;
    if (connection.ending) throw connection.ending;
    const watch = watches.get(resource) ?? this.subscribe(resource);
    const listener: Listener = { report: onChange, reported: undefined };
    watch.listeners.add(listener);
    queueMicrotask(() => report(watch));
    return (): void => {
      if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return;
      watches.delete(resource);
      if (!connection.ending) connection.input({ type: "unwatch", resource });
    };
  }

  onUpdate({ resource, held, pending }: FloorNews & { type: "update" }, describe: (id: number) => MemberInfo): void {
    const watch = this.watches.get(resource);
    if (!watch || this.connection.outage) return;
    const standing = ({ member, mode, fence, turnMs }: Standing): FloorStanding => ({
      ...describe(member),
      mode,
      fence,
      ...durationOf(turnMs),
    });
    watch.latest = { held: held.map(standing), pending: pending.map(standing) };
    watch.informed ||= held.length > 0;
    report(watch);
  }

  private subscribe(resource: string): Watch {
    const watch: Watch = { listeners: new Set(), latest: undefined, informed: false };
    this.watches.set(resource, watch);
    this.begin(resource, watch);
    return watch;
  }

  /** In an outage nobody is known to hold, and what was known before it must be learnt afresh. */
  private begin(resource: string, watch: Watch): void {
    const { connection } = this;
    watch.informed = connection.outage !== undefined;
    watch.latest = connection.outage && { held: [], pending: [] };
    connection.input({ type: connection.outage ? "unwatch" : "watch", resource });
    this.inform(resource, watch);
  }

  /** Members answer a new watcher one by one, so a view with no holder counts only once the token is known to be free. */
  private async inform(resource: string, watch: Watch): Promise<void> {
    while (!watch.informed && this.watches.get(resource) === watch) {
      const answer = await this.connection.query(resource).catch(() => undefined);
      if (!answer) return;
      if (answer.state === "free")
        Object.assign(watch, { informed: true, latest: watch.latest ?? { held: [], pending: [] } });
      else await sleep(RECHECK_MS);
    }
    report(watch);
  }
}
