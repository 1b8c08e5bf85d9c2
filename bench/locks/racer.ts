// One contestant, as a thread or as a process: it takes one lock after another until the time is up.
import { parentPort, threadId } from "node:worker_threads";
import { type Invite, joinSession, type Member } from "coppice";

export type Side = "coppice" | "navigator" | "kv" | "kv with back-off";

export interface Job {
  readonly names: keyof typeof NAMINGS;
  readonly callback: keyof typeof CALLBACKS;
}

export type Order =
  | { readonly join: Invite | { readonly nats: string; readonly name: string } }
  | { readonly side: Side; readonly job: Job; readonly from: number; readonly to: number };

interface Manager {
  request(name: string, callback: () => unknown): Promise<unknown>;
}

/** Grants between two looks at the clock, which would otherwise be a fair part of the work. */
const STRIDE = 8;
const managers = new Map<Side, Manager>();
managers.set("navigator", (globalThis as { navigator?: { locks: Manager } }).navigator?.locks as Manager);
let member: Member | undefined;

let used = 0;

const NAMINGS = {
  "names used once": (): string => `row:${threadId}:${used++}`,
  "1,000 random names": (): string => `user:${Math.floor(Math.random() * 1000)}`,
  "one hot name": (): string => "name",
};

const CALLBACKS = {
  empty: (): void => {},
  awaiting: async (): Promise<void> => {
    await undefined;
  },
};

/** The usual lock on a key-value store: create a key to take it, and delete the key to give it back. */
async function kvManagers(servers: string): Promise<void> {
  const [{ connect }, { Kvm }] = await Promise.all([import("@nats-io/transport-node"), import("@nats-io/kv")]);
  const bucket = await new Kvm(await connect({ servers })).create("baseline", { history: 1 });
  const lock = (pause: () => unknown): Manager => ({
    async request(name: string, callback: () => unknown): Promise<void> {
      while (!(await bucket.create(name, "").catch(() => 0))) await pause();
      await callback();
      await bucket.delete(name);
    },
  });
  managers.set("kv", lock(CALLBACKS.empty));
  managers.set(
    "kv with back-off",
    lock(() => new Promise((resolve) => setTimeout(resolve, 10))),
  );
}

async function obey(order: Order): Promise<number> {
  if ("join" in order) {
    await member?.close();
    member = await joinSession(order.join as Invite);
    managers.set("coppice", member.locks);
    if ("nats" in order.join) await kvManagers(order.join.nats);
    return 0;
  }
  const manager = managers.get(order.side) as Manager;
  const stride = order.side.startsWith("kv") ? 1 : STRIDE;
  await new Promise((resolve) => setTimeout(resolve, Math.max(1, order.from - Date.now())));
  const [nextName, callback] = [NAMINGS[order.job.names], CALLBACKS[order.job.callback]];
  let grants = 0;
  for (; Date.now() < order.to; grants += stride) {
    for (let count = 0; count < stride; count++) await manager.request(nextName(), callback);
  }
  return grants;
}

(parentPort ?? process).on("message", async (order: Order): Promise<void> => {
  const grants = await obey(order);
  if (parentPort) parentPort.postMessage(grants);
  else process.send?.(grants);
});
process.on("disconnect", () => process.exit());
