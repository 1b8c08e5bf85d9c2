// A process that exits without closing its members would be missed only after a lease. So it tells its service threads
// on the way out, and waits while they leave their sessions.
import { MessageChannel, type MessagePort } from "node:worker_threads";
import { shared } from "../shared-memory.js";

/** A little longer than a session takes to leave when NATS does not answer. */
const EXIT_LIMIT_MS = 3000;

/** The service thread's end. A message on the port announces the exit, which waits until the word is set. */
export interface ExitNotice {
  readonly port: MessagePort;
  readonly done: Int32Array;
}

const services = new Set<ExitNotice>();

function announce(): void {
  for (const { port } of services) port.postMessage(undefined);
  for (const { done } of services) Atomics.wait(done, 0, 0, EXIT_LIMIT_MS);
}

export function noticeOfExit(): ExitNotice {
  const { port1, port2 } = new MessageChannel();
  const own: ExitNotice = { port: port1, done: shared(Int32Array, 1) };
  if (services.size === 0) process.on("exit", announce);
  services.add(own);
  port1.once("close", () => {
    services.delete(own);
    if (services.size === 0) process.off("exit", announce);
  });
  return { port: port2, done: own.done };
}

export function allowExit({ done }: ExitNotice): void {
  Atomics.store(done, 0, 1);
  Atomics.notify(done, 0);
}
