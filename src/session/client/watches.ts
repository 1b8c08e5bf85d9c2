import type { Standing } from "../../protocols/acp/events.js";
import type { FloorQueue, FloorStanding } from "../floor-types.js";
import type { FloorNews } from "../messages.js";
import type { MemberInfo } from "../types.js";
import type { Connection } from "./connection.js";

interface Watch {
  readonly listeners: Set<{ readonly report: (queue: FloorQueue) => void }>;
  latest?: FloorQueue;
}

/** A member subscribes to a resource once, however many listeners it has. */
export class Watches {
  private readonly connection: Connection;
  private readonly watches = new Map<string, Watch>();

  constructor(connection: Connection) {
    this.connection = connection;
  }

  add(resource: string, report: (queue: FloorQueue) => void): () => void {
    const { connection, watches } = this;
    const watch: Watch = watches.get(resource) ?? { listeners: new Set() };
    if (connection.ending || !watches.has(resource)) connection.input({ type: "watch", resource });
    const listener = { report };
    watches.set(resource, watch);
    watch.listeners.add(listener);
    const { latest } = watch;
    if (latest) queueMicrotask(() => watch.listeners.has(listener) && watch.latest === latest && report(latest));
    return (): void => {
      if (!watch.listeners.delete(listener) || watch.listeners.size > 0) return;
      watches.delete(resource);
      if (!connection.ending) connection.input({ type: "unwatch", resource });
    };
  }

  onUpdate({ resource, held, pending }: FloorNews & { type: "update" }, describe: (id: number) => MemberInfo): void {
    const watch = this.watches.get(resource);
    if (!watch) return;
    const standing = ({ member, mode, fence }: Standing): FloorStanding => ({ ...describe(member), mode, fence });
    const queue = { held: held.map(standing), pending: pending.map(standing) };
    watch.latest = queue;
    for (const listener of [...watch.listeners]) if (watch.listeners.has(listener)) listener.report(queue);
  }
}
